"""Where a series stands now, against its baseline."""

from collections.abc import Mapping, Sequence
from math import log, sqrt
from typing import NamedTuple

from benchbook.analysis.context import Context
from benchbook.analysis.steps import SeriesStep
from benchbook.query.table import RowIndices
from benchbook.records import median
from benchbook.results import Step
from benchbook.stats.levels import WINDOW
from benchbook.stats.significance import run_deviation
from benchbook.stats.tracks import LEARNING

Steps = Mapping[int, Sequence[SeriesStep]]
"""Each series' steps, oldest first."""


class Standing(NamedTuple):
    """A series' level, and the baseline that it is set against."""

    baseline: float
    level: float
    since: int
    """The row at which it left the baseline or, if no step says so, its first."""
    step: SeriesStep | None = None
    """The step by which it left the baseline."""
    is_steady: bool = False
    """True if the two differ by no more than the threshold or the noise."""


def standing(context: Context, series: int, steps: Steps) -> Standing | None:
    """Return where a series' newest version stands, or None if it has only one reading.

    The baseline is the level before its first open step, or else before its last lasting one.
    A series with no such step is set against its first readings.
    """
    table = context.table
    if len(rows := table.newest_version(series)) < 2:
        return None
    own = [each for each in steps.get(series, ()) if each.row in rows]
    if first := _departure(own):
        return Standing(first.step.before or 0, own[-1].step.after or 0, first.row, first)
    cut = _cut_of_whole(context, series, rows, steps)
    size = min(len(rows) // 2, WINDOW) if len(rows) > LEARNING else 1
    earlier, later = (rows[:cut][-WINDOW:], rows[cut:]) if cut else (rows[:size], rows[-size:])
    old, new = (table.value[each].tolist() for each in (earlier, later[-WINDOW:]))
    baseline, level = median(old), median(new)
    is_steady = baseline == level
    if len(rows) > LEARNING and not is_steady:
        tolerance = context.tolerance(series)
        noise = run_deviation(table.value[rows] / 2) * 2
        least = (tolerance.threshold if noise else tolerance.exact_threshold) * abs(baseline)
        # A series that jumps between two levels has less noise from run to run than it has range.
        overlaps = min(old) <= level <= max(old) or min(new) <= baseline <= max(new)
        is_steady = overlaps or abs(level - baseline) <= max(least, 4 * noise / sqrt(size))
    return Standing(baseline, level, int(rows[cut]), is_steady=is_steady)


def _departure(steps: Sequence[SeriesStep]) -> SeriesStep | None:
    """Return the first open step, or else the last that neither was undone nor undid another."""
    if first := next((each for each in steps if each.step.status == "open"), None):
        return first
    if not steps or (last := steps[-1]).step.status == "reverted":
        return None
    return None if any(only_undoes(last.step, each.step) for each in steps) else last


def only_undoes(step: Step, earlier: Step) -> bool:
    """True if a step reverts an earlier one, and does not gain far more than that lost."""
    is_revert = earlier.reverted_by == step.change
    return is_revert and log(step.magnitude) < 1.5 * log(earlier.magnitude)


def _cut_of_whole(context: Context, series: int, rows: RowIndices, steps: Steps) -> int:
    """Return how many of a scope's rows precede its benchmark's step, since it lists none there."""
    table, own = context.table, context.table.all_series[series]
    for index in table.siblings[own.benchmark, own.machine] if own.scope else ():
        if table.all_series[index].scope:
            break
        if step := _departure(steps.get(index, ())):
            return int(table.run[rows].searchsorted(table.run[step.row])) % len(rows)
    return 0
