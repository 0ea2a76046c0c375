"""Reads one series' history as a person would: its steps and creeps, and what became of each.

The detector's cuts and the gate's regressions are the candidates. Values are compared as figures:
logarithms if all are positive, turned so that up is worse.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import exp, log1p, sqrt
from typing import NamedTuple

import numpy as np

from benchbook.records import median
from benchbook.stats.creep import find_creep
from benchbook.stats.detector import detect_changes, is_exact
from benchbook.stats.segments import Floats
from benchbook.stats.tracks import quick_median

LUCKY = 0.03
"""A common move of less than this is not worth mentioning beside a series' own."""
_WINDOW = 10
"""A level is the median of this many readings beside a shift."""
_NOISY, _NOISY_WINDOW = 0.02, 30
"""A series that usually moves by more than this from run to run needs more readings."""
_SHARED = 0.7
"""Runs differ in speed if dividing that out leaves less of the noise: half of its variance."""
_SEEN_BEFORE = 0.2
"""A level is not new if this share of the earlier readings was already there."""
_SHORT_GAIN = 15
_SLACK, _LIKELIER = 6, 3.0
"""A step may begin up to so many readings away, unless the log-likelihood is this much lower."""
_NEAR = 3
"""The gate and the detector may place one step this many readings apart."""
_BURSTS = 3
"""This many similar excursions, each of at most `_LONGEST_BURST` readings, are noise."""
_LONGEST_BURST = 30
_MOST_LEFT = 0.1
"""However large a step is, it is not reverted while this much of it is left beyond the noise."""


class Regression(NamedTuple):
    """Readings from `start` that failed the gate at `confirmed`."""

    start: int
    confirmed: int
    level: float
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
    is_common: bool = False
    """True if whole runs took it together."""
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


def find_shifts(batch: Sequence[Readings]) -> list[list[Shift]]:
    """Return each series' shifts, in order."""
    readers = list(map(_Reader, batch))
    cuts = iter(detect_changes(part for each in readers for part in each.parts))
    return [each.read(*(next(cuts) for _ in each.parts)) for each in readers]


def _unrest(figures: Floats) -> float:
    """Return the sum of the moves from run to run, without the few largest, which may be steps."""
    return float(np.sort(np.abs(np.diff(figures)))[: -1 - len(figures) // 20].sum())


class _Reader:
    """Finds the shifts of one series."""

    def __init__(self, series: Readings) -> None:
        self._series, values = series, series.values
        self._size, self._is_exact = len(values), is_exact(values)
        self._threshold = series.exact_threshold if self._is_exact else series.threshold
        self._is_log = bool(values.min() > 0)
        figures = np.log(values) if self._is_log else values / (np.abs(values).max() or 1)
        self._measured = self._own = series.sign * figures
        self.parts = [values]
        """What the detector should search: the values, or their own and their shared part."""
        if self._is_log and not self._is_exact and series.shared.any():
            own = self._measured - series.shared
            if _unrest(own) < _SHARED * _unrest(self._measured):
                self._own, self.parts = own, [np.exp(own - own.max()), np.exp(series.shared)]
        self._shifts: list[Shift] = []

    def read(self, cuts: Sequence[int], common_cuts: Sequence[int] = ()) -> list[Shift]:
        """Return the shifts, given the detector's cuts in each of `parts`."""
        self._shifts = [Shift(cut, cut, self._own) for cut in cuts]
        for cut in common_cuts:
            self._add_common(cut)
        # A retry fails again for the same readings.
        distinct = {each.start: each for each in self._series.regressions if each.start > 0}
        for start, following in pairwise([*sorted(distinct), self._size]):
            self._add_regression(distinct[start], following)
        if not self._is_exact:
            self._find_creeps()
        if not self._shifts:
            return []
        self._measure()
        if not self._is_exact:
            self._add_return()
            self._drop_bursts()
        self._settle()
        for each in self._shifts:
            self._find_values(each)
            each.could_be = self._plausible_starts(each)
        return [each for each in self._shifts if each.is_fresh or self._is_visible(each)]

    @cached_property
    def _window(self) -> int:
        if self._is_exact:
            return 1
        return _NOISY_WINDOW if quick_median(np.abs(np.diff(self._own))) > _NOISY else _WINDOW

    def _insert(self, shift: Shift, replaces: range) -> None:
        others = (each for each in self._shifts if each.end not in replaces)
        self._shifts = sorted([*others, shift], key=lambda each: each.end)

    def _add_common(self, cut: int) -> None:
        """Add a step of whole runs, unless it is only another mix of the same runners."""
        since = max((e.end for e in self._shifts if e.is_common and e.end < cut), default=0)
        if self._is_new(self._series.shared, since, cut, cut + _WINDOW):
            shift = Shift(cut, cut, self._measured, is_common=True)
            self._insert(shift, replaces=range(cut - 1, cut + 2))

    def _is_new(self, figures: Floats, since: int, start: int, end: int) -> bool:
        """True if the level from `start` to `end` was rare in the readings before it."""
        earlier, new = figures[max(since, start - 60) : start], quick_median(figures[start:end])
        move = new - quick_median(earlier)
        is_there = (earlier - new) * np.sign(move) >= -abs(move) / 4
        return bool(is_there.mean() < _SEEN_BEFORE)

    def _find_values(self, shift: Shift) -> None:
        """Express a shift's levels as values. Only a fresh regression keeps its runner's speed."""
        values, sign, regression = self._series.values, self._series.sign, shift.regression
        if shift.is_fresh and regression:
            shift.levels = old, new = regression.level, float(values[-1])
            if min(old, new) > 0 and abs(regression.luck - 1) > LUCKY and not shift.is_common:
                shift.beside = new / old / regression.luck**sign
        elif shift.figures is self._measured:
            shift.levels = (
                median(values[shift.before].tolist()),
                median(values[shift.after].tolist()),
            )
        else:
            usual = quick_median(self._series.shared[shift.before.start : shift.after.stop])
            shift.levels = exp(sign * (shift.old + usual)), exp(sign * (shift.new + usual))
            shift.beside = shift.levels[1] / shift.levels[0]

    def _plausible_starts(self, shift: Shift) -> range:
        """Return the starts whose likelihood is near enough to that of the shift's own."""
        if self._is_exact or shift.is_fresh or shift.start < shift.end or not shift.move:
            return range(shift.end, shift.end + 1)
        low, high = (
            max(shift.before.start + 1, shift.end - _SLACK),
            min(shift.after.stop - 1, shift.end + _SLACK),
        )
        figures = shift.figures[low:high]
        # Laplace noise forgives a spike. Each term favours a start after that reading.
        for_later = (np.abs(figures - shift.new) - np.abs(figures - shift.old)) / self._noise(shift)
        scores = np.append(0, np.cumsum(for_later))
        near = low + np.flatnonzero(scores > scores[shift.end - low] - _LIKELIER)
        return range(near[0], near[-1] + 1)

    def _noise(self, shift: Shift) -> float:
        """Return the mean distance of the readings around a shift from their levels."""
        figures = shift.figures
        errors = np.abs(
            np.append(figures[shift.before] - shift.old, figures[shift.after] - shift.new)
        )
        return max(float(np.minimum(errors, abs(shift.move)).mean()), abs(shift.move) / 1e6)

    def _is_visible(self, shift: Shift) -> bool:
        """False if a series only seems to move because the others did, and it did not."""
        if shift.figures is self._measured:
            return shift.levels[0] != shift.levels[1]
        old, new = (self._measured[each].mean() for each in (shift.before, shift.after))
        return bool((new - old) / (shift.move or 1) > 0.1)

    def _least(self, level: float) -> float:
        """Return the threshold as a move from this level."""
        return log1p(self._threshold) if self._is_log else self._threshold * abs(level)

    def _add_regression(self, regression: Regression, following: int) -> None:
        """Attach a regression to the detector's cut for it, or else add it if it has lasted."""
        start, confirmed, is_common = regression.start, regression.confirmed, regression.is_common
        figures, is_fresh = self._measured if is_common else self._own, confirmed == self._size - 1
        since = max((each.end for each in self._shifts if each.end < start - _NEAR), default=0)
        halfway = (
            quick_median(figures[max(since, start - _WINDOW) : start]) + figures[confirmed]
        ) / 2
        for each in reversed(self._shifts):
            is_near = start - _NEAR * (not self._is_exact) <= each.end <= confirmed
            rest = figures[each.end : max(start, each.end + 1)]
            if is_near and (each.end >= start or not each.regression) and rest.min() > halfway:
                each.regression, each.is_fresh = regression, is_fresh
                each.is_common |= is_common
                return
        since = max((each.end for each in self._shifts if each.end < start), default=0)
        end = min([following, *(each.end for each in self._shifts if each.end > start)])
        old = quick_median(figures[max(since, start - self._window) : start])
        levels = (quick_median(figures[start : min(end, start + n)]) for n in (_WINDOW, self._size))
        lasts = min(levels) > (old + figures[confirmed]) / 2 > old
        if is_fresh or (lasts and not self._is_exact and self._is_new(figures, since, start, end)):
            shift = Shift(start, start, figures, regression, is_fresh, is_common=is_common)
            self._insert(shift, replaces=range(start, start + 1))

    def _find_creeps(self) -> None:
        """Replace the cuts within a gradual move by one shift over its whole range."""
        figures = self._own
        firm = [each for each in self._shifts if each.is_common or self._is_abrupt(each)]
        for low, high in pairwise([0, *(each.end for each in firm), self._size]):
            inside = [each for each in self._shifts if low < each.end < high]
            cuts, least = [each.end - low for each in inside], self._least(figures[low])
            if found := find_creep(figures[low:high], cuts, least):
                start, end = low + found[0], low + found[1]
                parts = [each for each in inside if start - _NEAR <= each.end <= end + _NEAR]
                creep = Shift(start, end, figures, is_fresh=any(each.is_fresh for each in parts))
                self._shifts = [*(each for each in self._shifts if each not in parts), creep]
        self._shifts.sort(key=lambda each: each.end)

    def _is_abrupt(self, shift: Shift) -> bool:
        """True if most of the move across a cut is at the cut, or the jump there stands out."""
        before = shift.figures[max(shift.end - 3 * _WINDOW, 0) : shift.end]
        after = shift.figures[shift.end : shift.end + 3 * _WINDOW]
        near = quick_median(after[:_NEAR]) - quick_median(before[-_NEAR:])
        far = quick_median(after) - quick_median(before)
        usual = quick_median(np.abs(np.diff(np.append(before[-_WINDOW:], after[:_WINDOW]))))
        return bool(abs(near) > max(0.7 * abs(far), 4 * usual) or abs(near) > 6 * usual)

    def _measure(self) -> None:
        """Find each shift's levels, from the nearest readings that no other shift parts from it."""
        shifts, window = self._shifts, self._window
        lows = [0, *(each.end for each in shifts)]
        highs = [*(each.start for each in shifts[1:]), self._size]
        for each, low, high in zip(shifts, lows, highs, strict=False):
            each.before = slice(min(max(low, each.start - window), each.start - 1), each.start)
            each.after = slice(each.end, max(min(high, each.end + window), each.end + 1))
            if each.is_fresh and each.regression:
                each.after = slice(self._size - 1, self._size)
            each.old, each.new = (quick_median(each.figures[e]) for e in (each.before, each.after))

    def _margin(self, shift: Shift) -> float:
        """Return how near to its old level a series must come to have undone a shift."""
        size, earlier = abs(shift.move), shift.figures[shift.before]
        noise = quick_median(np.abs(earlier - shift.old)) * 1.5
        return min(size / 2, max(self._least(shift.old), min(size / 4, _MOST_LEFT), noise))

    def _add_return(self) -> None:
        """Add a shift where the newest readings undo a regression, too lately for the detector."""
        last = self._shifts[-1]
        for each in (each for each in self._shifts if each.move > 0 and not last.is_fresh):
            figures, bar = each.figures, each.old + self._margin(each)
            is_undone = last is not each and quick_median(figures[last.after]) <= bar
            if is_undone or figures[-1] > bar:
                continue
            count = int(np.argmax(np.append(figures[: last.end : -1] > bar, True)))
            # How many readings it takes depends on how far the series has strayed by itself.
            calm = (figures[max(last.start - 60, 0) : last.start], figures[last.end : -_NEAR][-60:])
            moves = np.abs(np.concatenate([[0], *map(np.diff, calm)]))
            moves = moves[moves <= np.sort(moves)[-min(len(self._shifts), len(moves))]]
            is_clear = each.move > 4 * quick_median(moves)
            needed = 1 if each.move > 4 * moves.max() else 2 if is_clear else _WINDOW // 2
            if count >= needed:
                self._shifts.append(Shift(self._size - count, self._size - count, figures))
                self._measure()
                return
            each.is_back = True

    def _drop_bursts(self) -> None:
        """Drop the excursions that keep recurring at about one size. They are the noise."""
        bursts = list(self._bursts())
        noise: list[Shift | None] = []
        for away, back in bursts:
            alike = [(a, b) for a, b in bursts if 0.5 < a.move / away.move < 2]
            longest = max((b.end - a.end for a, b in alike if b), default=0)
            if len(alike) >= _BURSTS and (back or self._size - away.end <= 2 * longest):
                noise += away, back
        if noise:
            self._shifts = [each for each in self._shifts if each not in noise or each.is_fresh]
            self._measure()

    def _bursts(self) -> Iterator[tuple[Shift, Shift | None]]:
        """Yield each short excursion with the shift that ends it, or None if it is still on."""
        taken = None
        for away, back in zip(self._shifts, [*self._shifts[1:], None], strict=True):
            is_short = (back.end if back else self._size) - away.start <= _LONGEST_BURST
            if away is taken or not (is_short and away.move):
                continue
            if not back or abs(self._level(away, back.after) - away.old) < abs(away.move) / 2:
                yield away, (taken := back)

    def _level(self, shift: Shift, readings: slice) -> float:
        """Return the level of some readings, in the figures that show this shift."""
        return quick_median(shift.figures[readings])

    def _settle(self) -> None:
        """Decide which shifts were reverted, and which matter."""
        shifts = self._shifts
        for position, each in enumerate(shifts):
            each.matters = each.is_fresh or (
                each.move - self._doubt(each) > self._least(each.old)
                and not self._ends_short_gain(position)
                and not self._is_another_mix(position)
            )
            if not each.is_fresh:
                self._find_revert(each, shifts[position + 1 :])

    def _is_another_mix(self, position: int) -> bool:
        """True if a step only leads to a level that the series has often visited, and may leave."""
        shift, since = self._shifts[position], self._shifts[position - 1].end if position else 0
        after = shift.figures[shift.end :][: _LONGEST_BURST + 1]
        stays = len(after) > _LONGEST_BURST and after.min() > (shift.old + shift.new) / 2
        is_step = shift.start == shift.end
        return is_step and not (
            stays or self._is_new(shift.figures, since, shift.end, shift.after.stop)
        )

    def _doubt(self, shift: Shift) -> float:
        """Return about one standard error of a shift's size."""
        weights = sum(1 / (each.stop - each.start) for each in (shift.before, shift.after))
        return 0 if self._is_exact else 1.5 * self._noise(shift) * sqrt(weights)

    def _find_revert(self, shift: Shift, later: Sequence[Shift]) -> None:
        margin = self._margin(shift)

        def is_undone(level: float) -> bool:
            # Something far worse than before does not revert a gain.
            return (
                level - shift.old <= margin if shift.move > 0 else abs(level - shift.old) <= margin
            )

        for each in later:
            is_own = each.figures is shift.figures
            if shift.move > 0 and is_undone(
                each.old if is_own else self._level(shift, each.before)
            ):
                shift.is_reverted = True
                return
            is_opposite = each.move * shift.move < 0
            if is_opposite and is_undone(each.new if is_own else self._level(shift, each.after)):
                shift.is_reverted, shift.reverted_at = True, each.end
                return
        since = self._shifts[-1].end
        if shift.move > 0 and self._size - since > _WINDOW:
            latest = slice(max(since, self._size - 2 * _WINDOW), self._size)
            shift.is_reverted = is_undone(self._level(shift, latest))

    def _ends_short_gain(self, position: int) -> bool:
        """True if a shift only returns to the level before a short gain that was no fix."""
        if not position:
            return False
        gain, shift = self._shifts[position - 1 : position + 1]
        is_fix = any(
            each.matters and each.reverted_at == gain.end and gain.move > -2 * each.move
            for each in self._shifts[:position]
        )
        is_short = (
            gain.move < 0 and shift.start - gain.end < max(_SHORT_GAIN, self._window) and not is_fix
        )
        return is_short and self._level(gain, shift.after) - gain.old <= self._margin(gain)
