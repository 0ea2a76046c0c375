"""The gate: whether a reading is a regression, judged by the earlier readings alone."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import inf, log, log1p
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from benchbook.results import Outcome

DEFAULT_THRESHOLD = 0.05
"""The smallest regression that fails the gate, as a fraction, unless a rule sets another."""
LEARNING = 5
"""How many readings a series needs before the next is judged."""

_LEVEL_READINGS = 21
_NOISE_READINGS = 60
_USUAL = 0.9
"""The share of a series' moves that count as usual."""
_ODD = 1.5
"""How many times the largest usual move is odd. For normal noise, that is 2.5 deviations."""
_CLEAN = 0.06
"""The largest move that a clean series has made."""
_SURE = 1.5
"""How many times that is beyond doubt."""
_BLIP = 3
"""A level that lasts no more readings than this may be noise."""


class Tolerance(NamedTuple):
    sign: int
    """1 if a rise is worse, and -1 if a fall is."""
    threshold: float
    exact_threshold: float
    """The threshold for a series that repeats itself exactly."""


class Bar(Struct, frozen=True, gc=False):
    """What the next reading is held against."""

    level: float
    odd: float
    """A larger move is odd."""
    sure: float
    """A larger move needs no second reading."""
    sign: int
    relative: bool
    """Moves are logarithms of ratios. Once a series has touched zero, they are differences."""

    def move(self, value: float) -> float:
        """Positive if the value is worse."""
        if not self.relative:
            return self.sign * (value - self.level)
        # No ratio reaches zero, so it is further than any.
        return self.sign * (log(value) - log(self.level) if value > 0 else -1e4)


@dataclass(slots=True)
class Regression:
    """Its places are positions among the readings."""

    start: int
    confirmed: int
    bar: Bar
    after: float
    closed: int | None = None
    _undone: float = field(init=False)

    def __post_init__(self) -> None:
        self._undone = min(self.bar.odd, self.bar.move(self.after) / 2)

    def is_undone_by(self, value: float) -> bool:
        return self.bar.move(value) <= self._undone


class _Window:
    """The newest few figures, both in their order and sorted."""

    __slots__ = ("arrived", "ranked", "size")

    def __init__(self, size: int, figures: Iterable[float] = ()) -> None:
        self.size, self.arrived = size, deque(figures)
        self.ranked = sorted(self.arrived)

    def add(self, figure: float) -> None:
        arrived, ranked = self.arrived, self.ranked
        arrived.append(figure)
        insort(ranked, figure)
        if len(ranked) > self.size:
            del ranked[bisect_left(ranked, arrived.popleft())]


class Watch:
    """Follows the main branch's readings of one series. `bar` is None while it is learning."""

    def __init__(self, tolerance: Tolerance) -> None:
        self.tolerance = tolerance
        self.bar: Bar | None = None
        self.regressions: list[Regression] = []
        self._seen = 0
        self._relative = True
        self._level = _Window(_LEVEL_READINGS)
        self._noise = _Window(_NOISE_READINGS)
        self._odd: list[float] = []
        """The latest readings, if they are odd in one direction and nothing has confirmed it."""
        self._open: list[tuple[Regression, _Window]] = []
        """Each with the level that it left."""
        self._last = 0.0

    def see(self, value: float) -> Outcome:
        bar = self.bar
        if value <= 0 and self._relative:
            self._relative = False
            noise = (move * bar.level for move in self._noise.arrived) if bar else ()
            self._noise, bar = _Window(_NOISE_READINGS, noise), bar and self._next_bar()
        outcome = self._judge(value, bar) if bar else self._learn(value)
        self._seen += 1
        self._last = value
        if self._seen >= LEARNING:
            self.bar = self._next_bar()
        return outcome

    def _learn(self, value: float) -> Outcome:
        self._level.add(value)
        if len(values := list(self._level.arrived)) == LEARNING:
            plateaus = [list(equal) for _, equal in groupby(values)]
            if len(set(values)) == len(plateaus) <= LEARNING // 2:
                # An exact counter's step is no noise.
                values = plateaus[-1][:1] * LEARNING
                self._level = _Window(_LEVEL_READINGS, values)
            figures = map(log, values) if self._relative else values
            self._noise = _Window(_NOISE_READINGS, (abs(b - a) for a, b in pairwise(figures)))
        return Outcome.TOO_LITTLE_HISTORY

    def _next_bar(self) -> Bar:
        """This runs for every measurement in every build, so it spares itself calls."""
        levels, noise = self._level.ranked, self._noise.ranked
        count, known = len(levels), len(noise)
        low, high = levels[(count - 1) // 2], levels[count // 2]
        level = low if low == high else low + (high / 2 - low / 2)
        usual, largest = noise[int(_USUAL * known)], noise[-1]
        sign, threshold, exact_threshold = self.tolerance
        threshold = threshold if usual else exact_threshold
        unit = 1 if self._relative else abs(level)
        least = log1p(threshold) if self._relative else threshold * unit
        # The fewer readings a level or its noise rests on, the less they are trusted.
        odd = _ODD * usual * (1 + 0.5 / count + 2 / known)
        odd = odd if odd > least else least
        sure = inf
        if not largest or (largest <= _CLEAN * unit and known >= 2 * LEARNING):
            sure = odd if odd > _SURE * largest else _SURE * largest
        return Bar(level, odd, sure, sign, self._relative)

    def _judge(self, value: float, bar: Bar) -> Outcome:
        if reverted := self._open and self._open[-1][0].is_undone_by(value) and self._close(value):
            bar = self._next_bar()
        move = bar.move(value)
        size = abs(move)
        is_odd = size > bar.odd
        if self._odd and not (is_odd and move * bar.move(self._odd[0]) > 0):
            for each in self._odd:
                self._level.add(each)
                self._noise.add(abs(bar.move(each)))
            self._odd = []
        if not is_odd:
            # Readings that agree with each other, away from the level, are a step and no noise.
            if size > bar.odd / 2:
                size = min(size, abs(move - bar.move(self._last)))
            self._level.add(value)
            self._noise.add(size)
            return Outcome.BETTER if reverted else Outcome.SAME
        self._odd.append(value)
        if move < 0:
            # A lucky run or two must not raise the bar for all that follow.
            if len(self._odd) >= _BLIP or not bar.sure:
                self._step()
            return Outcome.BETTER
        if move <= bar.sure and len(self._odd) < 2:
            return Outcome.SUSPECT
        self._regress(bar)
        return Outcome.REGRESSION

    def _step(self) -> None:
        self._level, self._odd = _Window(_LEVEL_READINGS, self._odd), []

    def _regress(self, bar: Bar) -> None:
        after = min(self._odd) + (max(self._odd) / 2 - min(self._odd) / 2)
        start = self._seen + 1 - len(self._odd)
        # On a noisy series, the first readings at the new level may not have stood out.
        for earlier in list(self._level.arrived)[:0:-1]:
            if bar.move(earlier) <= max(bar.move(after), bar.odd) * 0.6:
                break
            start -= 1
        self.regressions.append(Regression(start, self._seen, bar, after))
        self._open.append((self.regressions[-1], self._level))
        self._step()

    def _close(self, value: float) -> bool:
        """Close the regressions that this reading undoes, and return to the level before them."""
        closed = False
        while self._open:
            regression, earlier = self._open[-1]
            needed = [value] if regression.bar.sure < inf else [value, self._last]
            if not all(map(regression.is_undone_by, needed)):
                break
            if self._seen - regression.start <= _BLIP + len(needed) - 1:
                bar = replace(regression.bar, relative=self._relative)
                for each in self._level.arrived:
                    self._noise.add(abs(bar.move(each)))
            regression.closed, self._level, self._odd, closed = self._seen, earlier, [], True
            self._open.pop()
        return closed


def judge_branch(
    values: Sequence[float], bars: Sequence[Bar | None], accepted: Sequence[bool]
) -> Iterator[tuple[Outcome, Bar | None]]:
    """Judge another branch's readings, each by the main branch's bar of its time.

    Only the branch's own readings confirm its suspects, and none of them moves the bar unless it
    is accepted.
    """
    outcome, allowed, last = Outcome.TOO_LITTLE_HISTORY, None, 0.0
    for value, bar, is_accepted in zip(values, bars, accepted, strict=True):
        if bar is None:
            outcome = Outcome.TOO_LITTLE_HISTORY
        else:
            if allowed is not None and bar.move(allowed) > 0 and bar.move(value) > 0:
                bar = replace(bar, level=allowed, relative=bar.relative and allowed > 0)
            move = bar.move(value)
            unfixed = outcome is Outcome.REGRESSION and move > max(bar.move(last), bar.odd) * 0.8
            if move <= bar.odd and not unfixed:
                outcome = Outcome.BETTER if move < -bar.odd else Outcome.SAME
            elif is_accepted:
                outcome, allowed = Outcome.ACCEPTED, value
            elif move > bar.sure or outcome in (Outcome.SUSPECT, Outcome.REGRESSION):
                outcome = Outcome.REGRESSION
            else:
                outcome = Outcome.SUSPECT
        last = value
        yield outcome, bar
