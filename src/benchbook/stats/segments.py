"""Operations on many short arrays concatenated, so that one NumPy call handles them all.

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
"""A segment, a grade and an index share one 64-bit sort key, so each is below 2 ** 20."""
_INDEX_MASK = (1 << _BITS) - 1


def grade(values: Floats) -> Ints:
    """Return dense ranks: small integers that order and tie like the values, and sort faster."""
    return np.unique(values, return_inverse=True)[1]


def distinct(values: NDArray[T]) -> NDArray[T]:
    """Return the sorted unique values.

    `np.unique` is slower on small arrays, and its first call imports NumPy's masked arrays.
    """
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def row_medians(rows: Floats) -> Floats:
    """Return the median of each row without its NaNs, or NaN if it has nothing else."""
    ranked, each = np.sort(rows), np.arange(len(rows))
    counts = (ranked == ranked).sum(axis=1)
    return _midpoints(ranked[each, (counts - 1) // 2], ranked[each, counts // 2])


def medians_by(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Return the distinct keys in order, and the median of each one's values, in every row."""
    if (keys[1:] > keys[:-1]).all():
        return keys, values
    found, counts = np.unique(keys, return_counts=True)
    order = np.lexsort((values, np.broadcast_to(keys, values.shape)))
    ranked, starts = np.take_along_axis(values, order, -1), counts.cumsum() - counts
    low, high = ranked[..., starts + (counts - 1) // 2], ranked[..., starts + counts // 2]
    return found, _midpoints(low, high)


def _midpoints(low: Floats, high: Floats) -> Floats:
    # Halved first, since the sum of two huge values overflows.
    return np.where(low == high, low, low / 2 + high / 2)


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
        """Return these segments, split further at the indices `cuts`."""
        return self.starting_at(np.sort(np.append(self.starts, cuts)), self.size)

    def spread(self, each: NDArray[T]) -> NDArray[T]:
        """Expand one value per segment to one value per point."""
        return each.repeat(self.lengths)

    def places(self, starts: Ints) -> Ints:
        """Return the index that each point would have if the segments began at `starts`."""
        return np.arange(self.size) + self.spread(starts - self.starts)

    def offsets(self) -> Ints:
        """Return each point's index within its segment."""
        return np.arange(self.size) - self.spread(self.starts)

    def owners(self, points: Ints) -> Ints:
        """Return the index of the segment that contains each of these points."""
        return np.searchsorted(self.ends, points, side="right")

    def sum(self, values: NDArray[T]) -> NDArray[T]:
        return np.add.reduceat(values, self.starts)

    def mean(self, values: Floats) -> Floats:
        return self.sum(values) / self.lengths

    def centre(self, values: Floats) -> Floats:
        """Return each value minus its segment's mean."""
        return values - self.spread(self.mean(values))

    def previous(self, values: Floats) -> Floats:
        """Return the value before each point, or 0 at the start of a segment."""
        before = np.roll(values, 1)
        before[self.starts] = 0
        return before

    def moves(self, values: Floats) -> Floats:
        """Return each point's distance from the previous point, or 0 at the start of a segment."""
        moves = np.abs(values - np.roll(values, 1))
        moves[self.starts] = 0
        return moves

    def running_sum(self, values: Ints) -> Ints:
        """Return the cumulative sum within each segment."""
        sums = np.cumsum(values)
        return sums - self.spread(sums[self.starts] - values[self.starts])

    def argmax(self, values: NDArray[T]) -> Ints:
        """Return the index of each segment's first maximum."""
        peaks = np.flatnonzero(values == self.spread(np.maximum.reduceat(values, self.starts)))
        return peaks[np.searchsorted(peaks, self.starts)]

    def ranks(self, grades: Ints) -> Ints:
        """Return twice each point's mid-rank in its segment, centred so each segment sums to 0."""
        keys = self._sorted_keys(grades)
        ranked = keys >> _BITS
        firsts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
        ties = Segments.starting_at(firsts, self.size)
        ranks = np.empty(self.size, np.int64)
        ranks[keys & _INDEX_MASK] = ties.spread(ties.starts + ties.ends)
        return ranks - self.spread(self.starts + self.ends)

    def median(self, values: Floats, grades: Ints) -> Floats:
        order = self._sorted_keys(grades) & _INDEX_MASK
        low, high = self.starts + (self.lengths - 1) // 2, self.starts + self.lengths // 2
        return np.asarray((values[order[low]] + values[order[high]]) / 2)

    def _sorted_keys(self, grades: Ints) -> Ints:
        keys = self.spread(np.arange(len(self)) << 2 * _BITS) | grades << _BITS
        keys |= np.arange(self.size)
        keys.sort()
        return keys
