"""The counters and result types shared by libtest's and Criterion's formats."""

import json
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from benchbook.readers import in_order, slashed_benchmark
from benchbook.records import Better, Counter, Failure, Measurement, Problem, Profiler, Run, measure
from benchbook.units import PREFIXES, Unit, parse_unit

PROFILER = Profiler("Rust", "cargo bench")

_RATES = {"bytes": "B/s", "bytesdecimal": "B/s", "elements": "elem/s", "bits": "bit/s"}
_COUNTER_NAMES = {"s": "time"} | dict.fromkeys(_RATES.values(), "throughput")


class Reading(Struct, frozen=True):
    """One counter's figures, in the file's own unit."""

    unit: str
    figure: float | None = None
    stated: Mapping[str, float | None] = {}
    samples: Sequence[float] = ()


class Result(Struct, frozen=True):
    name: str
    readings: list[Reading]


def counter_in(spelling: str) -> tuple[Counter, Unit]:
    """Return the counter and unit for a unit string.

    A custom measurement, such as `cycles`, is named after its unit.
    """
    unit = parse_unit(spelling)
    if spelling.endswith("b/s") and (prefix := spelling.removesuffix("b/s")) in PREFIXES:
        unit = Unit("bit/s", PREFIXES[prefix])
    better: Better = "higher" if unit.base.endswith("/s") else "lower"
    name = _COUNTER_NAMES.get(unit.base, unit.base or "value")
    return Counter(PROFILER, name, unit.base, better=better), unit


def per_iteration(totals: Sequence[float], iterations: Sequence[float]) -> list[float]:
    """Return the time per iteration of each batch that Criterion timed."""
    return [total / count for total, count in zip(totals, iterations, strict=False) if count]


def throughputs(time: Reading, work: Mapping[str, float]) -> Iterator[Reading]:
    """Yield the rates that the console shows, computed from the declared work per iteration."""
    unit, median = parse_unit(time.unit), time.stated.get("median")
    for kind, amount in work.items():
        if unit.base == "s" and (rate := _RATES.get(kind.lower())):
            scaled = amount / unit.to_base(1)
            samples = [scaled / each for each in time.samples if each]
            yield Reading(rate, scaled / median if median else None, samples=samples)


def run(items: Sequence[Result | Failure | Problem]) -> Iterator[Run | Problem]:
    yield from (item for item in items if isinstance(item, Problem))
    results = [item for item in items if isinstance(item, Result)]
    # One log holds several test binaries, and their names can clash.
    benchmarks = in_order([slashed_benchmark(result.name) for result in results])
    measurements: list[Measurement] = []
    for benchmark, result in zip(benchmarks, results, strict=True):
        for each in result.readings:
            counter, unit = counter_in(each.unit)
            measurements += measure(
                benchmark,
                counter,
                unit,
                samples=each.samples,
                stated=each.stated,
                figure=each.figure,
            )
    failures = tuple(item for item in items if isinstance(item, Failure))
    figures = [(m.benchmark.name, m.counter.name, m.value, m.samples) for m in measurements]
    content = json.dumps([figures, [failure.benchmark.name for failure in failures]])
    yield Run(content, tuple(measurements), failures=failures)
