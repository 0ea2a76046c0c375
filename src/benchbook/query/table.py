"""Measurements as columns, which is how analysis and the site read millions of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from benchbook.config import Config
from benchbook.listings import RunRow
from benchbook.query.series import Series
from benchbook.query.view import View, run_batches
from benchbook.records import Benchmark
from benchbook.store import measurements
from benchbook.store.measurements import Stored
from benchbook.store.packing import unpack_samples

Rows = NDArray[np.intp]
"""Positions in a table's columns."""

_COLUMNS: dict[str, type] = {
    "run": np.int32,
    "series": np.int32,
    "value": np.float64,
    "low": np.float32,
    "high": np.float32,
    "count": np.int32,
    "version": np.int32,
    "failed": np.bool_,
    "detailed": np.bool_,
    "sampled": np.bool_,
}


@dataclass(frozen=True, eq=False)
class Table:
    """One row for each measurement, series after series, and in each in the series' order."""

    runs: Sequence[RunRow]
    all_series: Sequence[Series]
    on_main: NDArray[np.bool_]
    """For each run."""
    run: NDArray[np.int32]
    """A position in `runs`, as `series` is one in `all_series`."""
    series: NDArray[np.int32]
    value: NDArray[np.float64]
    low: NDArray[np.float32]
    """With `high`, the middle half of the samples or the nearest thing stated. NaN if none."""
    high: NDArray[np.float32]
    count: NDArray[np.int32]
    version: NDArray[np.int32]
    """Equal for equal versions of a benchmark."""
    failed: NDArray[np.bool_]
    detailed: NDArray[np.bool_]
    sampled: NDArray[np.bool_]
    """Whether it has several samples, and does not only state their count."""

    @cached_property
    def _starts(self) -> list[int]:
        starts: list[int] = self.series.searchsorted(
            np.arange(len(self.all_series) + 1, dtype=np.int32)
        ).tolist()
        return starts

    @cached_property
    def _by_run(self) -> list[NDArray[np.int32]]:
        order = np.argsort(self.run, kind="stable").astype(np.int32)
        return np.split(
            order, self.run[order].searchsorted(np.arange(1, len(self.runs), dtype=np.int32))
        )

    @cached_property
    def place(self) -> dict[int, int]:
        """A run's position, by its id."""
        return {run.id: place for place, run in enumerate(self.runs)}

    @cached_property
    def siblings(self) -> dict[tuple[Benchmark, str], list[int]]:
        """The series of each benchmark on each machine."""
        found: dict[tuple[Benchmark, str], list[int]] = {}
        for index, each in enumerate(self.all_series):
            found.setdefault((each.benchmark, each.machine), []).append(index)
        return found

    def of_run(self, place: int) -> Rows:
        return self._by_run[place].astype(np.intp)

    @cached_property
    def _in_history(self) -> NDArray[np.bool_]:
        return ~self.failed & self.on_main[self.run]

    def sound(self, series: int) -> Rows:
        """A series' measurements on every branch, less those that failed."""
        start, end = self._starts[series : series + 2]
        return start + (~self.failed[start:end]).nonzero()[0]

    def history(self, series: int) -> Rows:
        start, end = self._starts[series : series + 2]
        return start + self._in_history[start:end].nonzero()[0]

    def shown(self, series: int) -> Rows:
        """Its history, or for a series that the main branch lacks, what other branches have."""
        return rows if len(rows := self.history(series)) else self.sound(series)

    def within(self, series: int, places: Sequence[int] | NDArray[np.int32]) -> Rows:
        """A series' sound measurements in these runs."""
        start, end = self._starts[series : series + 2]
        if start == end:
            return np.empty(0, np.intp)
        rows = np.minimum(start + np.searchsorted(self.run[start:end], places), end - 1)
        found: Rows = rows[(self.run[rows] == places) & ~self.failed[rows]]
        return found

    def previous(self) -> NDArray[np.int32]:
        """For each row, the sound one before it on the main branch, or else -1."""
        found = np.arange(-1, len(self.value) - 1, dtype=np.int32)
        found[1:][~self._in_history[:-1]] = -1
        np.maximum.accumulate(found, out=found)
        found[self.series[found] != self.series] = -1
        return found

    def by_version(self, rows: Rows) -> list[Rows]:
        """Another version of a benchmark is another workload, with a history of its own."""
        versions = self.version[rows]
        found = dict.fromkeys(versions.tolist())
        return [rows] if len(found) == 1 else [rows[versions == each] for each in found]

    def run_of(self, row: int | np.intp) -> RunRow:
        return self.runs[int(self.run[row])]


def load_table(
    view: View, config: Config, runs: Sequence[RunRow], series: Sequence[Series]
) -> Table:
    runs = sorted(runs, key=lambda run: run.order)
    places = {run.id: place for place, run in enumerate(runs)}
    positions = {each.id: position for position, each in enumerate(series)}
    totals = {each.id for each in series if each.counter.class_ == "delta"}
    versions: dict[str | None, int] = {}
    # Growing in place, these need no second copy to be joined.
    buffers = {name: bytearray() for name in _COLUMNS}
    for rows in filter(None, _batches(view, runs, series)):
        run, ids, value, samples, stated, version, failed, intervals, detailed = zip(
            *rows, strict=True
        )
        values = np.array(value)
        sizes = np.array([len(each) // 8 if each else 0 for each in samples])
        low, high, count = _spreads(values, samples, sizes, stated)
        for row in np.flatnonzero(_flags(intervals)):
            if ids[row] in totals:
                values[row], low[row], high[row] = sum(unpack_samples(samples[row])), np.nan, np.nan
        for each in set(version):
            versions.setdefault(each, len(versions))
        coded = (_coded(places, run), _coded(positions, ids))
        marks = (_coded(versions, version), _flags(failed), _flags(detailed), sizes > 1)
        columns, finite = (*coded, values, low, high, count, *marks), np.isfinite(values)
        with np.errstate(over="ignore"):
            for (name, kind), column in zip(_COLUMNS.items(), columns, strict=True):
                buffers[name] += np.asarray(column, kind)[finite].tobytes()
    order = np.lexsort([np.frombuffer(buffers[name], np.int32) for name in ("run", "series")])
    ordered: list[Any] = [
        np.frombuffer(buffers.pop(n), kind)[order] for n, kind in _COLUMNS.items()
    ]
    return Table(
        runs, series, np.array([config.is_main(run.branch) for run in runs], bool), *ordered
    )


def _coded(codes: Mapping[Any, int], keys: Sequence[Any]) -> NDArray[np.int32]:
    return np.fromiter(map(codes.__getitem__, keys), np.int32, len(keys))


def _flags(column: Sequence[int]) -> NDArray[np.bool_]:
    return np.frombuffer(bytes(column), np.bool_)


def _batches(
    view: View, runs: Sequence[RunRow], series: Sequence[Series]
) -> Iterator[Sequence[tuple[Any, ...]]]:
    plain = {each.id for each in series if each.is_plain}
    defined = [each for each in series if each.id not in plain]
    machines = {each.machine for each in series}
    for batch in run_batches([run for run in runs if run.machine in machines], series):
        yield measurements.outlines(view.connection, [run.id for run in batch], plain)
        if defined:
            yield list(map(_outline, view.measurements(batch, defined)))


def _outline(each: Stored) -> tuple[Any, ...]:
    stated = None if each.samples[1:] else each.stated_json
    marks = (each.version, each.failed, each.intervals, bool(each.details_json))
    return each.run_id, each.series_id, each.value, each.packed, stated, *marks


class _Stated(msgspec.Struct, gc=False):
    q1: float | None = None
    q3: float | None = None
    stddev: float | None = None
    count: float = 0


@np.errstate(all="ignore")
def _spreads(
    values: NDArray[np.float64],
    samples: Sequence[bytes | None],
    sizes: Rows,
    stated: Sequence[str | None],
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]:
    low, high = np.full((2, len(values)), np.nan)
    count = sizes.copy()
    for size in set(count.tolist()) - {0, 1}:
        rows = np.flatnonzero(count == size)
        packed = b"".join([samples[row] or b"" for row in rows.tolist()])
        ordered = np.sort(np.frombuffer(packed, "<f8").reshape(-1, size))
        whole, part = divmod(size - 1, 4)
        low[rows] = ordered[:, whole] * (1 - part / 4) + ordered[:, whole + 1] * part / 4
        high[rows] = ordered[:, -1 - whole] * (1 - part / 4) + ordered[:, -2 - whole] * part / 4
    if told := list(compress(range(len(stated)), stated)):
        figures = msgspec.json.decode(f"[{','.join(filter(None, stated))}]", type=list[_Stated])
        q1, q3, stddev, number = (
            np.array([*map(attrgetter(name), figures)], float) for name in _Stated.__struct_fields__
        )
        low[told] = np.where(np.isnan(q1 + q3), values[told] - stddev, q1)
        high[told] = np.where(np.isnan(q1 + q3), values[told] + stddev, q3)
        count[told] = np.maximum(count[told], number.clip(0, 2**31 - 1))
    return low, high, count
