"""A series' usual range, and its noise from run to run."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from benchbook.analysis.context import Context
from benchbook.analysis.steps import SeriesStep
from benchbook.records import median
from benchbook.stats.significance import run_deviation
from benchbook.stats.tracks import LEARNING, NOISE_READINGS


class Usual(NamedTuple):
    """What a series usually reads now."""

    level: float
    """The median."""
    low: float
    """With `high`, the range that leaves out the lowest and the highest tenth of the readings."""
    high: float
    readings: int
    """How many readings the level and the range come from."""
    noise: float | None
    """The standard deviation from run to run, as a fraction of the value.

    It is None if the history is too short to tell, or the level is zero.
    """


def usual(context: Context, series: int, steps: Iterable[SeriesStep] = ()) -> Usual | None:
    """Describe the newest readings of a series' newest version, or return None if it has none.

    Given the series' steps, the level and the range are those since the last step.
    The noise needs no steps, since it comes from the differences between neighbours.
    """
    table = context.table
    if not len(rows := table.newest_version(series)[-NOISE_READINGS:]):
        return None
    values, listed = table.value[rows], rows.tolist()
    start = max((listed.index(each.row) for each in steps if each.row in listed), default=0)
    figures: list[float] = values.tolist()
    ranked = sorted(figures[start:])
    level, tenth, noise = median(ranked), len(ranked) // 10, None
    if len(values) >= LEARNING and min(figures) > 0:
        noise = run_deviation(np.log(values))
    elif len(values) >= LEARNING and level:
        with np.errstate(all="ignore"):
            noise = run_deviation(values / abs(level))
    return Usual(level, ranked[tenth], ranked[-1 - tenth], len(ranked), noise)
