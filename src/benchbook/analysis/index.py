"""The index: one figure for a run, which follows all of a machine's benchmarks together."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.context import Context
from benchbook.analysis.scopes import is_amount
from benchbook.digests import digest
from benchbook.names import same_commit
from benchbook.query.table import RowIndices, Table
from benchbook.records import Benchmark
from benchbook.stats.segments import Floats, Ints, distinct, medians_by
from benchbook.stats.tracks import LEARNING

_AT_ONCE = 64
"""The most workloads that share one array, which limits its memory."""


class Index(NamedTuple):
    """A machine's index at each of its runs. The runs of one commit share a figure.

    It is the geometric mean of the benchmarks' main counters. It starts at 1, and more is worse,
    since a counter that is better when higher is inverted.
    """

    run_positions: Ints
    values: Floats
    counts: Ints
    """How many benchmarks each figure covers."""

    def at(self, position: float) -> float | None:
        """Return the figure of the newest run up to this position, or None if there is none."""
        count = int(self.run_positions.searchsorted(position, "right"))
        return float(self.values[count - 1]) if count else None


class _Workload(NamedTuple):
    """The readings of one version of one benchmark."""

    run_positions: NDArray[np.int32]
    values: Floats
    sign: int
    """1 if a rise is worse, and -1 if a fall is."""
    replaced_at: int | None
    """The position of the run in which another version followed its last reading."""


_Member = tuple[Sequence[int], int]
"""The series that stand for a benchmark, and their `_Workload.sign`."""
_KNOWN: WeakKeyDictionary[Table, dict[str, Index | None]] = WeakKeyDictionary()
"""Indexes by their members' digest. Often a machine's is also its counter's and its profiler's."""


def indexes(context: Context, benchmarks: Container[Benchmark] | None = None) -> dict[str, Index]:
    """Return each machine's index over the context's branch, of all benchmarks or of these.

    A machine has none if it has no positive value with a better direction.
    """
    by_machine = defaultdict[str, list[_Member]](list)
    for benchmark, machine in context.table.siblings:
        is_wanted = benchmarks is None or benchmark in benchmarks
        if is_wanted and (series := main_series(context, benchmark, machine)):
            by_machine[machine].append((series, -1 if context.better(series[0]) == "higher" else 1))
    return _indexes(context, by_machine)


def counter_indexes(context: Context, series: Iterable[int]) -> dict[str, Index]:
    """Return each machine's index of these series of one counter. It rises as the counter does."""
    table, groups = context.table, defaultdict(list)
    for index in series:
        groups[table.all_series[index].benchmark, table.all_series[index].machine].append(index)
    by_machine = defaultdict[str, list[_Member]](list)
    for (_, machine), own in groups.items():
        by_machine[machine].append((_outermost(table, own), 1))
    return _indexes(context, by_machine)


def _indexes(context: Context, by_machine: Mapping[str, Sequence[_Member]]) -> dict[str, Index]:
    known, found = _KNOWN.setdefault(context.table, {}), {}
    for machine, members in by_machine.items():
        if (key := digest(members)) not in known:
            workloads = [w for each in members for w in _workloads(context.table, *each)]
            known[key] = _chained(context, workloads) if workloads else None
        if index := known[key]:
            found[machine] = index
    return found


def main_series(context: Context, benchmark: Benchmark, machine: str) -> list[int]:
    """Return the series that stands for a benchmark: that of its first counter with a direction.

    If only its scopes were measured, return the outermost ones. A retired counter comes last.
    """
    table = context.table
    usable = [
        index
        for index in table.siblings[benchmark, machine]
        if table.last_in_history[index] >= 0
        and context.is_gated(index)
        and context.better(index) != "unknown"
    ]
    if len(usable) < 2:
        return usable
    first = min(usable, key=lambda i: context.is_retired(table.run_of(table.last_in_history[i])))
    key = table.all_series[first].counter.key
    return _outermost(table, [i for i in usable if table.all_series[i].counter.key == key])


def _outermost(table: Table, series: Iterable[int]) -> list[int]:
    own = {table.all_series[index].scope: index for index in series}
    return [i for scope, i in own.items() if not any(scope[:n] in own for n in range(len(scope)))]


def _workloads(table: Table, series: Sequence[int], sign: int) -> Iterator[_Workload]:
    """Yield a workload for each version of a benchmark. Its scopes are added up if they can be."""
    is_one = len(series) == 1 or is_amount(table.all_series[series[0]].counter)
    for group in [series] if is_one else [[each] for each in series]:
        all_rows = np.concatenate([table.history(each) for each in group])
        for rows in table.by_version(all_rows):
            (positions, totals), replaced_at = _totals(table, rows), None
            if len(rows) < len(all_rows):
                runs = table.run[all_rows]
                replaced_at = min(runs[runs > positions[-1]].tolist(), default=None)
            if not (is_positive := (totals > 0) & (totals < np.inf)).all():
                positions, totals = positions[is_positive], totals[is_positive]
            if len(totals):
                yield _Workload(positions, totals, sign, replaced_at)


def _totals(table: Table, rows: RowIndices) -> tuple[NDArray[np.int32], Floats]:
    first, last = rows.item(0), rows.item(-1)
    if table.series.item(first) == table.series.item(last):
        # A slice copies nothing, and a book may have millions of rows.
        own = slice(first, last + 1) if last - first == len(rows) - 1 else rows
        return table.run[own], table.value[own]
    positions, numbers = np.unique(table.run[rows], return_inverse=True)
    return positions, np.bincount(numbers, table.value[rows]).astype(np.float64)


def _chained(context: Context, workloads: Sequence[_Workload]) -> Index:
    """Chain the mean moves from commit to commit, so that coming or going is no move.

    A benchmark that misses a commit keeps its last value, as when suites take turns.
    Only levels are chained, or the luck of a benchmark's first or last run would stay for ever.
    """
    alike = defaultdict[object, list[_Workload]](list)
    for each in workloads:
        alike[each.run_positions.tobytes(), each.replaced_at].append(each)
    all_positions = np.concatenate([own[0].run_positions for own in alike.values()])
    positions = distinct(all_positions).astype(np.int64)
    runs = [context.table.runs[position] for position in positions.tolist()]
    is_new = [n == 0 or not same_commit(runs[n - 1].commit, r.commit) for n, r in enumerate(runs)]
    numbers = np.cumsum(is_new) - 1
    firsts = [run for run, new in zip(runs, is_new, strict=True) if new]
    # Those with the same runs are worked on together, with a column each.
    groups = [own[n : n + _AT_ONCE] for own in alike.values() for n in range(0, len(own), _AT_ONCE)]
    commits_of = [numbers[positions.searchsorted(own[0].run_positions)] for own in groups]
    gone = _round_ends(list(map(distinct, commits_of)), len(firsts))
    moves, luck, joined, present = np.zeros((4, len(firsts) + 1))
    for group, repeated in zip(groups, commits_of, strict=True):
        # Logarithms, turned so that up is worse.
        costs = np.log([each.values for each in group]) * [[each.sign] for each in group]
        commits, costs = medians_by(repeated, costs)
        replaced_at = group[0].replaced_at
        replaced = len(firsts)
        if replaced_at is not None and replaced_at <= positions[-1]:
            replaced = max(numbers[positions.searchsorted(replaced_at)], commits[-1] + 1)
        # One that went and was retired starts afresh if it comes back.
        breaks = [
            n + 1
            for n in np.flatnonzero(commits[1:] > gone[commits[:-1]]).tolist()
            if context.is_retired(firsts[commits[n]], firsts[commits[n + 1]])
        ]
        for start, stop in pairwise([0, *breaks, len(commits)]):
            own, figures = commits[start:stop], costs.T[start:stop]
            levels, end = _levels(figures), min(gone[own[-1]], replaced)
            moves[own[1:]] += (levels[1:] - levels[:-1]).sum(axis=1)
            # Luck counts until the next reading, and leaves with its benchmark.
            errors = (figures - levels).sum(axis=1)
            luck[own] += errors
            luck[own[1:]] -= errors[:-1]
            luck[end] -= errors[-1]
            joined[own[0]] += len(group)
            present[own[0] : end] += len(group)
    logarithms = np.cumsum(moves / np.maximum(present - joined, 1))
    logarithms += np.cumsum(luck) / np.maximum(present, 1)
    logarithms = (logarithms - logarithms[0]).clip(-700, 700)
    return Index(positions, np.exp(logarithms)[numbers], present[numbers].astype(np.int64))


def _levels(costs: Floats) -> Floats:
    """Return the readings without their lone spikes, if there are enough of them to tell."""
    if len(costs) < LEARNING:
        return costs
    a, b, c = costs[:-2], costs[1:-1], costs[2:]
    medians = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return np.concatenate([medians[:1], medians, medians[-1:]])


def _round_ends(tracks: Sequence[Ints], count: int) -> Ints:
    """Return, for each commit, the first at which a benchmark has run twice since.

    A benchmark that has not run again by then has gone, and is not just waiting for its turn.
    """
    again = np.full(count, count)
    for commits in tracks:
        again[commits[:-1]] = np.minimum(again[commits[:-1]], commits[1:])
    return np.minimum.accumulate(again[::-1])[::-1]
