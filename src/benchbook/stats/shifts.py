"""Finds a series' steps and creeps, from the detector's cuts and the gate's regressions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import exp

import numpy as np

from benchbook.records import median
from benchbook.stats.creep import find_creep
from benchbook.stats.detector import detect_changes
from benchbook.stats.fates import settle
from benchbook.stats.levels import (
    LONGEST_BURST,
    WINDOW,
    Figures,
    Readings,
    Regression,
    Shift,
    is_new,
)
from benchbook.stats.tracks import quick_median

LUCKY = 0.03
"""A common move of less than this is not worth mentioning beside a series' own."""
_SLACK, _LIKELIER = 6, 3.0
"""A step may begin up to so many readings away, unless the log-likelihood is this much lower."""
_NEAR = 3
"""The gate and the detector may place one step this many readings apart."""
_BURSTS = 3
"""This many similar excursions, each of at most `LONGEST_BURST` readings, are noise."""


def find_shifts(batch: Sequence[Readings]) -> list[list[Shift]]:
    """Return each series' shifts, in order."""
    readers = list(map(_Reader, batch))
    cuts = iter(detect_changes(part for each in readers for part in each.figures.parts))
    return [each.read(*(next(cuts) for _ in each.figures.parts)) for each in readers]


class _Reader:
    """Finds the shifts of one series."""

    def __init__(self, series: Readings) -> None:
        self._series, self.figures = series, Figures(series)
        self._size, self._is_exact = self.figures.size, self.figures.is_exact
        self._measured, self._own = self.figures.measured, self.figures.own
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
        settle(self.figures, self._shifts)
        for each in self._shifts:
            self._find_values(each)
            each.could_be = self._plausible_starts(each)
        return [each for each in self._shifts if each.is_fresh or self._is_visible(each)]

    def _insert(self, shift: Shift, replaces: range) -> None:
        others = (each for each in self._shifts if each.end not in replaces)
        self._shifts = sorted([*others, shift], key=lambda each: each.end)

    def _add_common(self, cut: int) -> None:
        """Add a step of whole runs, unless it is only another mix of the same runners."""
        since = max((e.end for e in self._shifts if e.is_common and e.end < cut), default=0)
        if is_new(self._series.shared, since, cut, cut + WINDOW):
            shift = Shift(cut, cut, self._measured, is_common=True)
            self._insert(shift, replaces=range(cut - 1, cut + 2))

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
        for_later = (np.abs(figures - shift.new) - np.abs(figures - shift.old)) / shift.noise
        scores = np.append(0, np.cumsum(for_later))
        near = low + np.flatnonzero(scores > scores[shift.end - low] - _LIKELIER)
        return range(near[0], near[-1] + 1)

    def _is_visible(self, shift: Shift) -> bool:
        """False if a series only seems to move because the others did, and it did not."""
        if shift.figures is self._measured:
            return shift.levels[0] != shift.levels[1]
        old, new = (self._measured[each].mean() for each in (shift.before, shift.after))
        return bool((new - old) / (shift.move or 1) > 0.1)

    def _add_regression(self, regression: Regression, following: int) -> None:
        """Attach a regression to the detector's cut for it, or else add it if it has lasted."""
        start, confirmed, is_common = regression.start, regression.confirmed, regression.is_common
        figures, is_fresh = self._measured if is_common else self._own, confirmed == self._size - 1
        since = max((each.end for each in self._shifts if each.end < start - _NEAR), default=0)
        halfway = (
            quick_median(figures[max(since, start - WINDOW) : start]) + figures[confirmed]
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
        old = quick_median(figures[max(since, start - self.figures.window) : start])
        levels = (quick_median(figures[start : min(end, start + n)]) for n in (WINDOW, self._size))
        lasts = min(levels) > (old + figures[confirmed]) / 2 > old
        if is_fresh or (lasts and not self._is_exact and is_new(figures, since, start, end)):
            shift = Shift(start, start, figures, regression, is_fresh, is_common=is_common)
            self._insert(shift, replaces=range(start, start + 1))

    def _find_creeps(self) -> None:
        """Replace the cuts within a gradual move by one shift over its whole range."""
        figures = self._own
        firm = [each for each in self._shifts if each.is_common or self._is_abrupt(each)]
        for low, high in pairwise([0, *(each.end for each in firm), self._size]):
            inside = [each for each in self._shifts if low < each.end < high]
            cuts, least = [each.end - low for each in inside], self.figures.least(figures[low])
            if found := find_creep(figures[low:high], cuts, least):
                start, end = low + found[0], low + found[1]
                parts = [each for each in inside if start - _NEAR <= each.end <= end + _NEAR]
                creep = Shift(start, end, figures, is_fresh=any(each.is_fresh for each in parts))
                self._shifts = [*(each for each in self._shifts if each not in parts), creep]
        self._shifts.sort(key=lambda each: each.end)

    def _is_abrupt(self, shift: Shift) -> bool:
        """True if most of the move across a cut is at the cut, or the jump there stands out."""
        before = shift.figures[max(shift.end - 3 * WINDOW, 0) : shift.end]
        after = shift.figures[shift.end : shift.end + 3 * WINDOW]
        near = quick_median(after[:_NEAR]) - quick_median(before[-_NEAR:])
        far = quick_median(after) - quick_median(before)
        usual = quick_median(np.abs(np.diff(np.append(before[-WINDOW:], after[:WINDOW]))))
        return bool(abs(near) > max(0.7 * abs(far), 4 * usual) or abs(near) > 6 * usual)

    def _measure(self) -> None:
        """Find each shift's levels, from the nearest readings that no other shift parts from it."""
        shifts, window = self._shifts, self.figures.window
        lows = [0, *(each.end for each in shifts)]
        highs = [*(each.start for each in shifts[1:]), self._size]
        for each, low, high in zip(shifts, lows, highs, strict=False):
            each.before = slice(min(max(low, each.start - window), each.start - 1), each.start)
            each.after = slice(each.end, max(min(high, each.end + window), each.end + 1))
            if each.is_fresh and each.regression:
                each.after = slice(self._size - 1, self._size)
            each.old, each.new = (quick_median(each.figures[e]) for e in (each.before, each.after))

    def _add_return(self) -> None:
        """Add a shift where the newest readings undo a regression, too lately for the detector."""
        last = self._shifts[-1]
        for each in (each for each in self._shifts if each.move > 0 and not last.is_fresh):
            figures, bar = each.figures, each.old + self.figures.margin(each)
            is_undone = last is not each and quick_median(figures[last.after]) <= bar
            if is_undone or figures[-1] > bar:
                continue
            count = int(np.argmax(np.append(figures[: last.end : -1] > bar, True)))
            # How many readings it takes depends on how far the series has strayed by itself.
            calm = (figures[max(last.start - 60, 0) : last.start], figures[last.end : -_NEAR][-60:])
            moves = np.abs(np.concatenate([[0], *map(np.diff, calm)]))
            moves = moves[moves <= np.sort(moves)[-min(len(self._shifts), len(moves))]]
            is_clear = each.move > 4 * quick_median(moves)
            needed = 1 if each.move > 4 * moves.max() else 2 if is_clear else WINDOW // 2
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
            is_short = (back.end if back else self._size) - away.start <= LONGEST_BURST
            if away is taken or not (is_short and away.move):
                continue
            if not back or abs(away.level(back.after) - away.old) < abs(away.move) / 2:
                yield away, (taken := back)
