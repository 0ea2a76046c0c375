"""Delimited text, as tools write it and as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from benchbook.errors import ReadError


@dataclass(frozen=True, slots=True)
class Table:
    delimiter: str
    columns: list[str]
    rows: list[tuple[int, list[str]]]
    """Each row with its line's number. Cells are stripped, and empty rows left out."""


def header_pattern(*titles: str) -> re.Pattern[str]:
    """Matches a line that begins with these titles (regular expressions), however it was saved."""
    first, second, *rest = (rf' *"?(?:{title})"? *' for title in titles)
    others = "".join(rf"(?P=delimiter){title}" for title in rest)
    return re.compile(rf"^{first}(?P<delimiter>[,;\t|]){second}{others}", re.I | re.MULTILINE)


def table_at(text: str, header: re.Match[str], first_line: int = 1) -> Table:
    """The table from a header on. `header` is a match in `text` with a `delimiter` group."""
    skipped = text.count("\n", 0, header.start()) + first_line - 1
    (_, columns), *rows = _rows(text[header.start() :], header["delimiter"], skipped)
    return Table(header["delimiter"], columns, rows)


def _rows(text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield skipped + reader.line_num, cells
    except csv.Error as error:
        line = skipped + reader.line_num
        raise ReadError(f"broken CSV: {error}", "check its quotes", line) from None
