"""Finding a table's headers among its title rows."""

import re
from collections.abc import Sequence
from itertools import islice
from unicodedata import normalize

from benchbook.errors import ReadError
from benchbook.formats.table.cells import is_known, split_figure, typed_unit
from benchbook.formats.table.titles import COUNTER_TITLES, ROLES, plain, titled
from benchbook.readers import Table
from benchbook.readers.tables import csv_reader

_FIRST_LINES = 40
SNIFF_LENGTH = 50_000
_MAX_TITLE_LENGTH = 100


def find_headers(text: str) -> list[re.Match[str]]:
    """Return the likeliest header in the first lines, and every other that starts the same way."""
    lines = (line[0] for line in islice(re.finditer(r".+", text[:SNIFF_LENGTH]), _FIRST_LINES))
    # Skip Markdown tables: they are reports made from results stored elsewhere.
    candidates = [(x, mark) for x in lines for mark in (",;\t" if x.startswith("|") else ",;\t|")]
    line, mark = max(candidates, key=lambda candidate: _header_score(*candidate), default=("", ","))
    if not any(_header_score(line, mark)):
        remedy = "title the columns, as in `benchmark,time (ms)` or `benchmark,counter,value,unit`"
        raise ReadError("the table has no header", remedy)
    first, second, *_ = filter(None, line.split(mark))
    opening = rf"^[{mark}]*+{re.escape(first)}(?P<delimiter>[{mark}]).*"
    alike = re.finditer(opening, text, re.MULTILINE)
    # `Date,3 April` above `Date,Benchmark,Time` is a title row.
    return [x for x in alike if _header_score(x[0], mark)[0] > (second not in x[0].split(mark))]


def _header_score(line: str, delimiter: str) -> tuple[int, int]:
    """Score a line as a header: (known titles, all titles), or (0, 0) if it is not one."""
    if delimiter not in line or len(line) > SNIFF_LENGTH:
        return 0, 0
    cells = next(csv_reader([line], delimiter=delimiter, skipinitialspace=True))
    titles = [title for cell in cells if (title := cell.strip(" #\t"))]
    if len(titles) < 2 or any(len(x) > _MAX_TITLE_LENGTH or split_figure(x) for x in titles):
        return 0, 0
    if is_units(titles) and not any(titled(0, title).role in ROLES for title in titles):
        return 0, 0
    known = sum(map(_is_known_title, titles))
    return (known, len(titles)) if known else (0, 0)


def _is_known_title(title: str) -> bool:
    has_role = titled(0, title).role in (*ROLES, "unit", "figure")
    return has_role or bool(COUNTER_TITLES.fullmatch(plain(title)))


def titles_of(table: Table) -> list[str]:
    if any(len(title) > _MAX_TITLE_LENGTH for title in table.columns):
        raise ReadError("a column's title is too long", "check the header's quotes")
    return [" ".join(normalize("NFKC", title).lstrip("#").split()) for title in table.columns]


def is_units(row: Sequence[str]) -> bool:
    """True if the row is a header's second line: units, with none under the first title."""
    texts = [cell.strip("()[]-") for cell in row]
    has_units = any(is_known(typed_unit(text)) for text in texts)
    return (
        has_units
        and texts[0].lower() in ("", "unit", "units")
        and not any(map(split_figure, texts))
    )
