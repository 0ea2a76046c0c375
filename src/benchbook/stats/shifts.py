"""Finds a series' steps and creeps, from the detector's cuts and the gate's regressions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import exp, inf

import numpy as np
from msgspec import Struct

from benchbook.records import median
from benchbook.stats.creep import find_creep
from benchbook.stats.detector import MIN_LEVEL_POINTS, detect_changes
from benchbook.stats.fates import settle
from benchbook.stats.levels import (
    LONGEST_BURST,
    WINDOW,
    Figures,
    Readings,
    Regression,
    Shift,
    extremes,
    is_new,
)
from benchbook.stats.tracks import quick_median

NEAR_RUNS = 2
"""Readings this near to a step are still about it."""
_LUCKY = 0.03
"""A common move of less than this is not worth mentioning beside a series' own."""
_SLACK, _LIKELIER = 6, 3.0
"""A step may begin up to so many readings away, unless the log-likelihood is this much lower."""
_POOL_WINDOW = 60
_ABRUPT = (12, 4)
_NEAR = 3
"""The gate and the detector may place one step this many readings apart."""
_BURSTS = 3
"""This many similar excursions, each of at most `LONGEST_BURST` readings, are noise."""


class FoundShift(Struct, array_like=True, frozen=True):
    """What is kept of a `Shift`, whose fields these are. Each pair of indices is a range."""

    start: int
    end: int
    before: tuple[int, int]
    after: tuple[int, int]
    could_be: tuple[int, int]
    accepted_in: tuple[int, int]
    """The readings at which a note accepts it."""
    flagged: tuple[int, int]
    """The readings whose verdicts are about it."""
    levels: tuple[float, float]
    beside: float | None
    is_fresh: bool
    is_common: bool
    is_back: bool
    is_reverted: bool
    reverted_at: int | None
    matters: bool
    excuse: str


def find_shifts(batch: Sequence[Readings]) -> list[list[FoundShift]]:
    """Return each series' shifts, in order."""
    readers = [_Reader(each) if _may_shift(each) else None for each in batch]
    cuts = iter(detect_changes(part for each in readers if each for part in each.figures.parts))
    return [e.read(*(next(cuts) for _ in e.figures.parts)) if e else [] for e in readers]


def _may_shift(series: Readings) -> bool:
    """False for a noisy series that is too short to have two levels."""
    if series.regressions or len(series.values) >= 2 * MIN_LEVEL_POINTS:
        return True
    return len(set(series.values.tolist())) < len(series.values)


def beside_others(before: float | None, after: float, luck: float, sign: int) -> float | None:
    """Return a move's ratio without its run's common move, if that makes a visible difference."""
    if not before or abs(luck - 1) <= _LUCKY or after / before <= 0:
        return None
    return float(after / before / luck**sign)


class _Reader:
    """Finds the shifts of one series."""

    def __init__(self, series: Readings) -> None:
        self._series, self.figures = series, Figures(series)
        self._size, self._is_exact = self.figures.size, self.figures.is_exact
        self._measured, self._own = self.figures.measured, self.figures.own
        self._shifts: list[Shift] = []

    def read(self, cuts: Sequence[int], common_cuts: Sequence[int] = ()) -> list[FoundShift]:
        """Return the shifts, given the detector's cuts in each of `parts`."""
        self._shifts = [Shift(cut, cut, self._own) for cut in cuts]
        for cut, following in pairwise([*common_cuts, self._size]):
            self._add_common(cut, following)
        # A retry fails again for the same readings.
        distinct = {each.start: each for each in self._series.regressions if each.start > 0}
        for start, following in pairwise([*sorted(distinct), self._size]):
            self._add_regression(distinct[start], following)
        if not self._is_exact:
            # A jump within a slope can be chance, so at first only the clearest part the series.
            for clearly in _ABRUPT:
                self._find_creeps(clearly)
            self._find_undone_creeps()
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
        return [self._found(e) for e in self._shifts if e.is_fresh or self._is_visible(e)]

    def _found(self, shift: Shift) -> FoundShift:
        last = max(shift.end + NEAR_RUNS, shift.regression.confirmed if shift.regression else 0)
        return FoundShift(
            shift.start,
            shift.end,
            (shift.before.start, shift.before.stop),
            (shift.after.start, shift.after.stop),
            (shift.could_be.start, shift.could_be.stop),
            self._accepting_readings(shift),
            (min(shift.start, shift.could_be[0]), min(last + 1, shift.after.stop)),
            shift.levels,
            shift.beside,
            shift.is_fresh,
            shift.is_common,
            shift.is_back,
            bool(shift.is_reverted),
            shift.reverted_at,
            shift.matters,
            shift.excuse,
        )

    def _accepting_readings(self, shift: Shift) -> tuple[int, int]:
        """Return the readings from a shift's first up to the one that failed the gate."""
        if shift.end > shift.start:
            # A creep's end is uncertain, so any run that is already near the new level will do.
            left = np.abs(shift.new - shift.figures[shift.start : shift.end + 1])
            near = max(abs(shift.move) / 4, self._series.threshold)
            return shift.start + int(np.argmax(left <= near)), shift.after.stop
        first, last = shift.could_be[0], shift.could_be[-1]
        if shift.regression:
            first, last = min(first, shift.regression.start), max(last, shift.regression.confirmed)
        return first, last + 1

    def _insert(self, shift: Shift, replaces: range) -> None:
        others = (each for each in self._shifts if each.end not in replaces)
        self._shifts = sorted([*others, shift], key=lambda each: each.end)

    def _add_common(self, cut: int, following: int) -> None:
        """Add a step of whole runs, unless it is only another mix of the same runners."""
        if self._moves_pool(cut, following):
            shift = Shift(cut, cut, self._measured, is_common=True, is_pooled=True)
            self._insert(shift, replaces=range(cut - 1, cut + 2))

    def _moves_pool(self, start: int, end: int) -> bool:
        """True if the fastest and the slowest runners both move the same way at `start`."""
        since = max((e.end for e in self._shifts if e.is_common and e.end < start), default=0)
        shared, length = self._series.shared, min(max(end - start, 2 * WINDOW), _POOL_WINDOW)
        before, after = shared[max(since, start - _POOL_WINDOW) : start], shared[start:][:length]
        moves = np.subtract(extremes(after), extremes(before))
        return bool(max(moves.min(), -moves.max()) > self.figures.least(0))

    def _find_values(self, shift: Shift) -> None:
        """Express a shift's levels as values. Only a fresh regression keeps its runner's speed."""
        values, sign, regression = self._series.values, self._series.sign, shift.regression
        if shift.is_fresh and regression:
            shift.levels = regression.level, regression.value
            if not shift.is_common:
                shift.beside = beside_others(*shift.levels, regression.luck, sign)
        elif shift.is_pooled:
            shift.levels = exp(sign * shift.old), exp(sign * shift.new)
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
        if shift.is_pooled:
            return range(low, high + 1)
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
        is_pooled = is_common and self._own is not self._measured
        for each in reversed(self._shifts):
            is_near = start - _NEAR * (not self._is_exact) <= each.end <= confirmed
            rest = figures[each.end : max(start, each.end + 1)]
            is_same = (
                is_near and (each.end >= start or not each.regression) and rest.min() > halfway
            )
            # In a mixed pool, the gate may take many runs to see what the detector sees.
            if is_same or (
                is_pooled and each.is_pooled and abs(each.end - start) <= WINDOW and not is_fresh
            ):
                each.regression, each.is_fresh = regression, is_fresh
                each.is_common |= is_common
                return
        since = max((each.end for each in self._shifts if each.end < start), default=0)
        end = min([following, *(each.end for each in self._shifts if each.end > start)])
        old = quick_median(figures[max(since, start - self.figures.window) : start])
        levels = (quick_median(figures[start : min(end, start + n)]) for n in (WINDOW, self._size))
        lasts = min(levels) > (old + figures[confirmed]) / 2 > old
        lasts = lasts and not self._is_exact and is_new(figures, since, start, end)
        if is_pooled := is_pooled and self._size - confirmed > WINDOW:
            lasts = self._moves_pool(start, self._size)
        if is_fresh or lasts:
            shift = Shift(start, start, figures, regression, is_fresh)
            shift.is_common, shift.is_pooled = is_common, is_pooled
            self._insert(shift, replaces=range(start, start + 1))

    def _find_creeps(self, clearly: float) -> None:
        """Look for a creep between each two cuts that jump this clearly."""
        figures = self._own
        firm = [
            e
            for e in self._shifts
            if e.figures is not figures or e.start < e.end or self._jump(e) > clearly
        ]
        lows, highs = (
            [0, *(each.end for each in firm)],
            [*(each.start for each in firm), self._size],
        )
        for low, high in zip(lows, highs, strict=True):
            self._find_creep(low, high)

    def _find_undone_creeps(self) -> None:
        """Find the creeps that end in a sudden gain, which a slope can hide from the detector."""
        figures, low = self._own, 0
        moves = np.diff(figures)
        bar = _ABRUPT[0] * quick_median(np.abs(moves)) if len(moves) else 0
        for cut in (np.flatnonzero(moves < -bar) + 1).tolist():
            lasts = (
                cut + _NEAR <= self._size
                and figures[cut : cut + _NEAR].max() < figures[cut - 1] - bar
            )
            if lasts and not any(
                each.start - _NEAR <= cut <= each.end + _NEAR and not each.regression
                for each in self._shifts
            ):
                if self._find_creep(low, cut):
                    self._insert(Shift(cut, cut, figures), replaces=range(cut, cut + 1))
                low = cut
        if low and any(each.end == low for each in self._shifts):
            self._find_creep(low, self._size)

    def _find_creep(self, low: int, high: int) -> bool:
        """Replace the cuts within a gradual move by one shift, if these readings have one."""
        figures = self._own
        inside = [each for each in self._shifts if low < each.end and each.start < high]
        cuts, least = [each.end - low for each in inside], self.figures.least(figures[low])
        if any(e.start < e.end for e in inside) or not (
            found := find_creep(figures[low:high], cuts, least)
        ):
            return False
        start, end = low + found[0], low + found[1]
        parts = [each for each in inside if start - _NEAR <= each.end <= end + _NEAR]
        creep = Shift(start, end, figures, is_fresh=any(each.is_fresh for each in parts))
        others = (each for each in self._shifts if each not in parts)
        self._shifts = sorted([*others, creep], key=lambda each: each.end)
        return True

    def _jump(self, shift: Shift) -> float:
        """Return the jump at a cut, as a multiple of the usual move from run to run around it."""
        before = shift.figures[max(shift.end - WINDOW, 0) : shift.end]
        after = shift.figures[shift.end : shift.end + WINDOW]
        usual = quick_median(np.abs(np.diff(np.append(before, after))))
        jump = abs(quick_median(after[:_NEAR]) - quick_median(before[-_NEAR:]))
        return jump / usual if usual else inf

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
            each.old, each.new = each.level(each.before), each.level(each.after)

    def _add_return(self) -> None:
        """Add a shift where the newest readings undo a regression, too lately for the detector."""
        last = self._shifts[-1]
        for each in (
            each for each in self._shifts if each.move > 0 and not (each.is_pooled or last.is_fresh)
        ):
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
            alike = [(a, b) for a, b in bursts if 2 / 3 < a.move / away.move < 1.5]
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
            if away is taken or away.start < away.end or not (is_short and away.move):
                continue
            if not back or abs(away.level(back.after) - away.old) < abs(away.move) / 2:
                yield away, (taken := back)
