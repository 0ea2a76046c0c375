"""Replays a series through the gate, one reading at a time, on every branch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.context import Context, change_id
from benchbook.analysis.evidence import evidence
from benchbook.query.table import RowIndices
from benchbook.results import Evidence, Judgement, Outcome
from benchbook.stats.gate import (
    DEFAULT_THRESHOLD,
    Bar,
    Regression,
    Tolerance,
    Watch,
    judge_branch,
)

_CONTEXT = 5
_LOOK_BACK = 20
EXPLAINED = (
    Outcome.REGRESSION,
    Outcome.OVER_BUDGET,
    Outcome.SUSPECT,
    Outcome.OPEN,
    Outcome.ACCEPTED,
)


class Reading(NamedTuple):
    """The gate's verdict on one row of the table."""

    row: int
    verdict: Outcome
    level: float | None = None
    before: RowIndices | None = None
    """The rows that `level` is based on. `after` has the rows that moved away from it."""
    after: RowIndices | None = None
    is_open: bool = False
    lasts: bool = False
    """True if this confirms a regression of the main branch that no later reading has undone."""
    is_back: bool = False


@dataclass(slots=True)
class Replay:
    """The gate's results for one version of one series on the main branch.

    Positions are indices into `history`, which holds the table's rows.
    """

    history: RowIndices
    values: list[float]
    outcomes: list[Outcome] = field(default_factory=list)
    bars: list[Bar | None] = field(default_factory=list)
    """The bar before each reading, and then the bar after the last."""
    regressions: list[Regression] = field(default_factory=list)
    accepted: list[Regression] = field(default_factory=list)

    def open_at(self, position: int) -> Regression | None:
        """Return the earliest regression that is still open at this position."""
        lasting = (r for r in self.regressions if r.closed is None or position < r.closed)
        return next((r for r in lasting if r.confirmed <= position), None)

    def before(self, position: int, bar: Bar | None) -> RowIndices:
        """Return the nearest earlier rows that are at the bar's level, skipping spikes."""
        earlier = range(position - 1, max(position - _LOOK_BACK, -1), -1)
        level = (p for p in earlier if bar and abs(bar.move(self.values[p])) <= bar.odd)
        nearest = list(islice(level, _CONTEXT if bar and bar.sure else 1)) or list(earlier[:1])
        return self.history[sorted(nearest)]

    def reading(self, position: int) -> Reading:
        row, outcome, bar = (
            int(self.history[position]),
            self.outcomes[position],
            self.bars[position],
        )
        earlier = self.open_at(position - 1)
        if earlier and earlier.closed == position:
            earlier = None
        verdict, start, lasts = outcome, position, False
        if outcome is Outcome.REGRESSION:
            own = next(r for r in self.regressions + self.accepted if r.confirmed == position)
            verdict, start = Outcome.ACCEPTED if own in self.accepted else verdict, own.start
            lasts = own.closed is None
        elif earlier and outcome is not Outcome.SUSPECT:
            return self.as_open(row, self.values[position], earlier)
        before, after = self.before(start, bar), self.history[start : position + 1]
        return Reading(
            row, verdict, bar.level if bar else None, before, after, bool(earlier), lasts
        )

    def as_open(self, row: int, value: float, regression: Regression) -> Reading:
        """Return the reading for a row that inherits an open regression."""
        bar, before = regression.bar, self.before(regression.start, regression.bar)
        after = self.history[regression.start : regression.confirmed + 1]
        is_back = regression.is_undone_by(value)
        return Reading(row, Outcome.OPEN, bar.level, before, after, is_open=True, is_back=is_back)


def tolerance(context: Context, index: int) -> Tolerance | None:
    """Return how far a series may move, or None if it has no better direction."""
    if (better := context.better(index)) == "unknown":
        return None
    given, unit = context.rules[index].threshold, context.table.all_series[index].counter.unit
    threshold = DEFAULT_THRESHOLD if given is None else given
    # A time that repeats itself was rounded, and is not exact.
    clocked = unit == "s" or unit.endswith("/s")
    return Tolerance(
        1 if better == "lower" else -1, threshold, threshold if clocked else given or 0
    )


def replay(context: Context, history: RowIndices, allowed: Tolerance) -> Replay:
    """Run the gate over these rows, and separate the regressions that notes accept."""
    watch, result = Watch(allowed), Replay(history, context.table.value[history].tolist())
    for value in result.values:
        result.bars.append(watch.bar)
        result.outcomes.append(watch.see(value))
    result.bars.append(watch.bar)
    for each in watch.regressions:
        span = history[each.start : each.confirmed + 1]
        accepted = context.is_accepted(history[each.start - 1], span)
        (result.accepted if accepted else result.regressions).append(each)
    return result


def readings(context: Context, index: int, wanted: RowIndices) -> Iterator[Reading]:
    """Yield the readings for these rows of a series."""
    table, allowed = context.table, tolerance(context, index)
    if not allowed:
        yield from (
            with_budget(context, Reading(row, Outcome.NO_DIRECTION)) for row in wanted.tolist()
        )
        return
    rows, end = table.valid_rows(index), table.baseline_end[table.run[wanted]].max()
    for main, others in replays(
        context, rows[(rows <= wanted.max()) | (table.run[rows] < end)], allowed
    ):
        positions = np.flatnonzero(np.isin(main.history, wanted)).tolist()
        found = (*map(main.reading, positions), *(each for each in others if each.row in wanted))
        yield from (with_budget(context, each) for each in found)


def replays(
    context: Context, rows: RowIndices, allowed: Tolerance
) -> Iterator[tuple[Replay, Iterator[Reading]]]:
    """Yield the main branch's replay and other branches' readings, for each version of a series."""
    for own in context.table.by_version(rows):
        on_main = context.table.in_history[context.table.run[own]]
        main = replay(context, own[on_main], allowed)
        yield main, _branches(context, main, own[~on_main])


def _branches(context: Context, main: Replay, rows: RowIndices) -> Iterator[Reading]:
    branches: dict[object, list[int]] = {}
    for row in rows.tolist():
        branches.setdefault(context.table.branches.group(context.table.run_of(row)), []).append(row)
    table = context.table
    for own in branches.values():
        yield from judge_beside(
            context,
            main,
            own,
            table.run[main.history].searchsorted(table.baseline_end[table.run[own]]).tolist(),
        )


def judge_beside(
    context: Context, main: Replay, rows: Sequence[int], positions: Sequence[int]
) -> Iterator[Reading]:
    """Yield a branch's readings, each judged by the main branch's history before its position."""
    values = context.table.value[list(rows)].tolist()
    judged = judge_branch(
        values, [main.bars[p] for p in positions], list(map(context.accepts, rows))
    )
    streak: list[int] = []
    for row, value, position, (outcome, bar) in zip(rows, values, positions, judged, strict=True):
        inherited = main.open_at(position - 1)
        inherited = None if inherited and inherited.is_undone_by(value) else inherited
        flagged = outcome in (Outcome.SUSPECT, Outcome.REGRESSION)
        streak = [*streak, row] if flagged else []
        if inherited and not flagged:
            yield main.as_open(row, value, inherited)
        else:
            before, after = main.before(position, bar), np.array(streak or [row])
            yield Reading(row, outcome, bar.level if bar else None, before, after, bool(inherited))


def over_budget(context: Context, rows: RowIndices) -> NDArray[np.bool_]:
    """Return a mask of the rows that break their series' budget."""
    index, values = int(context.table.series[rows[0]]), context.table.value[rows]
    if not (budget := context.rules[index].budget):
        return np.zeros(len(rows), bool)
    return values < budget.value if context.better(index) == "higher" else values > budget.value


def with_budget(context: Context, reading: Reading) -> Reading:
    """Return the reading with its series' budget, if any, applied to the verdict."""
    if not context.rules[context.table.series[reading.row]].budget:
        return reading
    if over_budget(context, np.array([reading.row]))[0]:
        return reading._replace(verdict=Outcome.OVER_BUDGET)
    unjudged = reading.verdict in (Outcome.TOO_LITTLE_HISTORY, Outcome.NO_DIRECTION)
    return reading._replace(verdict=Outcome.SAME) if unjudged else reading


def judgement(context: Context, reading: Reading) -> Judgement:
    """Convert a reading to a public `Judgement`, with its evidence."""
    table, (row, verdict, level, before, after, is_open, *_) = context.table, reading
    index = int(table.series[row])
    why: tuple[Evidence, ...] = ()
    since = None
    if verdict in EXPLAINED and before is not None and after is not None and len(before):
        why, since = evidence(table, before, after), change_id(table.run_of(after[0]))
    budget = context.rules[index].budget
    move = context.move_fields(index, level, float(table.value[row]), why)
    return Judgement(
        **move,
        run=table.run_of(row).id,
        verdict=verdict.value,
        since=since,
        budget=budget.value if budget else None,
        is_open=is_open,
        is_back=reading.is_back,
    )
