"""Delimited text, as tools write it and as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from benchbook.errors import ReadError
from benchbook.reading.numbers import DecimalMark, decimal_mark
from benchbook.records import Problem

Rows = list[tuple[int, list[str]]]

_SUMMARIES = ("total", "totals", "grand total", "average", "geomean")


@dataclass(frozen=True, slots=True)
class Table:
    delimiter: str
    columns: list[str]
    rows: Rows
    """Each row with its line's number. Empty rows are left out."""
    open_line: int | None = None
    """The last row's line if no line break ends it, so that it may have been cut short."""

    def whole_rows(self, width: int | None = None) -> Generator[Problem, None, Rows]:
        """The rows that have `width` cells, or else one for each title. Others are warnings."""
        width, whole = width or sum(map(bool, self.columns)), []
        for line, cells in self.rows:
            if any(cells[len(self.columns) :]):
                raise overlong_row(self.delimiter, line)
            if len(cells) < width or not any(cells[1:]):
                yield incomplete_row(line)
            elif line == self.rows[-1][0] and is_summary(cells[0]):
                yield summary_row(cells[0], line)
            elif cells != self.columns:
                whole.append((line, cells))
        return whole

    def decimal_mark(self, figures: Iterable[str]) -> DecimalMark:
        """For a tool that writes points. Semicolons show that a spreadsheet has saved it since."""
        return decimal_mark(figures, None if self.delimiter == ";" else "point")


def is_summary(name: str) -> bool:
    """Whether a row of this name is one that people add below the results."""
    return name.lower() in _SUMMARIES


def summary_row(name: str, line: int) -> Problem:
    return Problem(f"the row {name!r} was left out as a summary", line=line)


def incomplete_row(line: int) -> Problem:
    return Problem("this row is incomplete and was left out", line=line)


def overlong_row(delimiter: str, line: int) -> ReadError:
    remedy = f"put quotes around a cell that holds {delimiter!r}"
    return ReadError("this row has more cells than the header", remedy, line)


def header_pattern(*titles: str) -> re.Pattern[str]:
    """Matches a line that begins with these titles (regular expressions), however it was saved."""
    first, second, *rest = (rf' *"?(?:{title})"? *' for title in titles)
    others = "".join(rf"(?P=delimiter){title}" for title in rest)
    return re.compile(rf"^{first}(?P<delimiter>[,;\t|]){second}{others}", re.I | re.MULTILINE)


def table_at(text: str, header: re.Match[str], *, exact: bool = False) -> Table:
    """The table from a header on. `header` is a match in `text` with a `delimiter` group.

    Cells lose the spaces around them, unless they must be `exact`.
    """
    line = 1 + text.count("\n", 0, header.start())
    return _table(text[header.start() :], header["delimiter"], line, exact)


def tables_at(text: str, headers: Iterable[re.Match[str]], first_line: int = 1) -> Iterator[Table]:
    """The table from each header to the next, as files that were joined have them."""
    line, counted = first_line, 0
    for header, following in pairwise([*headers, None]):
        if header:
            line, counted = line + text.count("\n", counted, header.start()), header.start()
            own = text[header.start() : following.start() if following else None]
            yield _table(own, header["delimiter"], line, exact=False)


def _table(text: str, delimiter: str, first_line: int, exact: bool) -> Table:
    # One cell of an export holds all of a measurement's samples.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=not exact)
    (_, columns), *rows = (
        (first_line + reader.line_num - 1, row if exact else [cell.strip() for cell in row])
        for row in reader
        if reader.line_num == 1 or any(map(str.strip, row))
    )
    last_line = first_line + text.count("\n")
    is_open = rows and rows[-1][0] == last_line
    return Table(delimiter, columns, rows, last_line if is_open else None)
