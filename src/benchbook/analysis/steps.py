"""Lasting steps in series of measurements. docs/detection.md gives the method and its figures."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.segments import Floats, Segments
from benchbook.errors import Error

_SHORTEST = 3


def detect_changes(
    series: Iterable[Sequence[float | None] | NDArray[np.float64]],
) -> list[list[int]]:
    """For each series, the first index of each new level. None, NaN and infinities are gaps."""
    found = []
    for number, each in enumerate(series):
        values = _as_array(each, number)
        present = np.flatnonzero(np.isfinite(values))
        values = values[present]
        cuts = np.flatnonzero(np.diff(values)) + 1 if is_exact(values) else _cuts(values)
        found.append(present[cuts].tolist())
    return found


def is_exact(values: NDArray[np.float64]) -> bool:
    """Whether the values repeat exactly, as a simulator's do, so that any move is a change."""
    values = values[np.isfinite(values)]
    moves = np.count_nonzero(np.diff(values))
    returns = moves + 1 - len(np.unique(values))
    return bool(2 * moves < len(values) and 10 * returns <= len(values))


def _as_array(each: object, number: int) -> Floats:
    try:
        values = np.asarray(each, dtype=np.float64)
        if values.ndim == 1:
            return values
    except (TypeError, ValueError):
        pass
    raise Error(f"series {number} is not a list of numbers; give [[1.0, 1.1, ...], ...]")


def _cuts(values: Floats) -> list[int]:
    size = len(values)
    if size < 2 * _SHORTEST:
        return []
    whole = Segments(np.array([size]))
    ranks = whole.ranks(whole.grades(values))
    left = np.arange(_SHORTEST, size - _SHORTEST + 1)
    z = np.abs(np.cumsum(ranks)[left - 1]) / np.sqrt(left * (size - left) * (size + 1) / 3)
    cut = int(left[z.argmax()])
    before, after = values[:cut], values[cut:]
    gap = abs(np.median(after) - np.median(before))
    if z.max() < 4 and gap <= 5 * max(before.std(), after.std()):
        return []
    return [*_cuts(before), cut, *(cut + each for each in _cuts(after))]
