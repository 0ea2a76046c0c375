"""Finds each series' steps, and decides which are open. Every command and page shows these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from benchbook.analysis.context import MIN_CHANGE, Context, change_id, direction
from benchbook.analysis.evidence import evidence
from benchbook.analysis.repeats import commit_reading, repeats_around, without_outvoted
from benchbook.analysis.replay import Replay
from benchbook.names import same_commit
from benchbook.parallel import parallel_map, split_evenly, worker_count
from benchbook.query.table import RowIndices, Table
from benchbook.results import SEVERITY, Outcome, Status, Step
from benchbook.results.moves import RETIRED
from benchbook.stats.detector import is_exact
from benchbook.stats.gate import CONFIRM, OUTVOTED
from benchbook.stats.levels import Readings, Regression
from benchbook.stats.shifts import NEAR_RUNS, FoundShift, find_shifts
from benchbook.store.analysis_cache import Key

_BATCH_READINGS = 500_000
_SHARE_READINGS = 25_000
"""The detector's work for each batch outweighs sharing fewer than this."""
_SERIES_COST = 20
"""A series costs as much as this many more readings."""
_LEAST_CACHED = 12
"""A shorter history is searched as quickly as it is looked up."""


class SeriesStep(NamedTuple):
    """A step, with its place in the table."""

    series: int
    row: int
    """The first row at the new level."""
    step: Step
    fails_at: int | None
    """The series' newest row, if the gate fails it for this step, or its commit made the step."""
    is_back: bool
    flagged: range
    """The rows whose verdicts are about this step."""
    could_be: RowIndices
    """The rows where it might as well begin, after the row before the first of them."""

    def is_undone_by(self, value: float) -> bool:
        """True if a value is three quarters of the way back to the old level."""
        before, after = self.step.before or 0, self.step.after or 0
        if min(before, after, value) > 0:
            before, after, value = log(before), log(after), log(value)
        return (value - before) / (after - before) < 0.25


class _History(NamedTuple):
    """One version of one series in a branch's history."""

    series: int
    rows: RowIndices
    ended: str
    """Why it is no longer measured, or "" if it still is."""


def find_steps(
    context: Context,
    gate: Replay,
    indices: Sequence[int],
    min_size: float | None = None,
    ends: Mapping[int, int] | None = None,
) -> list[SeriesStep]:
    """Return the steps of these series, in their order.

    With `ends`, a series is read only before its position among the runs.
    A scope's step is left out if its whole benchmark steps there. It is evidence instead.
    """
    table = context.table
    found: list[tuple[_History, FoundShift]] = []
    indices = [each for each in indices if context.is_searched(each)]
    # Work in batches to limit memory.
    size = max(_BATCH_READINGS * len(table.all_series) // max(len(table.value), 1), 1)
    for first in range(0, len(indices), size):
        histories = list(_histories(context, gate, indices[first : first + size], ends))
        for history, shifts in zip(histories, _shifts(context, gate, histories), strict=True):
            found += ((history, each) for each in _listed(context, history, shifts, min_size))
    explained = {
        ((series := table.all_series[history.series]).benchmark, series.machine, position)
        for history, shift in found
        if not table.all_series[history.series].scope
        for position in table.run[
            history.rows[max(shift.start - NEAR_RUNS, 0) : shift.end + NEAR_RUNS + 1]
        ].tolist()
    }
    moves = {int(h.rows[s.end]): s.levels[1] - s.levels[0] for h, s in found}
    shares = context.joint_shares(moves)
    return [
        _step(context, history, shift, shares)
        for history, shift in found
        if not (series := table.all_series[history.series]).scope
        or shift.is_fresh
        or (series.benchmark, series.machine, table.run[history.rows[shift.end]]) not in explained
    ]


def _histories(
    context: Context, gate: Replay, indices: Iterable[int], ends: Mapping[int, int] | None
) -> Iterator[_History]:
    table = context.table
    for index in indices:
        rows = table.history(index)
        rows = rows[gate.codes[rows] != SEVERITY[Outcome.FAILED]]
        now = table.newest_run
        if ends is not None:
            rows, now = rows[table.run[rows] < ends[index]], table.runs[ends[index] - 1]
        for own in table.by_version(rows):
            ended = RETIRED if context.is_retired(table.run_of(own[-1]), now) else ""
            ended = ended if own[-1] == rows[-1] else "it has a newer version"
            is_outvoted = gate.codes[own] == SEVERITY[OUTVOTED]
            yield _History(index, without_outvoted(table, own, is_outvoted), ended)


def _shifts(
    context: Context, gate: Replay, histories: Sequence[_History]
) -> list[list[FoundShift]]:
    """Return each history's shifts: from the cache, or else found by as many workers as help."""
    table, batch = context.table, [_readings(context, gate, each) for each in histories]
    keys = {}
    for number, ((index, rows, _), each) in enumerate(zip(histories, batch, strict=True)):
        if context.cache and len(rows) >= _LEAST_CACHED:
            version = table.versions[table.version[rows[0]]]
            slot = "steps", context.cached_branch, table.all_series[index].key, version
            figures = each.values.tobytes(), each.shared.tobytes()
            keys[number] = Key.of(slot, np.__version__, figures, each[2:])
    stored = context.cache.load(keys.values(), list[FoundShift])
    found = {number: stored[key] for number, key in keys.items() if key in stored}
    due = [number for number in range(len(batch)) if number not in found]
    work = sum(len(batch[number].values) + _SERIES_COST for number in due)
    shares = split_evenly(due, min(worker_count(work), -(-work // _SHARE_READINGS)))

    def search(share: Sequence[int]) -> list[list[FoundShift]]:
        return find_shifts([batch[number] for number in share])

    with parallel_map(search, shares, len(shares), joins=True) as results:
        for number, shifts in zip(chain(*shares), chain.from_iterable(results), strict=True):
            found[number] = shifts
            if number in keys:
                context.cache.put(keys[number], shifts)
    return [found[number] for number in range(len(batch))]


def _readings(context: Context, gate: Replay, history: _History) -> Readings:
    table, (index, rows, _) = context.table, history
    codes, regressions = gate.codes[rows], []
    has_failed = (codes == SEVERITY[Outcome.REGRESSION]) | (codes == SEVERITY[Outcome.ACCEPTED])
    for at in np.flatnonzero(has_failed).tolist():
        # Only the newest regression gives a step its size.
        repeats = repeats_around(table, rows, at) if at == len(rows) - 1 else slice(at, at + 1)
        each = commit_reading(context, list(map(gate.reading, rows[repeats].tolist())))
        start = at - max(each.streak, 1) + 1
        value = table.value.item(each.row) if each.value is None else each.value
        regressions.append(Regression(start, at, each.level or 0, value, each.is_common, each.luck))
    sign, threshold, exact_threshold, *_ = context.tolerance(index)
    values, shared = table.value[rows], gate.shared[rows].astype(np.float64)
    return Readings(values, shared, sign, threshold, exact_threshold, regressions)


def _listed(
    context: Context, history: _History, shifts: Sequence[FoundShift], min_size: float | None
) -> Iterator[FoundShift]:
    """Yield the shifts that are large enough to list. By default, so is any that matters."""
    least = context.threshold(history.series) if min_size is None else min_size
    if least is None:
        least = 0 if shifts and is_exact(context.table.value[history.rows]) else MIN_CHANGE
    floor = context.floor(history.series) or 0
    blips = list(_blips(context.table, history.rows, shifts))
    for each in (each for each in shifts if each not in blips):
        old, new = each.levels
        is_wanted = min_size is None and (each.is_fresh or each.matters)
        if abs(new - old) > max(floor, 0 if is_wanted else least * abs(old)):
            yield each


def _blips(table: Table, rows: RowIndices, shifts: Sequence[FoundShift]) -> Iterator[FoundShift]:
    """Yield both ends of each excursion of a reading or two that one commit's repeats undid."""
    for away, back in pairwise(shifts):
        if away.reverted_at == back.end < away.start + CONFIRM:
            (old, new), (_, now) = away.levels, back.levels
            commits = (table.run_of(rows[each]).commit for each in (away.start, back.end))
            if same_commit(*commits) and abs(now - old) < abs(new - old) / 2:
                yield from (away, back)


def _step(
    context: Context, history: _History, shift: FoundShift, joint_shares: Mapping[int, float]
) -> SeriesStep:
    table, (index, rows, ended) = context.table, history
    row, (old, new) = int(rows[shift.end]), shift.levels
    verdict, share = direction(context.better(index), old, new), context.share(row, new - old)
    least_share = MIN_CHANGE if context.is_gated(index) else context.tolerance(index).threshold
    is_small = joint_shares.get(row, inf) < least_share and not shift.is_fresh
    excuse = shift.excuse or ended or ("it is a small part of the whole" if is_small else "")
    status: Status = "lasting"
    first, stop = shift.accepted_in
    if shift.is_reverted:
        status = "reverted"
    elif verdict == Outcome.WORSE and context.is_accepted(int(rows[first - 1]), rows[first:stop]):
        status = "accepted"
    elif verdict == Outcome.WORSE and not excuse:
        status = "open"
    before, after = rows[slice(*shift.before)], rows[slice(*shift.after)]
    revert = None if shift.reverted_at is None else table.run_of(rows[shift.reverted_at])
    step = Step(
        **context.move_fields(index, old, new, evidence(table, before, after)),
        **range_fields(table, rows[shift.start - 1 : shift.end + 1]),
        verdict=verdict.value,
        status=status,
        reverted_by=change_id(revert) if revert else None,
        give_or_take=max(abs(each - shift.end) for each in range(*shift.could_be)),
        share=share,
        beside=shift.beside,
        is_common=shift.is_common,
        excuse=excuse if status == "lasting" and verdict == Outcome.WORSE else "",
    )
    flagged = range(rows[shift.flagged[0]], rows[shift.flagged[1] - 1] + 1)
    # A view would keep the whole history's rows in memory.
    could_be = rows[shift.could_be[0] - 1 : shift.could_be[1]].copy()
    # Repeats of one commit can add up to a step that no one of them fails the gate for.
    earlier, own, newest = (table.run_of(each).commit for each in (could_be[0], row, rows[-1]))
    is_newest = same_commit(own, newest) and not same_commit(earlier, newest)
    is_blamed = is_newest and status == "open" and context.is_gated(index)
    fails_at = int(rows[-1]) if shift.is_fresh or (is_blamed and step.runs == 1) else None
    return SeriesStep(index, row, step, fails_at, shift.is_back, flagged, could_be)


def range_fields(table: Table, rows: RowIndices) -> dict[str, Any]:
    """Return the keyword arguments for a `Step` after the first of these rows, up to the last."""
    previous, *runs = map(table.run_of, rows)
    start, end = map(table.branches.commit_of, (previous, runs[-1]))
    commits = table.branches.commits_between(start, end, table.branch)
    return {
        "change": change_id(runs[-1]),
        "date": runs[-1].order[0],
        "run": runs[-1].id,
        "commit": runs[-1].commit,
        "previous_run": previous.id,
        "previous_commit": previous.commit,
        "commits": commits,
        "unmeasured": commits and max(commits - len({each.commit for each in runs}), 0),
        "runs": len(runs),
    }
