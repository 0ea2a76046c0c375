"""What `BenchmarkTools.save` writes: trials and estimates, alone or in nested groups."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from benchbook.readers import File, Format, arrays, as_text, shaped, slashed_benchmark
from benchbook.records import (
    Benchmark,
    Counter,
    Labels,
    Measurement,
    Problem,
    Profiler,
    Run,
    measure,
)
from benchbook.units import Unit, parse_unit

PROFILER = Profiler("BenchmarkTools.jl", "Trial")
UNITS = {
    "time": parse_unit("ns"),
    "gctime": parse_unit("ns"),
    "memory": Unit("B"),
    "allocs": Unit(""),
}

Node = tuple[str, dict[str, Any]]
"""A type's name and its fields."""


class _Group(Struct):
    data: dict[str, Node]


class _Leaf(Struct):
    """A trial, which has the lists, or an estimate, which has the single times."""

    times: list[float | None] = []
    gctimes: list[float | None] = []
    time: float | None = None
    gctime: float | None = None
    memory: float | None = None
    allocs: float | None = None


def recognises(file: File) -> bool:
    return file.has(r'\[\s*\{\s*"(?:Julia|BenchmarkTools)"\s*:')


def read(file: File) -> Iterator[Run | Problem]:
    for document in arrays(file.text):
        versions, nodes = shaped(document.value, tuple[dict[str, Any], list[Node]])
        # `save(file, a, b)` keeps no names, so several values are named by position.
        paths = [(f"#{position}",) for position in range(2, len(nodes) + 1)]
        items = [
            item
            for node, path in zip(nodes, [(), *paths], strict=False)
            for item in _walk(node, path)
        ]
        yield from (item for item in items if isinstance(item, Problem))
        meta = as_text({key: text for key, text in versions.items() if isinstance(text, str)})
        measurements = tuple(item for item in items if isinstance(item, Measurement))
        yield Run(document.text, measurements, Labels(meta=meta))


def counter_named(name: str) -> Counter:
    return Counter(PROFILER, name, UNITS[name].base, better="lower")


def estimates(benchmark: Benchmark, figures: Mapping[str, float | None]) -> Iterator[Measurement]:
    for name, unit in UNITS.items():
        yield from measure(benchmark, counter_named(name), unit, figure=figures.get(name))


def _walk(node: Node, path: tuple[str, ...]) -> Iterator[Measurement | Problem]:
    kind, name = node[0].removeprefix("BenchmarkTools."), "/".join(path)
    within = f"the {kind} {name!r}"
    if kind == "BenchmarkGroup":
        for key, child in shaped(node[1], _Group, within).data.items():
            yield from _walk(child, (*path, key))
    elif kind in ("Trial", "TrialEstimate"):
        leaf, benchmark = shaped(node[1], _Leaf, within), slashed_benchmark(name)
        if not leaf.times and leaf.time is None:
            # An empty trial's memory and allocations are the largest integer.
            yield Problem(f"{name!r} has no times, and was left out")
            return
        for counter, samples in (("time", leaf.times), ("gctime", leaf.gctimes)):
            yield from measure(benchmark, counter_named(counter), UNITS[counter], samples=samples)
        yield from estimates(benchmark, {counter: getattr(leaf, counter) for counter in UNITS})
    else:
        yield Problem(f"a {kind} is not a measurement, and was left out", "save the trials")


FORMATS = (Format("julia", recognises, read),)
