"""A series as figures, and a shift between two of its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log1p
from typing import NamedTuple

import numpy as np

from benchbook.stats.detector import is_exact
from benchbook.stats.segments import Floats
from benchbook.stats.tracks import quick_median

WINDOW = 10
"""A level is the median of this many readings beside a shift."""
_NOISY, _NOISY_WINDOW = 0.02, 30
"""A series that usually moves by more than this from run to run needs more readings."""
_SHARED = 0.7
"""Runs differ in speed if dividing that out leaves less of the noise: half of its variance."""
_SEEN_BEFORE = 0.2
"""A level is not new if this share of the earlier readings was already there."""
_MOST_LEFT = 0.1
"""However large a step is, it is not reverted while this much of it is left beyond the noise."""
LONGEST_BURST = 30
"""The most readings that an excursion from a level can last."""


class Regression(NamedTuple):
    """Readings from `start` that failed the gate at `confirmed`."""

    start: int
    confirmed: int
    level: float
    value: float
    is_common: bool
    luck: float


@dataclass(slots=True, eq=False)
class Shift:
    """A move to a new level. Positions are indices into the series."""

    start: int
    """The first reading that has left the old level."""
    end: int
    """The first reading at the new level. It is `start`, unless the shift is a creep."""
    figures: Floats
    """The figures that show it: as measured, or else beside the run's other series."""
    regression: Regression | None = None
    is_fresh: bool = False
    """True if the newest reading fails the gate for it."""
    before: slice = field(default_factory=lambda: slice(0))
    after: slice = field(default_factory=lambda: slice(0))
    old: float = 0
    new: float = 0
    is_reverted: bool = False
    reverted_at: int | None = None
    """The reading where a later shift undid it. None if it faded away."""
    matters: bool = False
    """True if it is for the worse, beyond the threshold, and no mere return from a short gain."""
    excuse: str = ""
    """Why it does not matter, if it is for the worse."""
    is_common: bool = False
    """True if whole runs took it together."""
    is_pooled: bool = False
    """True if its figures are those of a mixed pool of runners."""
    levels: tuple[float, float] = (0, 0)
    """The values before and after."""
    beside: float | None = None
    """The ratio beside the run's other series, where runs differ in speed."""
    could_be: range = range(0)
    """The readings where it might as well begin, as far as the noise can tell."""
    is_back: bool = False
    """True if the newest reading has recovered, but that needs confirming."""

    @property
    def move(self) -> float:
        return self.new - self.old

    @property
    def noise(self) -> float:
        """The mean distance of the readings around it from their levels."""
        errors = np.append(
            self.figures[self.before] - self.old, self.figures[self.after] - self.new
        )
        return max(float(np.minimum(np.abs(errors), abs(self.move)).mean()), abs(self.move) / 1e6)

    def level(self, readings: slice) -> float:
        """Return the level of some readings, in the figures that show this shift."""
        figures = self.figures[readings]
        return sum(extremes(figures)) / 2 if self.is_pooled else quick_median(figures)


class Readings(NamedTuple):
    """One series, oldest first."""

    values: Floats
    shared: Floats
    """The part of each figure that moves of the whole run account for."""
    sign: int
    """1 if a rise is worse, and -1 if a fall is."""
    threshold: float
    exact_threshold: float
    regressions: Sequence[Regression]


class Figures:
    """A series as figures: logarithms if all are positive, turned so that up is worse."""

    def __init__(self, series: Readings) -> None:
        values = series.values
        self.size, self.is_exact = len(values), is_exact(values)
        self._threshold = series.exact_threshold if self.is_exact else series.threshold
        self._is_log = bool(values.min() > 0)
        figures = np.log(values) if self._is_log else values / (np.abs(values).max() or 1)
        self.measured = self.own = series.sign * figures
        self.parts = [values]
        """What the detector should search: the values, or their own and their shared part."""
        if self._is_log and not self.is_exact and series.shared.any():
            own = self.measured - series.shared
            if _unrest(own) < _SHARED * _unrest(self.measured):
                self.own, self.parts = own, [np.exp(own - own.max()), np.exp(series.shared)]

    @cached_property
    def window(self) -> int:
        if self.is_exact:
            return 1
        return _NOISY_WINDOW if quick_median(np.abs(np.diff(self.own))) > _NOISY else WINDOW

    def least(self, level: float) -> float:
        """Return the threshold as a move from this level."""
        return log1p(self._threshold) if self._is_log else self._threshold * abs(level)

    def margin(self, shift: Shift) -> float:
        """Return how near to its old level a series must come to have undone a shift."""
        size, earlier = abs(shift.move), shift.figures[shift.before]
        noise = quick_median(np.abs(earlier - shift.old)) * 1.5
        return min(size / 2, max(self.least(shift.old), min(size / 4, _MOST_LEFT), noise))


def _unrest(figures: Floats) -> float:
    """Return the sum of the zigzags from run to run, without slopes or the largest few."""
    return float(np.sort(np.abs(np.diff(figures, 2)))[: -2 - len(figures) // 20].sum())


def extremes(figures: Floats) -> tuple[float, float]:
    """Return the figures of a pool's fastest and slowest runners, whatever their mix."""
    ranked, outliers = np.sort(figures), len(figures) // 15
    return float(ranked[outliers]), float(ranked[-1 - outliers])


def is_new(figures: Floats, since: int, start: int, end: int, rare: float = _SEEN_BEFORE) -> bool:
    """True if the readings before `start` were rarely as bad as the level from there to `end`."""
    earlier, new = figures[max(since, start - 60) : start], quick_median(figures[start:end])
    return bool((earlier >= new - abs(new - quick_median(earlier)) / 4).mean() < rare)
