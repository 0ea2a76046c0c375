"""`-rf json`, which has the score of every iteration."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain
from math import isclose
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from benchbook.formats.jmh import scores
from benchbook.readers import File, arrays, as_text, in_order, shaped
from benchbook.records import Benchmark, Counter, Labels, Measurement, Problem, Run, measure
from benchbook.units import Unit

Figure = float | str | None
"""JMH writes a non-finite number as a string: "NaN", "+INF"."""
Bin = tuple[float, Annotated[int, Meta(ge=0, le=2**53)]]

_MIN_QUANTILES = 1000
_PERCENTILES = {"0.0": "min", "50.0": "median", "100.0": "max"}


class _Metric(Struct, rename="camel"):
    score: Figure
    score_unit: str
    score_error: Figure = None
    score_percentiles: dict[str, Figure] = {}
    raw_data: list[list[Figure]] = []
    raw_data_histogram: list[list[list[Bin]]] = []


class _Entry(Struct, rename="camel"):
    benchmark: str
    primary_metric: _Metric
    mode: str = "thrpt"
    threads: int = 1
    params: dict[str, str] | None = None
    secondary_metrics: dict[str, _Metric] = {}
    jmh_version: str = ""
    jdk_version: str = ""
    vm_name: str = ""
    vm_version: str = ""
    jvm_args: list[str] = []


def recognises(file: File) -> bool:
    return file.has(r'"primaryMetric"\s*:')


def read(file: File) -> Iterator[Run | Problem]:
    for document in arrays(file.text):
        entries = shaped(document.value, list[_Entry])
        benchmarks = in_order([_benchmark(entry) for entry in entries])
        for benchmark, entry in zip(benchmarks, entries, strict=True):
            if _number(entry.primary_metric.score) is None:
                yield Problem(f"the score of {benchmark.name!r} is not a number")
        measurements = chain.from_iterable(map(_measurements, benchmarks, entries))
        yield Run(document.text, tuple(measurements), Labels(meta=_meta(entries[0])))


def _benchmark(entry: _Entry) -> Benchmark:
    return scores.benchmark_named(entry.benchmark, entry.params or {}, entry.mode, entry.threads)


def _meta(entry: _Entry) -> dict[str, str]:
    return as_text(
        {
            "jmhVersion": entry.jmh_version,
            "jdkVersion": entry.jdk_version,
            "vmName": entry.vm_name,
            "vmVersion": entry.vm_version,
            # System properties can hold secrets.
            "jvmArgs": " ".join(each for each in entry.jvm_args if each.startswith("-X")),
        }
    )


def _measurements(benchmark: Benchmark, entry: _Entry) -> Iterator[Measurement]:
    metric = entry.primary_metric
    yield from _averaged(benchmark, *scores.primary(metric.score_unit), metric)
    for label, metric in entry.secondary_metrics.items():
        counter, unit = scores.secondary(label, metric.score_unit, entry.benchmark)
        yield from _secondary(benchmark, counter, unit, metric)


def _secondary(
    benchmark: Benchmark, counter: Counter, unit: Unit, metric: _Metric
) -> list[Measurement]:
    """Return a secondary metric's measurement.

    The score can be the iterations' mean, their total (`gc.count`) or an unrelated figure.
    """
    score, samples = _number(metric.score), _iterations(metric)
    score_only = measure(benchmark, counter, unit, figure=score)
    if score is None or scores.PERCENTILE.search(counter.name):
        return score_only
    if not samples or isclose(score * len(samples), sum(samples), rel_tol=1e-6):
        return _averaged(benchmark, counter, unit, metric)
    if isclose(score, sum(samples), rel_tol=1e-6):
        readings = tuple(map(unit.to_base, samples))
        return [replace(each, samples=readings, intervals=True) for each in score_only]
    return score_only


def _averaged(
    benchmark: Benchmark, counter: Counter, unit: Unit, metric: _Metric
) -> list[Measurement]:
    bins = [each for fork in metric.raw_data_histogram for bins in fork for each in bins]
    stated = {
        "mean": _number(metric.score),
        "margin": _number(metric.score_error),
        "count": sum(count for _, count in bins) or None,
        **{name: _number(metric.score_percentiles.get(key)) for key, name in _PERCENTILES.items()},
    }
    samples = _expand_histogram(bins) or _iterations(metric)
    return measure(benchmark, counter, unit, samples=samples, stated=stated)


def _iterations(metric: _Metric) -> list[float]:
    return [each for fork in metric.raw_data for each in fork if isinstance(each, float)]


def _expand_histogram(bins: list[Bin]) -> list[float]:
    """Expand a histogram into samples, or into evenly spaced quantiles if there are too many.

    Sample mode can time millions of calls. With a quantile for each bin, they take about as much
    space as in the file. The quantiles have the calls' own minimum, median and maximum.
    """
    total, size = sum(count for _, count in bins), max(len(bins) // 2 * 2, _MIN_QUANTILES)
    if total <= size:
        return [value for value, count in bins for _ in range(count)]
    bins = sorted(bins)
    ends = list(accumulate(count for _, count in bins))
    ranks = [step * (total - 1) // (size - 1) for step in range(size)]
    ranks[size // 2 - 1 : size // 2 + 1] = (total - 1) // 2, total // 2
    return [bins[bisect_right(ends, rank)][0] for rank in ranks]


def _number(figure: Figure) -> float | None:
    return figure if isinstance(figure, float) else None
