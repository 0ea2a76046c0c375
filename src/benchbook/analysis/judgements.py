"""Turns the gate's readings into judgements, with the budgets and the open steps applied."""

from collections.abc import Sequence

import numpy as np

from benchbook.analysis.context import Context, change_id
from benchbook.analysis.evidence import evidence
from benchbook.analysis.readings import Reading
from benchbook.analysis.repeats import ODD, last_counted, repeats_around
from benchbook.analysis.replay import streak_rows
from benchbook.analysis.steps import SeriesStep
from benchbook.query.table import RowIndices, Table
from benchbook.records import median
from benchbook.results import SEVERITY, Evidence, Judgement, Outcome
from benchbook.stats.levels import WINDOW
from benchbook.stats.shifts import beside_others

_EXPLAINED = (Outcome.REGRESSION, Outcome.OVER_BUDGET, Outcome.SUSPECT, Outcome.ACCEPTED)
_TOO_NOISY = 0.5
"""A series whose noise hides a step of this size is not really gated."""


def with_budget(context: Context, reading: Reading, repeats: RowIndices) -> Reading:
    """Return the reading of one commit's rows, with its series' budget, if any, applied."""
    if not context.rules[context.table.series[reading.row]].budget:
        return reading
    is_over = context.over_budget(repeats)
    if is_over[last := last_counted(context.table, repeats, is_over)]:
        is_own = is_over[repeats == reading.row].all()
        return as_over_budget(reading if is_own else Reading(int(repeats[last]), Outcome.SAME))
    unjudged = reading.verdict in (Outcome.TOO_LITTLE_HISTORY, Outcome.NO_DIRECTION)
    return reading._replace(verdict=Outcome.SAME) if unjudged else reading


def as_over_budget(reading: Reading) -> Reading:
    """Return the reading as over budget. It has a streak only if it also moved for the worse."""
    streak = max(reading.streak, 1) if reading.verdict in ODD else 0
    return reading._replace(verdict=Outcome.OVER_BUDGET, streak=streak)


def open_steps(context: Context, row: int, steps: Sequence[SeriesStep]) -> list[SeriesStep]:
    """Return those of a series' steps that are open at a row, unless it is a branch's fix."""
    table, position = context.table, context.table.run[row]
    is_history, value = table.in_history[position], table.value[row]
    return [
        each
        for each in steps
        if each.step.status == "open"
        and table.version[each.row] == table.version[row]
        and table.run[each.row] < table.baseline_end[position] + is_history
        and (is_history or not each.is_undone_by(value))
    ]


def with_blame(reading: Reading, steps: Sequence[SeriesStep]) -> Reading:
    """Return a series' newest reading, as a regression if an open step is its commit's own."""
    fresh = _fresh_step(reading, steps)
    is_blamed = fresh and fresh.step.status == "open" and reading.verdict != Outcome.ACCEPTED
    return reading._replace(verdict=Outcome.REGRESSION) if is_blamed else reading


def settled(context: Context, reading: Reading, steps: Sequence[SeriesStep]) -> Outcome:
    """Return a series' newest verdict, given its steps."""
    verdict, fresh = reading.verdict, _fresh_step(reading, steps)
    if verdict == Outcome.REGRESSION and fresh and fresh.step.status == "accepted":
        verdict = Outcome.ACCEPTED
    is_quiet = SEVERITY[verdict] > SEVERITY[Outcome.ACCEPTED] and verdict != Outcome.FAILED
    return Outcome.OPEN if is_quiet and open_steps(context, reading.row, steps) else verdict


def _fresh_step(reading: Reading, steps: Sequence[SeriesStep]) -> SeriesStep | None:
    return next((each for each in steps if each.fails_at == reading.row), None)


def judgement(
    context: Context, reading: Reading, steps: Sequence[SeriesStep] = (), explains: bool = True
) -> Judgement:
    """Return the public form of a reading. One that is part of a step has that step's size."""
    table, row = context.table, reading.row
    index = int(table.series[row])
    value = float(table.value[row]) if reading.value is None else reading.value
    verdict, still_open = settled(context, reading, steps), open_steps(context, row, steps)
    own = still_open[0] if verdict == Outcome.OPEN else _fresh_step(reading, steps)
    before, after, is_common = reading.level, value, reading.is_common
    sign = context.tolerance(index).sign
    beside = None if is_common else beside_others(before, value, reading.luck, sign)
    why: tuple[Evidence, ...] = ()
    since = None
    if own:
        step = own.step
        before, after, why, since = step.before, step.after or 0, step.why, step.change
        beside, is_common = step.beside, step.is_common
    elif verdict == Outcome.OVER_BUDGET and not reading.streak:
        # This run moved nothing, so the move to report is the one that broke the budget.
        earlier, stretch = _budget_sides(context, row)
        before = median(table.value[earlier].tolist()) if len(earlier) else None
        beside, since = None, change_id(table.run_of(stretch[0]))
        why = evidence(table, earlier, stretch[-1:]) if explains and len(earlier) else ()
    elif explains and verdict in _EXPLAINED and before is not None:
        earlier, streak = reading.sides or streak_rows(context, reading)
        if len(earlier):
            level_rows = earlier if reading.sides else _rows_at_level(table, earlier, before, value)
            why = evidence(table, level_rows, streak if reading.sides else streak[-1:])
            since = change_id(table.run_of(streak[0]))
    rule, sensitivity = context.rules[index], reading.sensitivity
    return Judgement(
        **context.move_fields(index, before, after, why),
        run=table.run_of(row).id,
        verdict=verdict.value,
        since=since,
        budget=rule.budget.value if rule.budget else None,
        is_open=bool(still_open),
        is_back=any(each.is_back for each in still_open),
        value=value,
        beside=beside,
        is_common=is_common,
        sensitivity=sensitivity,
        is_too_noisy=(sensitivity or 0) > max(_TOO_NOISY, 1.01 * (rule.threshold or 0)),
    )


def _budget_sides(context: Context, row: int) -> tuple[RowIndices, RowIndices]:
    """Return the last few rows before the budget was broken, and those from there to this row."""
    table = context.table
    rows, position = table.valid_rows(int(table.series[row])), table.run[row]
    runs = table.run[rows := rows[table.version[rows] == table.version[row]]]
    is_base = table.in_history[runs] & (runs < table.baseline_end[position])
    is_own = (table.groups[runs] == table.groups[position]) & (rows <= row) & ~is_base
    rows = np.append(rows[is_base], rows[is_own])
    is_over = context.over_budget(rows)
    within = reversed(np.flatnonzero(~is_over).tolist())
    # A lucky repeat does not end the stretch.
    met = (n for n in within if is_over[repeats_around(table, rows, n)].mean() <= 0.5)
    start = next(met, -1) + 1
    return rows[:start][-WINDOW:], rows[start:]


def _rows_at_level(table: Table, earlier: RowIndices, level: float, value: float) -> RowIndices:
    """Return the newest of these rows that are at the level which a value has left."""
    near: RowIndices = earlier[np.abs(table.value[earlier] - level) <= abs(value - level) / 3]
    return near[-5:] if len(near) else earlier[-1:]
