"""Measurements as NumPy columns, so that analysis and the site can read millions of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchbook.query.branches import Branches
from benchbook.query.series import Series
from benchbook.records import Benchmark
from benchbook.results import RunRow

RowIndices = NDArray[np.intp]
"""Positions in a table's columns."""


@dataclass(frozen=True, eq=False)
class Table:
    """One row per measurement, sorted by series and then by run in history order."""

    runs: Sequence[RunRow]
    all_series: Sequence[Series]
    branches: Branches
    branch: str
    """The branch whose history `history` and `in_history` give."""
    versions: Sequence[str | None]
    """The benchmark versions, by their codes in `version`."""
    run: NDArray[np.int32]
    """An index into `runs`. Likewise, `series` is an index into `all_series`."""
    series: NDArray[np.int32]
    value: NDArray[np.float64]
    low: NDArray[np.float32]
    """With `high`, the samples' quartiles, or else stated ones or value ± stddev. NaN if none."""
    high: NDArray[np.float32]
    count: NDArray[np.unsignedinteger[Any]]
    """Like `version`, it has the narrowest type that holds it."""
    version: NDArray[np.unsignedinteger[Any]]
    """A code for the benchmark's version: equal versions have equal codes."""
    failed: NDArray[np.bool_]
    has_details: NDArray[np.bool_]
    """For each run, True if any of its rows has details."""
    has_samples: NDArray[np.bool_]
    """For each run, True if any of its rows has several stored samples, not just a stated count."""
    _run_order: NDArray[np.int32]
    """The rows, with those of each run together."""
    _run_slices: Sequence[slice]

    def for_branch(self, branch: str) -> "Table":
        """Return the same measurements, with another branch as the history."""
        return self if branch == self.branch else replace(self, branch=branch)

    @cached_property
    def in_history(self) -> NDArray[np.bool_]:
        """For each run, True if it is in the branch's history."""
        ids = self.branches.history(self.branch)
        return np.array([run.id in ids for run in self.runs], bool)

    @cached_property
    def newest_run(self) -> RunRow:
        """The history's last run or, if it has none, the last of all."""
        return self.runs[max(np.flatnonzero(self.in_history).tolist(), default=-1)]

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """For each run, a number for its line of work. The history's runs have -1."""
        numbers: dict[object, int] = {}
        found = np.full(len(self.runs), -1, np.intp)
        for each in np.flatnonzero(~self.in_history).tolist():
            found[each] = numbers.setdefault(self.branches.group(self.runs[each]), len(numbers))
        return found

    @cached_property
    def bases(self) -> list[str]:
        """For each run, the branch that it is judged by."""
        return list(map(self.branches.base, self.runs))

    @cached_property
    def baseline_end(self) -> NDArray[np.intp]:
        """For each run, the position before which the history's runs are its baseline."""
        found = np.arange(len(self.runs), dtype=np.intp)
        for each in np.flatnonzero(~self.in_history).tolist():
            found[each] = self.branches.baseline_end(self.runs[each], self.branch)
        return found

    @cached_property
    def _starts(self) -> list[int]:
        starts: list[int] = self.series.searchsorted(
            np.arange(len(self.all_series) + 1, dtype=np.int32)
        ).tolist()
        return starts

    @cached_property
    def run_position(self) -> dict[int, int]:
        """Each run's index in `runs`, by run id."""
        return {run.id: position for position, run in enumerate(self.runs)}

    @cached_property
    def runs_on(self) -> dict[str, list[int]]:
        """The positions of each machine's runs."""
        found: dict[str, list[int]] = {}
        for position, run in enumerate(self.runs):
            found.setdefault(run.machine, []).append(position)
        return found

    @cached_property
    def siblings(self) -> dict[tuple[Benchmark, str], list[int]]:
        """The indices of the series of each (benchmark, machine)."""
        found: dict[tuple[Benchmark, str], list[int]] = {}
        for index, each in enumerate(self.all_series):
            found.setdefault((each.benchmark, each.machine), []).append(index)
        return found

    def rows_of_run(self, place: int) -> RowIndices:
        """Return the rows of the run at this index in `runs`."""
        return self._run_order[self._run_slices[place]].astype(np.intp)

    def size_of_run(self, place: int) -> int:
        return len(self._run_order[self._run_slices[place]])

    @cached_property
    def _is_valid_history(self) -> NDArray[np.bool_]:
        return ~self.failed & self.in_history[self.run]

    @cached_property
    def last_in_history(self) -> list[int]:
        """For each series, the last row of `history`, or -1."""
        is_last = self._is_valid_history.copy()
        is_last[:-1] &= ~is_last[1:] | (self.series[1:] != self.series[:-1])
        rows, found = np.flatnonzero(is_last), np.full(len(self.all_series), -1)
        np.maximum.at(found, self.series[rows], rows)
        return list(map(int, found))

    @cached_property
    def versioned(self) -> set[int]:
        """The series that have more than one version."""
        changes = (self.version[1:] != self.version[:-1]) & (self.series[1:] == self.series[:-1])
        return set(self.series[1:][changes].tolist())

    def valid_rows(self, series: int) -> RowIndices:
        """Return a series' rows on every branch, without failed ones."""
        start, end = self._starts[series : series + 2]
        return start + (~self.failed[start:end]).nonzero()[0]

    def history(self, series: int) -> RowIndices:
        """Return a series' rows in the branch's history, without failed ones."""
        start, end = self._starts[series : series + 2]
        return start + self._is_valid_history[start:end].nonzero()[0]

    def display_rows(self, series: int) -> RowIndices:
        """Return a series' history or, if that is empty, its valid rows on other branches."""
        return rows if len(rows := self.history(series)) else self.valid_rows(series)

    def newest_version(self, series: int) -> RowIndices:
        """Return those of `display_rows` that are of the same version as the last."""
        rows = self.display_rows(series)
        if series in self.versioned and len(rows):
            rows = rows[self.version[rows] == self.version[rows[-1]]]
        return rows

    def rows_in_runs(
        self, series: int, run_positions: Sequence[int] | NDArray[np.int32]
    ) -> RowIndices:
        """Return a series' rows in these runs, without failed ones."""
        start, end = self._starts[series : series + 2]
        if start == end:
            return np.empty(0, np.intp)
        rows = np.minimum(start + np.searchsorted(self.run[start:end], run_positions), end - 1)
        found: RowIndices = rows[(self.run[rows] == run_positions) & ~self.failed[rows]]
        return found

    def values_in_runs(
        self, series: Sequence[int], run_positions: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        """Return a row for each series with its values in these runs, or NaN if none is valid."""
        edges = np.array([self._starts[each : each + 2] for each in series], np.intp)
        ends = edges[:, 1:]
        rows, left = (np.tile(e, len(run_positions)) for e in (edges[:, :1], ends - edges[:, :1]))
        # A binary search within all the series at once.
        while left.any():
            half = left // 2
            is_later = (left > 0) & (self.run.take(rows + half, mode="clip") < run_positions)
            rows, left = rows + is_later * (half + 1), np.where(is_later, left - half - 1, half)
        is_inside, rows = rows < ends, rows.clip(max=len(self.run) - 1)
        is_valid = is_inside & (self.run[rows] == run_positions) & ~self.failed[rows]
        return np.where(is_valid, self.value[rows], np.nan)

    def previous(self) -> NDArray[np.int32]:
        """Return, for each row, its series' last valid row in its base branch's history, or -1."""
        found = self._previous_in_history()
        for branch in set(self.bases) - {self.branch}:
            own = np.array([base == branch for base in self.bases])[self.run]
            found[own] = self.for_branch(branch)._previous_in_history()[own]
        return found

    def _previous_in_history(self) -> NDArray[np.int32]:
        found = np.arange(-1, len(self.value) - 1, dtype=np.int32)
        found[1:][~self._is_valid_history[:-1]] = -1
        np.maximum.accumulate(found, out=found)
        # A run outside the history is compared with its merge base, wherever that is in the order.
        if len(rows := np.flatnonzero((self.baseline_end != np.arange(len(self.runs)))[self.run])):
            history, width = np.flatnonzero(self._is_valid_history), len(self.runs) + 1
            keys = self.series[history].astype(np.int64) * width + self.run[history]
            ends = self.series[rows].astype(np.int64) * width + self.baseline_end[self.run[rows]]
            found[rows] = np.append(history, -1)[keys.searchsorted(ends) - 1]
        found[self.series[found] != self.series] = -1
        return found

    def by_version(self, rows: RowIndices) -> list[RowIndices]:
        """Split rows by benchmark version. Each version is a workload with its own history."""
        if not len(rows):
            return []
        is_first = (versions := self.version[rows]) == versions[0]
        if is_first.all():
            return [rows]
        return [rows[versions == each] for each in dict.fromkeys(versions.tolist())]

    def run_of(self, row: int | np.intp) -> RunRow:
        return self.runs[int(self.run[row])]
