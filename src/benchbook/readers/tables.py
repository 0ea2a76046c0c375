"""Delimited text, as tools write it and as spreadsheets save it."""

import io
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import pairwise, takewhile
from typing import Any

from benchbook import limits
from benchbook.errors import ReadError
from benchbook.readers.numbers import DecimalMark, decimal_mark
from benchbook.readers.problems import incomplete_row
from benchbook.records import Problem

Rows = list[tuple[int, list[str]]]

_SUMMARIES = ("total", "totals", "grand total", "average", "geomean")
_TOTAL_LIKE = re.compile(r"sub-?total.*|totals?[ :(].*|.* totals?:?|overall|geo\w*\.? mean", re.I)
# These are also the names of operations that people time.
_STATISTIC_LIKE = re.compile(r"(?:sum|mean|avg\.?|average|median|all)(?::| of .*| \(.*)?", re.I)


def _private_csv_reader() -> Any:
    """Return `csv.reader` from a second copy of its module, with no limit on a cell's size.

    One cell of an export holds all of a measurement's samples, and the limit of the shared module
    belongs to the host program.
    """
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module.reader


csv_reader = _private_csv_reader()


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
        yield from doubted_summaries([(line, cells[0]) for line, cells in whole[-2:]])
        return whole

    def decimal_mark(self, figures: Iterable[str]) -> DecimalMark:
        """For a tool that writes points. Semicolons show that a spreadsheet has saved it since."""
        return decimal_mark(figures, None if self.delimiter == ";" else "point")


def is_summary(name: str) -> bool:
    """Whether a row of this name is one that people add below the results."""
    return name.lower() in _SUMMARIES


def doubted_summaries(names: Sequence[tuple[int, str]]) -> Iterator[Problem]:
    """For the names of a run's rows, with their lines. `Sum` is doubted only below the others."""
    closing = len(list(takewhile(lambda row: _may_be_summary(row[1]), reversed(names))))
    for index, (line, name) in enumerate(names if closing < len(names) else ()):
        if index >= len(names) - closing or _TOTAL_LIKE.fullmatch(name):
            cause = f"the row {name!r} was kept as a benchmark, but may be a summary"
            yield Problem(cause, "if it is one, remove it", line)


def _may_be_summary(name: str) -> bool:
    return is_summary(name) or any(x.fullmatch(name) for x in (_TOTAL_LIKE, _STATISTIC_LIKE))


def summary_row(name: str, line: int) -> Problem:
    return Problem(f"the row {name!r} was left out as a summary", line=line)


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
    reader = csv_reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=not exact)
    (_, columns), *rows = (
        (first_line + reader.line_num - 1, row if exact else [cell.strip() for cell in row])
        for row in reader
        if reader.line_num == 1 or any(map(str.strip, row))
    )
    if any(columns[limits.TABLE_COLUMNS :]):
        cause = f"the table has more than {limits.TABLE_COLUMNS:,} columns"
        raise ReadError(cause, "give each figure a row of its own", first_line)
    last_line = first_line + text.count("\n")
    is_open = rows and rows[-1][0] == last_line
    return Table(delimiter, columns[: limits.TABLE_COLUMNS], rows, last_line if is_open else None)
