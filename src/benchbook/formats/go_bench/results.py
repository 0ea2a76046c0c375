"""Go's result lines: the benchmarks and counters that they name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from benchbook.readers import NUMBER, slashed_benchmark
from benchbook.records import Benchmark, Better, Counter, Measurement, Profiler, measure
from benchbook.units import Unit, parse_unit, usual_direction

PROFILER = Profiler("Go", "testing.B")

Metrics = tuple[tuple[str, float], ...]
"""A line's (unit, value) pairs. The unit is also the metric's only name."""

_VALUE = re.compile(NUMBER, re.IGNORECASE)
_PROCS = re.compile(r"(.+)-(\d+)")
_LABELLED_UNIT = re.compile(r"[^/]+-((?:[nuµm]?s|sec|[KMG]?B|bytes)(?:/op|/s)?)")


class Result(Struct, frozen=True):
    benchmark: Benchmark
    metrics: Metrics


def benchmark_named(name: str, package: str) -> Benchmark:
    """Return the benchmark, with the package as its suite. A trailing `-8` is GOMAXPROCS."""
    found = _PROCS.fullmatch(name)
    stem = slashed_benchmark(found[1] if found else name)
    procs = (("procs", found[2]),) if found else ()
    return Benchmark(name, stem.family, stem.parameters + procs, package)


def metrics_in(words: Sequence[str]) -> Metrics:
    """Parse words such as `46.1 ns/op 8 B/op` into metrics. Return () for anything else."""
    values, units = words[::2], words[1::2]
    if len(values) != len(units) or not all(map(_VALUE.fullmatch, values)):
        return ()
    return tuple(zip(units, map(float, values), strict=True))


def fold(results: Sequence[Result], directions: Mapping[str, Better]) -> Iterator[Measurement]:
    """Yield a measurement per benchmark and unit. Lines repeated by `-count` become samples."""
    samples: dict[tuple[Benchmark, str], list[float]] = defaultdict(list)
    for result in results:
        for spelling, value in result.metrics:
            samples[result.benchmark, spelling].append(value)
    for (benchmark, spelling), values in samples.items():
        unit = _unit(spelling)
        better = directions.get(spelling) or usual_direction(unit.base)
        counter = Counter(PROFILER, spelling, unit.base, better=better)
        yield from measure(benchmark, counter, unit, samples=values)


def _unit(spelling: str) -> Unit:
    """Parse a unit, ignoring a leading label such as the `user-` in `user-ns/op`."""
    labelled = _LABELLED_UNIT.fullmatch(spelling)
    return parse_unit(labelled[1] if labelled else spelling)
