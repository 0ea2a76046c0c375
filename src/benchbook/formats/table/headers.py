"""Finding a table's headers among its title rows."""

import re
from collections.abc import Sequence
from itertools import islice
from unicodedata import normalize

from benchbook.errors import ReadError
from benchbook.formats.table.cells import is_known, split_figure, typed_unit
from benchbook.formats.table.titles import ROLES, SURE_COUNTERS, plain, titled
from benchbook.readers import Table
from benchbook.readers.tables import csv_reader

_FIRST_LINES = 40
GLANCE = 50_000
_LONGEST_TITLE = 100


def find_headers(text: str) -> list[re.Match[str]]:
    """The first lines' likeliest header, and every other that begins as it does."""
    lines = (line[0] for line in islice(re.finditer(r".+", text[:GLANCE]), _FIRST_LINES))
    # A table in Markdown is a report, made from results that lie elsewhere.
    ways = [(x, mark) for x in lines for mark in (",;\t" if x.startswith("|") else ",;\t|")]
    line, mark = max(ways, key=lambda way: _fit(*way), default=("", ","))
    if not any(_fit(line, mark)):
        remedy = "title the columns, as in `benchmark,time (ms)` or `benchmark,counter,value,unit`"
        raise ReadError("the table has no header", remedy)
    first, second, *_ = filter(None, line.split(mark))
    opening = rf"^[{mark}]*+{re.escape(first)}(?P<delimiter>[{mark}]).*"
    alike = re.finditer(opening, text, re.MULTILINE)
    # `Date,3 April` above `Date,Benchmark,Time` is a title row.
    return [x for x in alike if _fit(x[0], mark)[0] > (second not in x[0].split(mark))]


def _fit(line: str, delimiter: str) -> tuple[int, int]:
    """How many of a line's cells are titles that we know, and how many it has. Zeros for a row."""
    if delimiter not in line or len(line) > GLANCE:
        return 0, 0
    cells = next(csv_reader([line], delimiter=delimiter, skipinitialspace=True))
    titles = [title for cell in cells if (title := cell.strip(" #\t"))]
    if len(titles) < 2 or any(len(x) > _LONGEST_TITLE or split_figure(x) for x in titles):
        return 0, 0
    if is_units(titles) and not any(titled(0, title).role in ROLES for title in titles):
        return 0, 0
    known = sum(map(_is_known_title, titles))
    return (known, len(titles)) if known else (0, 0)


def _is_known_title(title: str) -> bool:
    has_role = titled(0, title).role in (*ROLES, "unit", "figure")
    return has_role or bool(SURE_COUNTERS.fullmatch(plain(title)))


def titles_of(table: Table) -> list[str]:
    if any(len(title) > _LONGEST_TITLE for title in table.columns):
        raise ReadError("a column's title is too long", "check the header's quotes")
    return [" ".join(normalize("NFKC", title).lstrip("#").split()) for title in table.columns]


def is_units(row: Sequence[str]) -> bool:
    """Whether this row is the header's second line, with no unit under the first title."""
    texts = [cell.strip("()[]-") for cell in row]
    has_units = any(is_known(typed_unit(text)) for text in texts)
    return (
        has_units
        and texts[0].lower() in ("", "unit", "units")
        and not any(map(split_figure, texts))
    )
