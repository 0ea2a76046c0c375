"""How runs, samples and scopes are laid out for their columns."""

import json
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from benchbook.errors import ReadError
from benchbook.records import Benchmark, Counter, Failure, Labels, Run, Scope, median

SeriesName = tuple[Benchmark, Scope, Counter]
Figures = tuple[
    float, bytearray | None, str | None, str | None, str | None, bool, bool, float | None
]
"""A row of `measurements`, less its key: value, samples, stated, details, version, failed,
intervals and scaled_by. A named tuple takes several times as long to make."""


class PackedRun(msgspec.Struct, frozen=True):
    """A run with its figures ready to insert, so that a worker can do most of the work."""

    series: Sequence[SeriesName]
    figures: Sequence[Figures]
    """For each of the series."""
    labels: Labels = Labels()
    failures: Sequence[Failure] = ()

    @property
    def benchmarks(self) -> list[Benchmark]:
        """Those that failed too, each once."""
        measured = [benchmark for benchmark, _, _ in self.series]
        return list(dict.fromkeys([*measured, *(each.benchmark for each in self.failures)]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers hand over millions of figures, and msgpack is five times as fast as pickle."""
        figures = msgspec.msgpack.encode(self.figures)
        return _unpickled, (self.series, figures, self.labels, self.failures)


def _unpickled(series: Sequence[SeriesName], figures: bytes, *rest: Any) -> PackedRun:
    return PackedRun(series, msgspec.msgpack.decode(figures, type=list[Figures]), *rest)


def pack_run(run: Run) -> PackedRun:
    figures = [
        (
            each.value,
            pack_samples(each.samples),
            pack_json(each.stated),
            pack_json(each.details),
            each.version,
            each.failed,
            each.intervals,
            each.scaled_by,
        )
        for each in run.measurements
    ]
    series = [(each.benchmark, each.scope, each.counter) for each in run.measurements]
    return PackedRun(_shared(tuple(series)), figures, run.labels, run.failures)


@lru_cache(maxsize=1)
def _shared(series: tuple[SeriesName, ...]) -> tuple[SeriesName, ...]:
    """Most runs have the series of the one before, and one object is pickled only once."""
    return series


def pool(series: SeriesName, repeats: Sequence[Figures]) -> Figures:
    """The figures of one series in one run, as one with the samples of all."""
    _, packed, _, details, versions, failed, intervals, scales = zip(*repeats, strict=True)
    if not all(packed):
        benchmark, _, counter = series
        raise ReadError(
            f"the run has {counter.name!r} of {benchmark.name!r} twice, without samples to pool",
            "make them separate runs, suites or scopes",
        )
    samples = bytearray().join(packed)
    value = median(unpack_samples(samples))
    return value, samples, None, details[-1], versions[-1], any(failed), intervals[-1], scales[-1]


def pack_json(mapping: Mapping[str, object]) -> str | None:
    return msgspec.json.encode(mapping).decode() if mapping else None


def pack_samples(samples: tuple[float, ...]) -> bytearray | None:
    # sqlite3 binds a bytearray at once, and first looks for an adapter for bytes.
    return bytearray(_doubles(len(samples)).pack(*samples)) if samples else None


@lru_cache(maxsize=256)
def _doubles(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}d")


def unpack_samples(data: bytes | bytearray | None) -> tuple[float, ...]:
    return _doubles(len(data) // 8).unpack(data) if data else ()


def pack_scope(scope: Scope) -> str:
    return json.dumps(scope, ensure_ascii=False) if scope else "[]"


@lru_cache(maxsize=4096)
def unpack_scope(path: str) -> Scope:
    return tuple(json.loads(path))
