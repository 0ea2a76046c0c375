"""Finds each series' steps, and decides which are open. Every command and page shows these."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import exp, log
from typing import NamedTuple

import numpy as np

from benchbook.analysis.context import MIN_CHANGE, Context, change_id, direction
from benchbook.analysis.evidence import evidence
from benchbook.analysis.replay import Replay
from benchbook.query.table import RowIndices, Table
from benchbook.records import median
from benchbook.results import SEVERITY, Outcome, Status, Step
from benchbook.stats.detector import detect_changes, is_exact
from benchbook.stats.gate import QUORUM
from benchbook.stats.shifts import Readings, Regression, Shift, find_shifts

_BATCH_READINGS = 500_000
_NEAR_RUNS = 2
_MOST = 0.6
"""A step in this share of a run's timed benchmarks is common to the run."""


class SeriesStep(NamedTuple):
    """A step, with its place in the table."""

    series: int
    row: int
    """The first row at the new level."""
    step: Step
    fails_at: int | None
    """The series' newest row, if the gate fails it for this step."""
    is_back: bool
    flagged: range
    """The rows whose verdicts are about this step."""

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
    is_current: bool
    """False if it is retired, or a newer version has replaced it."""


def find_steps(
    context: Context,
    gate: Replay,
    indices: Sequence[int],
    min_size: float | None = None,
    ends: Mapping[int, int] | None = None,
) -> list[SeriesStep]:
    """Return the steps of these series, in their order.

    With `ends`, a series is read only before its position among the runs, and none is retired.
    A scope's step is left out if its whole benchmark steps there. It is evidence instead.
    """
    table = context.table
    found: list[tuple[_History, Shift]] = []
    indices = [each for each in indices if not context.rules[each].ignore]
    # Work in batches to limit memory.
    size = max(_BATCH_READINGS // max(len(table.runs), 1), 1)
    for first in range(0, len(indices), size):
        histories = list(_histories(context, gate, indices[first : first + size], ends))
        all_cuts = detect_changes(table.value[each.rows] for each in histories)
        for history, cuts in zip(histories, all_cuts, strict=True):
            shifts = _shifts(context, gate, history, cuts)
            listed = (each for each in shifts if _is_listed(context, history, each, min_size))
            found += ((history, each) for each in listed)
    explained = {
        ((series := table.all_series[history.series]).benchmark, series.machine, position)
        for history, shift in found
        if not table.all_series[history.series].scope
        for position in table.run[
            history.rows[max(shift.start - _NEAR_RUNS, 0) : shift.end + _NEAR_RUNS + 1]
        ].tolist()
    }
    return [
        _step(context, gate, history, shift)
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
        rows = rows if ends is None else rows[table.run[rows] < ends[index]]
        for own in table.by_version(rows):
            is_current = own[-1] == rows[-1] and not context.is_retired(table.run_of(own[-1]))
            yield _History(index, own, ends is not None or bool(is_current))


def _shifts(context: Context, gate: Replay, history: _History, cuts: Sequence[int]) -> list[Shift]:
    index, rows, _ = history
    codes, regressions = gate.codes[rows], []
    has_failed = (codes == SEVERITY[Outcome.REGRESSION]) | (codes == SEVERITY[Outcome.ACCEPTED])
    for position in np.flatnonzero(has_failed).tolist():
        reading = gate.readings[int(rows[position])]
        start = position - max(reading.streak, 1) + 1
        regressions.append(Regression(start, position, reading.level or 0, reading.is_common))
    sign, threshold, exact_threshold, *_ = context.tolerance(index)
    luck = gate.luck[rows].astype(np.float64)
    series = Readings(context.table.value[rows], luck, sign, threshold, exact_threshold)
    return find_shifts(series, cuts, regressions)


def _levels(context: Context, history: _History, shift: Shift) -> tuple[float, float]:
    """Return the measured values before and after a shift."""
    values = context.table.value[history.rows]
    old, new = (median(values[each].tolist()) for each in (shift.before, shift.after))
    # On mixed runners, the medians may hide what the gate saw beside the other series.
    is_hidden = (new - old) * context.tolerance(history.series).sign <= 0 < shift.move
    if shift.regression and (shift.is_fresh or is_hidden):
        return shift.regression.level, float(values[shift.regression.confirmed])
    return old, new


def _is_listed(context: Context, history: _History, shift: Shift, min_size: float | None) -> bool:
    old, new = _levels(context, history, shift)
    if min_size is None and (shift.is_fresh or shift.matters):
        return new != old
    if min_size is None and (min_size := context.rules[history.series].threshold) is None:
        min_size = 0 if is_exact(context.table.value[history.rows]) else MIN_CHANGE
    return abs(new - old) > min_size * abs(old)


def _step(context: Context, gate: Replay, history: _History, shift: Shift) -> SeriesStep:
    table, (index, rows, is_current) = context.table, history
    row, (old, new) = int(rows[shift.end]), _levels(context, history, shift)
    previous, run = table.run_of(rows[shift.start - 1]), table.run_of(row)
    verdict, share = direction(context.better(index), old, new), context.share(row, new - old)
    least_share = MIN_CHANGE if context.is_gated(index) else context.tolerance(index).threshold
    is_small = share is not None and abs(share) < least_share and not shift.is_fresh
    status: Status = "lasting"
    if shift.is_reverted:
        status = "reverted"
    elif verdict == Outcome.WORSE and _is_accepted(context, rows, shift):
        status = "accepted"
    elif verdict == Outcome.WORSE and shift.matters and is_current and not is_small:
        status = "open"
    before, after = rows[shift.before], rows[shift.after]
    is_common = bool(shift.regression and shift.regression.is_common)
    beside = None
    if shift.regression and not is_common and min(old, new) > 0:
        # Written as the luck that would turn the measured move into the series' own.
        luck = (new / old) ** context.tolerance(index).sign / exp(shift.move)
        is_shared = (gate.luck[rows[shift.before.start : shift.after.stop]] != 1).any()
        beside = beside_others(context, index, old, new, luck) if is_shared else None
    commits = table.branches.commits_between(previous, run, table.branch)
    measured = len({table.run_of(each).commit for each in rows[shift.start : shift.end + 1]})
    revert = None if shift.reverted_at is None else table.run_of(rows[shift.reverted_at])
    step = Step(
        **context.move_fields(index, old, new, evidence(table, before, after)),
        change=change_id(run),
        date=run.order[0],
        run=run.id,
        commit=run.commit,
        previous_run=previous.id,
        previous_commit=previous.commit,
        verdict=verdict.value,
        status=status,
        reverted_by=change_id(revert) if revert else None,
        commits=commits,
        unmeasured=commits and max(commits - measured, 0),
        runs=shift.end - shift.start + 1,
        share=share,
        beside=beside,
        is_common=is_common,
    )
    last = max(shift.end + _NEAR_RUNS, shift.regression.confirmed if shift.regression else 0)
    flagged = range(rows[shift.start], rows[min(last, shift.after.stop - 1)] + 1)
    fails_at = int(rows[-1]) if shift.is_fresh else None
    return SeriesStep(index, row, step, fails_at, shift.is_back, flagged)


def _is_accepted(context: Context, rows: RowIndices, shift: Shift) -> bool:
    """True if a note accepts a shift, from its first run up to the one that failed the gate."""
    if not context.has_acceptances:
        return False
    first, last = shift.end, shift.end
    if shift.regression:
        first, last = min(first, shift.regression.start), max(last, shift.regression.confirmed)
    if shift.end > shift.start:
        # A creep's end is uncertain, so any run that is already near the new level will do.
        left = np.abs(shift.new - shift.figures[shift.start : shift.end + 1])
        near = max(abs(shift.move) / 4, context.tolerance(context.table.series[rows[0]]).threshold)
        first, last = shift.start + int(np.argmax(left <= near)), shift.after.stop - 1
    return context.is_accepted(int(rows[first - 1]), rows[first : last + 1])


def beside_others(
    context: Context, index: int, before: float | None, after: float, luck: float
) -> float | None:
    """Return a move's ratio without its run's common move, if that makes a visible difference."""
    if not before or abs(luck - 1) < 0.03 or after / before <= 0:
        return None
    return float(after / before / luck ** context.tolerance(index).sign)


def rows_at_level(table: Table, earlier: RowIndices, level: float, value: float) -> RowIndices:
    """Return the newest of these rows that are at the level which a value has left."""
    recent = earlier[-20:]
    near: RowIndices = recent[np.abs(table.value[recent] - level) <= abs(value - level) / 3]
    return near[-5:] if len(near) else earlier[-1:]


def mark_common(context: Context, found: Collection[SeriesStep]) -> list[SeriesStep]:
    """Mark the steps that most of a run's timed benchmarks take together, at about one size."""
    table, together = context.table, defaultdict(list)
    for each in found:
        if context.tolerance(each.series).timed and each.step.ratio:
            together[table.run[each.row], each.step.verdict].append(each)
    common = set()
    for (position, _), members in together.items():
        if (count := sum(context.tolerance(each.series).votes for each in members)) < QUORUM:
            continue
        in_run = table.series[table.rows_of_run(position)].tolist()
        if count >= _MOST * sum(context.tolerance(each).votes for each in in_run):
            usual = median([log(each.step.magnitude) for each in members])
            common |= {each.row for each in members if log(each.step.magnitude) <= 2.5 * usual}
    return [
        each._replace(step=replace(each.step, is_common=True, beside=None))
        if each.row in common
        else each
        for each in found
    ]
