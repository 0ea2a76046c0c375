"""Many short arrays laid end to end, so that one NumPy call works on them all.

No result depends on a segment's neighbours: running sums are of integers, which are exact, and
floats are only ever summed within a segment.
"""

from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
T = TypeVar("T", bound=np.generic)

_BITS = 20
"""A segment, a grade and a place share one 64-bit sort key, so each is below 2 ** 20."""
_LOW = (1 << _BITS) - 1


def grade(values: Floats) -> Ints:
    """Small integers that order and tie as the values do, and are quicker to sort."""
    return np.unique(values, return_inverse=True)[1]


def distinct(values: NDArray[T]) -> NDArray[T]:
    """Sorted. `np.unique` is slower on few, and its first call imports NumPy's masked arrays."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


class Segments:
    """A division of an array into consecutive parts, none of them empty."""

    def __init__(self, lengths: Ints) -> None:
        self.lengths = lengths
        self.ends: Ints = np.cumsum(lengths)
        self.starts: Ints = self.ends - lengths
        self.size = int(self.ends[-1]) if len(lengths) else 0

    @classmethod
    def starting_at(cls, starts: Ints, size: int) -> Self:
        return cls(np.append(starts[1:], size) - starts)

    def __len__(self) -> int:
        return len(self.lengths)

    def cut_at(self, cuts: Ints) -> Self:
        return self.starting_at(np.sort(np.append(self.starts, cuts)), self.size)

    def spread(self, each: NDArray[T]) -> NDArray[T]:
        """Give every point its segment's entry."""
        return np.repeat(each, self.lengths)

    def places(self, starts: Ints) -> Ints:
        """The indices of every point, were the segments to begin at `starts`."""
        return np.arange(self.size) + self.spread(starts - self.starts)

    def offsets(self) -> Ints:
        """Each point's index within its segment."""
        return np.arange(self.size) - self.spread(self.starts)

    def owners(self, points: Ints) -> Ints:
        """The segment that holds each of these points."""
        return np.searchsorted(self.ends, points, side="right")

    def sum(self, values: NDArray[T]) -> NDArray[T]:
        return np.add.reduceat(values, self.starts)

    def mean(self, values: Floats) -> Floats:
        return self.sum(values) / self.lengths

    def centre(self, values: Floats) -> Floats:
        return values - self.spread(self.mean(values))

    def previous(self, values: Floats) -> Floats:
        """The value before each point, or 0 at the start of a segment."""
        before = np.roll(values, 1)
        before[self.starts] = 0
        return before

    def moves(self, values: Floats) -> Floats:
        """Each point's distance from the one before, or 0 at the start of a segment."""
        moves = np.abs(values - np.roll(values, 1))
        moves[self.starts] = 0
        return moves

    def running_sum(self, values: Ints) -> Ints:
        """The sum of each segment's values up to and including each point."""
        sums = np.cumsum(values)
        return sums - self.spread(sums[self.starts] - values[self.starts])

    def argmax(self, values: NDArray[T]) -> Ints:
        """The index of each segment's first greatest value."""
        peaks = np.flatnonzero(values == self.spread(np.maximum.reduceat(values, self.starts)))
        return peaks[np.searchsorted(peaks, self.starts)]

    def ranks(self, grades: Ints) -> Ints:
        """Twice each point's mid-rank in its segment, less their mean, so that they sum to 0."""
        keys = self._sorted_keys(grades)
        ranked = keys >> _BITS
        firsts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
        ties = Segments.starting_at(firsts, self.size)
        ranks = np.empty(self.size, np.int64)
        ranks[keys & _LOW] = ties.spread(ties.starts + ties.ends)
        return ranks - self.spread(self.starts + self.ends)

    def median(self, values: Floats, grades: Ints) -> Floats:
        order = self._sorted_keys(grades) & _LOW
        low, high = self.starts + (self.lengths - 1) // 2, self.starts + self.lengths // 2
        return np.asarray((values[order[low]] + values[order[high]]) / 2)

    def _sorted_keys(self, grades: Ints) -> Ints:
        keys = self.spread(np.arange(len(self)) << 2 * _BITS) | grades << _BITS
        keys |= np.arange(self.size)
        keys.sort()
        return keys
