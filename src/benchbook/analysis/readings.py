"""The gate's verdicts on single rows of a table."""

from collections.abc import Iterable, Iterator, Mapping
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.query.table import RowIndices
from benchbook.results import Outcome
from benchbook.stats.segments import distinct

OUTCOMES = tuple(Outcome)
"""The verdicts by their codes, which are their ranks in `SEVERITY`."""
UNJUDGED = len(OUTCOMES)
PACKED = np.dtype(
    {
        "names": ["row", "outcome", "level", "streak", "common", "luck", "sensitivity"],
        "formats": list("iBdi?dd"),
    }
)
"""A row, and the first six fields of its `Judged`."""


class Reading(NamedTuple):
    """The gate's verdict on one row of the table."""

    row: int
    verdict: Outcome
    level: float | None = None
    streak: int = 0
    """How many readings in a row, up to this one, have moved away from the level."""
    is_common: bool = False
    luck: float = 1
    sensitivity: float | None = None
    sides: tuple[RowIndices, RowIndices] | None = None
    """The rows before and after the move, if they are not those of the series' history."""
    value: float | None = None
    """The value that was judged, if it is of several runs and not the row's own."""


def pack(rows: RowIndices, columns: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Return these rows' readings as `PACKED` records."""
    return np.asarray(np.rec.fromarrays([rows, *columns], PACKED))


def unpack(records: NDArray[Any]) -> Iterator[Reading]:
    for row, code, level, streak, common, luck, sensitivity in records.tolist():
        known = (None, None) if isnan(level) else (level, sensitivity)
        yield Reading(row, OUTCOMES[code], known[0], streak, common, luck, known[1])


class Readings(Mapping[int, Reading]):
    """Readings by row. They stay packed, since noise flags a few percent of all rows."""

    def __init__(self, packed: Iterable[NDArray[Any]]) -> None:
        records = np.concatenate([np.empty(0, PACKED), *packed])
        self._records = records[records["row"].argsort()]
        self._rows = self._records["row"].astype(np.intp)
        self._replaced: dict[int, Reading] = {}

    def replace(self, reading: Reading) -> None:
        """Add a reading, in place of any that its row has."""
        self._replaced[reading.row] = reading

    @property
    def rows(self) -> RowIndices:
        """The rows that have a reading, in order."""
        return distinct(np.append(self._rows, np.fromiter(self._replaced, np.intp)))

    def __getitem__(self, row: int) -> Reading:
        if row in self._replaced:
            return self._replaced[row]
        at = self._rows.searchsorted(row)
        for each in unpack(self._records[at : at + 1]):
            if each.row == row:
                return each
        raise KeyError(row)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.rows)

    def __len__(self) -> int:
        return len(self.rows)
