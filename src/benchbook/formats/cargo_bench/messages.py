"""The JSON lines of libtest (`--format json`) and of cargo-criterion."""

from collections.abc import Iterator

from msgspec import Struct

from benchbook.formats.cargo_bench.results import Reading, Result, per_iteration, throughputs
from benchbook.readers import File, json_lines, shaped, slashed_benchmark
from benchbook.records import Failure, Problem


class _Bench(Struct):
    name: str
    median: float
    deviation: float | None = None
    mib_per_second: float | None = None
    """Megabytes, despite the name."""


class _Estimate(Struct):
    estimate: float


class _Work(Struct):
    per_iteration: float
    unit: str


class _Complete(Struct):
    id: str
    unit: str
    iteration_count: list[float] = []
    measured_values: list[float] = []
    throughput: list[_Work] = []
    mean: _Estimate | None = None
    median: _Estimate | None = None
    median_abs_dev: _Estimate | None = None
    slope: _Estimate | None = None


def recognises(file: File) -> bool:
    return file.has(r'"reason": ?"benchmark-complete"|^\{ ?"type": ?"bench", ?"name"')


def items(text: str) -> Iterator[Result | Failure | Problem]:
    for item in json_lines(text):
        if isinstance(item, Problem):
            yield item
            continue
        number, message = item
        if message.get("reason") == "benchmark-complete":
            yield _criterion(shaped(message, _Complete, f"line {number}"))
        elif message.get("type") == "bench":
            yield _libtest(shaped(message, _Bench, f"line {number}"))
        elif message.get("event") == "failed" and "name" in message:
            yield Failure(slashed_benchmark(str(message["name"])))


def _libtest(bench: _Bench) -> Result:
    time = Reading("ns", stated={"median": bench.median, "spread": bench.deviation})
    return Result(bench.name, [time, Reading("MB/s", bench.mib_per_second)])


def _criterion(done: _Complete) -> Result:
    estimates = {
        "mean": done.mean,
        "median": done.median,
        "mad": done.median_abs_dev,
        "slope": done.slope,
    }
    time = Reading(
        done.unit,
        stated={name: each.estimate for name, each in estimates.items() if each},
        samples=per_iteration(done.measured_values, done.iteration_count),
    )
    work = {each.unit: each.per_iteration for each in done.throughput}
    return Result(done.id, [time, *throughputs(time, work)])
