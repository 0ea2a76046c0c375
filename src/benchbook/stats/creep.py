"""Finds a creep: a move that is spread over many readings, so that no one of them is to blame."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from benchbook.stats.segments import Floats, Ints, distinct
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
    around = _medians_of_five(figures)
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


def _medians_of_five(figures: Floats) -> Floats:
    """Return the median of each figure and its four neighbours. The ends are mirrored."""
    padded = np.concatenate([figures[2:0:-1], figures, figures[-2:-4:-1]])
    lows, highs = np.minimum(padded[:-1], padded[1:]), np.maximum(padded[:-1], padded[1:])
    # Neither the least nor the greatest of the four neighbours can be the median.
    a, b = np.maximum(lows[:-3], lows[3:]), np.minimum(highs[:-3], highs[3:])
    medians: Floats = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), figures))
    return medians


def _best_slope(centred: Floats) -> tuple[int, int, float, float]:
    """Fit a level, a slope and a level. Return its two corners, height and sum of squares."""
    size = len(centred)
    a, b, spread = _slopes(size)
    sums, moments = np.cumsum(centred), np.cumsum(centred * np.arange(size))
    # The shape is 0 up to a, rises evenly to 1 at b, and stays there.
    product = (moments[b] - moments[a] - a * (sums[b] - sums[a])) / (b - a) - sums[b]
    best = int(np.argmax(explained := product**2 / spread))
    return int(a[best]), int(b[best]), float(product[best] / spread[best]), float(explained[best])


@lru_cache(maxsize=64)
def _slopes(size: int) -> tuple[Ints, Ints, Floats]:
    """Return the two corners of each slope that is tried, and its shape's sum of squares."""
    grid = distinct(np.linspace(0, size - 1, _GRID).round().astype(np.int64))
    a, b = (grid[each] for each in (grid[:, None] < grid).nonzero())
    length, beyond = b - a, size - 1 - b
    total = (length + 1) / 2 + beyond
    return a, b, (length + 1) * (2 * length + 1) / (6 * length) + beyond - total**2 / size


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
