"""Lasting steps in series of measurements. docs/detection.md gives the method and its figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.cuts import find_cuts
from benchbook.analysis.levels import Batch
from benchbook.analysis.proposals import SHORTEST
from benchbook.analysis.segments import Floats, Ints, Segments
from benchbook.errors import Error

_BATCH_POINTS = 30_000
"""Enough to spread the cost of NumPy's calls, and few enough to stay in the cache."""
_OVERLAP = 1_000
_ADVICE = "give a list of series, each a list of numbers, such as [[1.0, 1.1, None, 1.3]]"


@dataclass(frozen=True, slots=True)
class _Stretch:
    """A noisy series without its gaps, or a part of a very long one."""

    values: Floats
    indices: Ints
    """Where each value stands in the series."""
    answers_for: range
    """The values whose steps it reports. The rest overlap its neighbours, and are only context."""
    changes: list[int]
    """The series' answer, which it adds to."""


def detect_changes(
    series: Iterable[Sequence[float | None] | NDArray[np.float64]],
) -> list[list[int]]:
    """For each series, the first index of each new level.

    None, NaN and infinities are gaps, which indices count. A spike is not a change, but any move
    of an exact series is. The answer for a series does not depend on the others.
    """
    if isinstance(series, str | bytes | Mapping) or not np.iterable(series):
        raise Error(f"cannot find changes in a {type(series).__name__}; {_ADVICE}")
    answers: list[list[int]] = []
    waiting: list[_Stretch] = []
    points = 0
    for number, each in enumerate(series):
        values = _as_array(each, number)
        indices = np.isfinite(values).nonzero()[0]
        values = values[indices] if len(indices) < len(values) else values
        if _repeats_exactly(values):
            answers.append(indices[1:][values[1:] != values[:-1]].tolist())
            continue
        answers.append([])
        for stretch in _stretches(values, indices, answers[-1]):
            waiting.append(stretch)
            points += len(stretch.values)
            if points >= _BATCH_POINTS:
                _answer(waiting)
                waiting, points = [], 0
    if waiting:
        _answer(waiting)
    return answers


def is_exact(values: NDArray[np.float64]) -> bool:
    """Whether a series repeats exactly, as a simulator's cycles do, so that any move is a change.

    A coarse timer repeats too, but it keeps flickering back to values that it has had.
    """
    return _repeats_exactly(values[np.isfinite(values)])


def _repeats_exactly(values: Floats) -> bool:
    moved = values[1:] != values[:-1]
    moves = np.count_nonzero(moved)
    stays = len(moved) - moves
    if stays < 2 or 2 * stays < moves:
        return False
    if not moves:
        return True
    levels = Segments.starting_at(np.append(0, moved.nonzero()[0] + 1), len(values))
    is_return = np.ones(len(levels), np.bool_)
    is_return[np.unique(values[levels.starts], return_index=True)[1]] = False
    is_brief = levels.lengths <= SHORTEST
    flickers = np.count_nonzero(is_return[1:] & (is_brief[:-1] | is_brief[1:]))
    # Changes get reverted, so a few quick returns are allowed once there is some history.
    reverts = (len(values) >= 10) + np.count_nonzero(~is_return) // 5
    # A counter that sat at zero and then came alive is noisy, however long it sat.
    restless = np.diff(np.append(~moved, True).nonzero()[0], prepend=-1).max() - 1
    return bool(
        levels.lengths.max() >= SHORTEST
        and flickers <= reverts
        and restless <= max(10, np.sqrt(len(values)))
    )


def _as_array(given: object, number: int) -> Floats:
    try:
        array = np.asarray(given)
        if array.ndim == 1 and _holds_numbers(array):
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise Error(f"series {number} is not a list of numbers; {_ADVICE}")


def _holds_numbers(array: NDArray[np.generic]) -> bool:
    """NumPy would also convert text and dates."""
    if array.dtype.kind != "O":
        return array.dtype.kind in "biuf"
    return all(issubclass(kind, Number | None) for kind in set(map(type, array)))


def _stretches(values: Floats, indices: Ints, changes: list[int]) -> Iterator[_Stretch]:
    if len(values) < 2 * SHORTEST:
        return
    for start in range(0, len(values), _BATCH_POINTS):
        context = min(start, _OVERLAP)
        part = slice(start - context, start + _BATCH_POINTS + _OVERLAP)
        yield _Stretch(
            values[part], indices[part], range(context, context + _BATCH_POINTS), changes
        )


def _answer(stretches: list[_Stretch]) -> None:
    batch = Batch.of([each.values for each in stretches])
    cuts = find_cuts(batch)
    owners = batch.series.owners(cuts)
    offsets = cuts - batch.series.starts[owners]
    for owner, offset in zip(owners.tolist(), offsets.tolist(), strict=True):
        stretch = stretches[owner]
        if offset in stretch.answers_for:
            stretch.changes.append(int(stretch.indices[offset]))
