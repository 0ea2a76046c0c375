"""The result type shared by Catch2's reporters, and its conversion to a run."""

import json
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from benchbook.readers import in_order, slashed_benchmark
from benchbook.records import Counter, Failure, Labels, Measurement, Profiler, Run, measure
from benchbook.units import Unit

TIME = Counter(Profiler("Catch2", "Benchmark"), "time", "s", better="lower")

Place = tuple[str, ...]
"""A test case and its sections."""


class Result(Struct, frozen=True):
    place: Place
    name: str
    stated: Mapping[str, float | None] = {}
    """In seconds."""
    error: str | None = None


def run(results: Sequence[Result], failed: Collection[Place], version: str | None) -> Run:
    """Build a run, with each place as a suite. `failed` lists places where an assertion failed."""
    benchmarks = in_order([slashed_benchmark(r.name, "/".join(r.place)) for r in results])
    measurements: list[Measurement] = []
    failures = []
    for result, benchmark in zip(results, benchmarks, strict=True):
        assertion_failed = result.place in failed
        measurements += measure(
            benchmark, TIME, Unit("s"), stated=result.stated, failed=assertion_failed
        )
        if assertion_failed or result.error is not None:
            failures.append(Failure(benchmark, result.error or "its test case failed"))
    content = json.dumps([(each.place, each.name, each.stated, each.error) for each in results])
    labels = Labels(meta={"catch2_version": version} if version else {})
    return Run(content, tuple(measurements), labels, tuple(failures))
