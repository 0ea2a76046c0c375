"""github-action-benchmark's history: `data.js`, or the same as plain JSON.

Each result takes the profiler and counter of the tool that measured it, so that the tool's own
files continue the series.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from benchbook.errors import ReadError
from benchbook.formats.google_benchmark.rows import Row, fold, times
from benchbook.reading import (
    NUMBER,
    File,
    Format,
    as_text,
    documents,
    shaped,
    slashed_benchmark,
    stated_date,
)
from benchbook.records import Better, Counter, Labels, Measurement, Problem, Profiler, Run, measure
from benchbook.units import Unit, parse_unit, usual_direction

_CUSTOM = Profiler("github-action-benchmark", "custom")
_PROFILERS = {
    "benchmarkdotnet": Profiler("BenchmarkDotNet", "BenchmarkRunner"),
    "benchmarkjs": Profiler("Benchmark.js", "Benchmark"),
    "cargo": Profiler("Rust", "cargo bench"),
    "catch2": Profiler("Catch2", "Benchmark"),
    "go": Profiler("Go", "testing.B"),
    "jmh": Profiler("JMH", "Runner"),
    "julia": Profiler("BenchmarkTools.jl", "Trial"),
    "pytest": Profiler("pytest-benchmark", "BenchmarkFixture"),
}
_DIRECTIONS: dict[str, Better] = {
    "customBiggerIsBetter": "higher",
    "customSmallerIsBetter": "lower",
}
_COUNTER_NAMES = {"s": "time", "B": "memory", "": "value"}


class _Bench(Struct):
    name: str | int | float
    value: float | str | None
    unit: str = ""
    range: str | float | None = None
    extra: Any = None


class _Commit(Struct):
    id: str
    message: str = ""
    timestamp: str | None = None
    url: str | None = None


class _Entry(Struct):
    commit: _Commit
    date: float
    tool: str
    benches: list[_Bench]


class _History(Struct):
    entries: dict[str, list[dict[str, Any]]]


def recognises(file: File) -> bool:
    return file.has(r'window\.BENCHMARK_DATA\s*=|"lastUpdate"\s*:', r'"entries"\s*:\s*\{')


def read(file: File) -> Iterator[Run | Problem]:
    for document in documents(file.text):
        for suite, entries in shaped(document.value, _History).entries.items():
            for index, fields in enumerate(entries):
                entry = shaped(fields, _Entry, f"entry {index} of {suite!r}")
                labels = Labels(
                    date=(yield from stated_date(entry.date)),
                    commit=entry.commit.id,
                    commit_date=(yield from stated_date(entry.commit.timestamp)),
                    meta=as_text(
                        {
                            "message": entry.commit.message.partition("\n")[0],
                            "commit_url": entry.commit.url,
                            "tool": entry.tool,
                        }
                    ),
                )
                if entry.tool == "googlecpp":
                    measurements, _ = fold([_google_row(bench) for bench in entry.benches], suite)
                else:
                    measurements = tuple(_measurements(entry.tool, entry.benches, suite))
                # Authors stay out of identity, so that scrubbing them changes no run.
                content = json.dumps([suite, entry.commit.id, entry.date, entry.tool])
                yield Run(content + _figures(entry.benches), measurements, labels)


def _figures(benches: Sequence[_Bench]) -> str:
    return json.dumps([(bench.name, bench.value, bench.unit) for bench in benches])


def _value(bench: _Bench) -> float | None:
    try:
        return None if bench.value is None else float(bench.value)
    except ValueError:
        cause = f"the value {bench.value!r} of {bench.name!r} is not a number"
        raise ReadError(cause, "correct that entry") from None


def _google_row(bench: _Bench) -> Row:
    iterations = re.match(r"iterations: (\d+)", str(bench.extra))
    # The action stores an errored benchmark as 0, and a BigO or RMS row without a value.
    value = _value(bench) or None
    figures = times(bench.unit, real_time=value) if value else {}
    return Row(str(bench.name), figures, iterations=int(iterations[1]) if iterations else None)


def _measurements(tool: str, benches: Sequence[_Bench], suite: str) -> Iterator[Measurement]:
    groups: dict[tuple[str, Counter], list[tuple[_Bench, Unit]]] = defaultdict(list)
    for bench in _go_metrics(benches) if tool == "go" else benches:
        unit = parse_unit(bench.unit)
        better = _DIRECTIONS.get(tool) or usual_direction(unit.base)
        profiler = _PROFILERS.get(tool, _CUSTOM)
        counter = Counter(profiler, _counter_name(tool, bench.unit), unit.base, better=better)
        groups[str(bench.name), counter].append((bench, unit))
    for (name, counter), group in groups.items():
        values = [unit.to_base(x) for bench, unit in group if (x := _value(bench)) is not None]
        yield from measure(
            slashed_benchmark(name, suite),
            counter,
            Unit(counter.dimension),
            samples=values if values[1:] else (),
            stated={"stddev": _deviation(tool, *group[0])} if not values[1:] else None,
            figure=values[0] if values else None,
        )


def _go_metrics(benches: Sequence[_Bench]) -> Iterator[_Bench]:
    """A line with several metrics is stored whole in `unit`, and newer versions repeat each."""
    names = {bench.name for bench in benches}
    for bench in benches:
        first, *others = bench.unit.split("\t")
        if not others:
            yield _Bench(str(bench.name).removesuffix(f" - {first}"), bench.value, first)
        elif f"{bench.name} - {first}" not in names:
            yield _Bench(bench.name, bench.value, first)
            for value, _, unit in (other.strip().partition(" ") for other in others):
                yield _Bench(bench.name, value, unit)


def _counter_name(tool: str, spelling: str) -> str:
    if tool == "go":
        return spelling
    if tool in ("pytest", "benchmarkjs"):
        return "ops"
    if tool == "jmh":
        return "score"
    base = parse_unit(spelling).base
    return _COUNTER_NAMES.get(base, base)


def _deviation(tool: str, bench: _Bench, unit: Unit) -> float | None:
    """Other tools' `range` is a margin, a span, or a deviation that has lost its unit."""
    found = re.fullmatch(rf"± ?({NUMBER})", str(bench.range))
    return unit.to_base(float(found[1])) if found and tool == "benchmarkdotnet" else None


FORMATS = (Format("gab-history", recognises, read),)
