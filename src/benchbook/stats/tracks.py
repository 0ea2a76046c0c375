"""What the gate knows of each series: its level, its noise, and the bars that follow from them."""

from collections import deque
from math import log

import numpy as np

from benchbook.stats.segments import Floats, Ints, Mask

LEARNING = 5
"""How many readings a series needs before the next is judged."""

_LEVEL_READINGS = 21  # Enough that the level's error is small beside one reading's.
NOISE_READINGS = 60  # Enough to hold a rare spike, and few enough to forget it.
_RECORD_RUNS = 20  # Lets suites that take turns on a machine learn of each other's spikes.
_USUAL = 0.9  # The share of errors that are usual. A few spikes do not shift this quantile.
_ODD = 1.2  # This many usual errors are odd. For normal noise, that is two deviations.
_WIDE = 0.05  # Added to _ODD per logarithm of the number of series, as each may be odd by chance.
_FEW = 3  # Bars widen by about this over the number of errors known, like Student's t.
_MARGIN = 1.5  # One reading fails if it is this many times the machine's worst spike.
_FAR = log(2)  # A doubling is too much to let pass because of other series' spikes.
_FAR_SPIKES = 2.5  # Or this many times the series' largest error, as the next may be larger.
_FAR_USUAL = 4  # But at most this many usual errors more, so that one huge spike blinds nothing.
BLIP = 3  # A regression that is gone after this many readings counts as noise.


def quick_median(figures: Floats) -> float:
    """Return the median, several times faster than `np.median` does for a short array."""
    ranked = np.sort(figures)
    return float(ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2


def _medians(windows: Floats, counts: Ints) -> Floats:
    """Return the median of the first `counts` items of each window, without overflowing."""
    ranked = np.where(np.arange(windows.shape[1]) < counts[:, None], windows, np.inf)
    ranked.sort()
    each = np.arange(len(counts))
    low, high = ranked[each, (counts - 1) // 2], ranked[each, counts // 2]
    return low + (high / 2 - low / 2)


def _drop_newest(windows: Floats, rows: Ints, counts: Ints) -> None:
    """Remove the first `counts` items of these rows' windows, and pad the ends with NaN."""
    width = windows.shape[1]
    columns = np.arange(width) + counts[:, None]
    windows[rows] = np.where(columns < width, windows[rows[:, None], columns % width], np.nan)


class Tracks:
    """The level and noise of each series and common move, a row each. Windows are newest first."""

    def __init__(self, size: int) -> None:
        self.values = np.zeros((size, _LEVEL_READINGS))
        self.figures = np.zeros((size, _LEVEL_READINGS))  # Without the common part.
        self.errors = np.full((size, NOISE_READINGS), np.nan)  # Sizes of moves that were no step.
        self.seen = np.zeros(size, np.int64)
        self.seen_before = np.zeros(size, np.int64)  # Readings of earlier commits.
        self.is_outvoted = np.zeros(size, bool)  # The latest reading was a lucky repeat.
        self.count = np.zeros(size, np.int64)  # Readings since the last step.
        self.streak = np.zeros(size, np.int64)  # Odd readings in a row, negative if better.
        self.last = np.zeros(size)  # The latest move.
        self.level, self.measured = np.zeros(size), np.zeros(size)  # As a figure, and as a value.
        self.old_level = np.full(size, np.nan)  # Before the last step, if that was for the worse.
        self.old_count = np.zeros(size, np.int64)
        self.unit = np.zeros(size)  # Positive once a series has touched zero. See `Gate._rescale`.
        self.thresholds = np.zeros((size, 2))  # If noisy, and if exact.
        self.is_steady = np.zeros(size, bool)  # Nearly exact, whatever the machine is doing.
        self.least = np.zeros(size)  # The threshold that applies now.
        self.bars = np.zeros((size, 3))  # To be odd, to fail in two readings, and to fail in one.
        self.spikes: deque[float] = deque(maxlen=_RECORD_RUNS)  # The largest, in odd bars.

    def add(self, rows: Ints, values: Floats, figures: Floats, errors: Floats) -> None:
        """Append one reading to each row."""
        for windows, new in (self.values, values), (self.figures, figures), (self.errors, errors):
            windows[rows, 1:] = windows.take(rows, 0)[:, :-1]
            windows[rows, 0] = new
        self.seen[rows] += 1
        self.count[rows] += 1
        if len(ready := rows[self.seen[rows] == LEARNING]):
            self._finish_learning(ready)

    def _finish_learning(self, rows: Ints) -> None:
        """Take the first errors from the median of the first readings."""
        figures, values = self.figures[rows, :LEARNING], self.values[rows, :LEARNING]
        errors = np.sort(np.abs(figures - np.median(figures, axis=1, keepdims=True)))
        changes = values[:, 1:] != values[:, :-1]
        stepped = changes.sum(axis=1) == 1  # An exact counter's one step is no noise.
        if (steady := self.is_steady[rows]).any():
            # Nor are two steps of a nearly exact count, if it barely moves otherwise.
            changes[steady] = (np.abs(np.diff(figures)) > self.thresholds[rows, :1] / 2)[steady]
            stepped[steady] = np.isin(changes[steady].sum(axis=1), (1, 2))
        errors[stepped] = 0
        self.count[rows[stepped]] = changes[stepped].argmax(axis=1) + 1
        errors[:, 0] = np.nan  # The median's distance from itself says nothing.
        self.errors[rows, :LEARNING] = errors[:, ::-1]

    def step(self, rows: Ints, lengths: Ints, kept: Ints, worse: Mask) -> None:
        """Start a level from the newest `kept` readings. The newest `lengths` are not noise."""
        _drop_newest(self.errors, rows, lengths)
        self.old_level[rows] = np.where(worse, self.level[rows], np.nan)
        self.old_count[rows] = self.count[rows] - kept
        self.count[rows], self.streak[rows] = kept, 0

    def undo(self, rows: Ints) -> None:
        """Return to the level before the last step, and count the readings since as noise."""
        count = self.count[rows]
        sizes = np.abs(self.figures[rows, : BLIP + 1] - self.old_level[rows, None])
        is_since = np.arange(BLIP + 1) < count[:, None]
        self.errors[rows, : BLIP + 1] = np.where(is_since, sizes, self.errors[rows, : BLIP + 1])
        _drop_newest(self.values, rows, count)
        _drop_newest(self.figures, rows, count)
        self.count[rows] = np.minimum(self.old_count[rows], _LEVEL_READINGS - count)
        self.old_level[rows], self.streak[rows] = np.nan, 0

    def refresh(self, rows: Ints, is_series: Mask) -> None:
        """Compute the levels and bars that these rows' next readings are judged by."""
        count = np.minimum(self.count[rows], _LEVEL_READINGS)
        self.level[rows] = level = _medians(self.figures.take(rows, 0), count)
        self.measured[rows] = _medians(self.values.take(rows, 0), count)
        errors, each = self.errors.take(rows, 0), np.arange(len(rows))
        errors.sort()
        known = (errors >= 0).sum(axis=1)
        # However short the history, its one largest error is not usual.
        usual = errors[each, np.minimum((_USUAL * known).astype(int), np.maximum(known - 2, 0))]
        largest = errors[each, known - 1]
        least = self.thresholds[rows, (usual == 0).astype(int)]
        self.least[rows] = least = least * np.where(self.unit[rows], np.abs(np.tanh(level)), 1)
        shares = ~self.is_steady[rows]  # A steady series has no part in the machine's noise.
        noisy = (usual > 0) & (self.seen[rows] >= LEARNING) & shares
        width = (is_series & shares) * log(max(int(np.count_nonzero(noisy & is_series)), 1))
        # Among many series, some have been quiet by luck, and more so in a short history. Until
        # their own errors outweigh that, they are given a share of the typical series' noise.
        if noisy.any():
            usual = np.maximum(
                usual, noisy * quick_median(usual[noisy]) * np.minimum(width / known, 1)
            )
        doubt = 1 + 0.5 / count + (_FEW + width) / known
        noise = usual * (_ODD + _WIDE * width) * doubt
        odd = np.maximum(noise, least)
        self.spikes.append((largest[noisy] / (odd[noisy] + np.spacing(1))).max(initial=0))
        unheard_of = shares * _MARGIN * doubt * np.maximum(largest, max(self.spikes) * odd)
        far = np.maximum(_FAR, np.minimum(_FAR_SPIKES * largest, _FAR + _FAR_USUAL * usual))
        sure = np.maximum(np.minimum(unheard_of, far), np.maximum(2 * noise, odd))
        self.bars[rows] = np.array([odd, np.minimum(2 * odd, sure), sure]).T
