"""Finds a creep: a move that is spread over many readings, so that no one of them is to blame."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchbook.stats.segments import Floats, distinct
from benchbook.stats.tracks import quick_median

_SHORTEST = 8
_EDGE = 5
_GRID = 64
_CLEAR = 4
"""A creep moves by this many deviations of the noise."""
_OVER_STEPS = 12
"""How much better than steps it must fit, in variances of the noise."""
_STEP_COST = 8
"""What each step after the first must earn, likewise."""


def find_creep(figures: Floats, cuts: Sequence[int], least: float) -> tuple[int, int] | None:
    """Return the first reading off the old level and the first at the new, if the figures creep.

    That is so if a level, a slope and a level fit them clearly better than steps at `cuts` or any
    one step would, and the slope adds up to more than `least`.
    """
    size = len(figures)
    if size < _SHORTEST + _EDGE:
        return None
    moves = np.diff(figures)
    noise = max(quick_median(np.abs(moves - quick_median(moves))) * 1.05, least / 100)
    rise = quick_median(figures[-_EDGE:]) - quick_median(figures[:_EDGE])
    if abs(rise) <= 0.6 * max(least, _CLEAR * noise):
        return None
    # Spikes are clipped to the readings around them.
    around = np.median(sliding_window_view(np.pad(figures, 2, "reflect"), 5), axis=1)
    reach = 2.5 * noise + abs(quick_median(moves)) * 2
    clipped = np.clip(figures, around - reach, around + reach)
    clipped -= clipped.mean()
    start, end, height, explained = _best_slope(clipped)
    variance = max(float(clipped @ clipped - explained) / (size - 4), noise**2 / 4)
    by_steps = max(
        _one_step(clipped), _steps(clipped, cuts) - _STEP_COST * variance * (len(cuts) - 1)
    )
    is_clear = abs(height) > max(least, _CLEAR * np.sqrt(variance))
    if end - start >= _SHORTEST and is_clear and explained - by_steps > _OVER_STEPS * variance:
        return start + 1, end
    return None


def _best_slope(centred: Floats) -> tuple[int, int, float, float]:
    """Fit a level, a slope and a level. Return its two corners, height and sum of squares."""
    size = len(centred)
    grid = distinct(np.linspace(0, size - 1, _GRID).round().astype(np.int64))
    a, b = (grid[each] for each in np.triu_indices(len(grid), 1))
    length, beyond = b - a, size - 1 - b
    sums, moments = np.cumsum(centred), np.cumsum(centred * np.arange(size))
    # The shape is 0 up to a, rises evenly to 1 at b, and stays there.
    product = (moments[b] - moments[a] - a * (sums[b] - sums[a])) / length - sums[b]
    total = (length + 1) / 2 + beyond
    spread = (length + 1) * (2 * length + 1) / (6 * length) + beyond - total**2 / size
    best = int(np.argmax(explained := product**2 / spread))
    return int(a[best]), int(b[best]), float(product[best] / spread[best]), float(explained[best])


def _one_step(centred: Floats) -> float:
    """Return the sum of squares that the best single step explains."""
    size, count = len(centred), np.arange(1, len(centred))
    return float((np.cumsum(centred)[:-1] ** 2 * size / (count * (size - count))).max())


def _steps(centred: Floats, cuts: Sequence[int]) -> float:
    """Return the sum of squares that steps at these cuts explain."""
    return (
        sum(centred[a:b].sum() ** 2 / (b - a) for a, b in pairwise([0, *cuts, len(centred)]))
        if cuts
        else -np.inf
    )
