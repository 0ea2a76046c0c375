"""Finding a table's header among its title rows, and settling what each column is."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from unicodedata import normalize

from benchbook.errors import ReadError
from benchbook.formats.table.cells import (
    FAILED,
    MISSING,
    SKIPPED,
    is_known,
    split_figure,
    typed_unit,
)
from benchbook.formats.table.titles import ROLES, SURE_NAMES, Column, plain, split_unit, titled
from benchbook.reading import File, Table, table_at

_FIRST_LINES = 40
_GLANCE = 50_000
_LONGEST_TITLE = 100
_CLOCK_OR_DATE = re.compile(r"\d\d?:\d\d|\d+[/-]\d+[/-]\d")
_SPEEDS = ("B/s", "ops/s", "1/s", "flops", "flops/s", "frames/s", "items/s", "tokens/s", "req/s")
_SURE_COUNTERS = re.compile(
    r"(?:cpu |npu |gpu |total )?cycles|instructions|ipc|latency|throughput|(?:cache|branch) misses"
    r"|(?:peak |max )(?:memory|rss)|(?:cpu|wall|wall clock) time"
)


@dataclass(frozen=True, slots=True)
class Layout:
    delimiter: str
    columns: list[Column]
    rows: list[tuple[int, list[str]]]

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def cells(self, column: Column) -> Iterator[str]:
        return (row[column.index] for _, row in self.rows if column.index < len(row))

    def filled(self, column: Column) -> list[str]:
        """The cells that do not just stand for a missing figure."""
        absent = (MISSING, FAILED, SKIPPED)
        return [cell for cell in self.cells(column) if not any(x.fullmatch(cell) for x in absent)]


def recognises(file: File) -> bool:
    """Names beside numbers could be anything, so a title or a unit must speak of performance."""
    try:
        layout = find_layout(file.text[:_GLANCE])
    except ReadError:
        return False
    figures = [c for c in layout.having("figure") if _holds_figures(c, layout)]
    names = layout.having("benchmark")
    if not figures or layout.columns[0].title.startswith(("{", "[", "<")):
        return False
    if names and plain(names[0].title) in SURE_NAMES:
        return True
    is_named = any(column.index < figures[-1].index for column in names)
    return bool(is_named or layout.having("commit")) and _is_about_speed(layout, figures)


def _holds_figures(column: Column, layout: Layout) -> bool:
    found = [bool(split_figure(cell)) for cell in layout.filled(column)]
    return any(found) if column.unit else 2 * sum(found) > len(found)


def _is_about_speed(layout: Layout, figures: Sequence[Column]) -> bool:
    counters = {column.name for column in figures}
    counters.update(*map(layout.cells, layout.having("counter")))
    spellings = {column.unit for column in figures}
    spellings.update(*map(layout.cells, layout.having("unit")))
    spellings.update(f[1] for c in figures for cell in layout.cells(c) if (f := split_figure(cell)))
    return any(_SURE_COUNTERS.fullmatch(plain(name)) for name in counters) or any(
        unit.base in _SPEEDS or (unit.base == "s" and unit.times == 1)
        for unit in map(typed_unit, spellings)
    )


def find_layout(text: str) -> Layout:
    # One accent can be typed in two ways, which must not make two benchmarks.
    text = normalize("NFC", text)
    _, header = max(_headers(text), key=lambda each: each[0], default=(0, None))
    if not header:
        remedy = "title the columns, as in `benchmark,time (ms)` or `benchmark,counter,value,unit`"
        raise ReadError("the table has no header", remedy)
    table = table_at(text, header)
    # Tables that were appended to one another repeat the header.
    rows = [(line, row) for line, row in table.rows if row != table.columns]
    titles = _titles(table)
    if rows and _is_units(rows[0][1]):
        units = (cell.strip("()[]-") for cell in rows.pop(0)[1][: len(titles)])
        titles = [f"{t} ({u})" if u else t for t, u in zip_longest(titles, units, fillvalue="")]
    columns = _contested([titled(index, title) for index, title in enumerate(titles)])
    layout = Layout(table.delimiter, columns, rows)
    return replace(layout, columns=_with_statistics([_settled(c, layout) for c in columns]))


def _headers(text: str) -> Iterator[tuple[tuple[int, int], re.Match[str]]]:
    """Each way to read one of the first lines as a header, with how well it fits."""
    for line in islice(re.finditer(r".+", text[:_GLANCE]), _FIRST_LINES):
        # A table in Markdown is a report, made from results that lie elsewhere.
        for delimiter in ",;\t" if line[0].startswith("|") else ",;\t|":
            if delimiter not in line[0]:
                continue
            cells = next(csv.reader([line[0]], delimiter=delimiter, skipinitialspace=True))
            titles = [title for cell in cells if (title := cell.strip(" #\t"))]
            if any(len(title) > _LONGEST_TITLE or split_figure(title) for title in titles):
                continue
            roles = [titled(0, title).role for title in titles]
            fit = sum(role in (*ROLES, "figure") for role in roles)
            opening = re.compile(f".*?(?P<delimiter>[{delimiter}])").match(text, line.start())
            if fit and opening and len(titles) > 1:
                yield (fit, len(titles)), opening


def _titles(table: Table) -> list[str]:
    if any(len(title) > _LONGEST_TITLE for title in table.columns):
        raise ReadError("a column's title is too long", "check the header's quotes")
    return [" ".join(normalize("NFKC", title).lstrip("#").split()) for title in table.columns]


def _is_units(row: Sequence[str]) -> bool:
    """Whether this row is the header's second line, with nothing under the first title."""
    texts = [cell.strip("()[]-") for cell in row]
    has_units = any(is_known(typed_unit(text)) for text in texts)
    return has_units and not texts[0] and not any(map(split_figure, texts))


def _contested(columns: Sequence[Column]) -> list[Column]:
    """One column keeps each role. In `benchmark,model,time`, the model is a parameter."""

    def rank(column: Column) -> int:
        return ROLES[column.role].split("|").index(plain(column.title))

    winners = {
        role: min((each for each in columns if each.role == role), key=rank, default=None)
        for role in ROLES
    }
    losing = {"benchmark": "parameter", "counter": "parameter", "machine": "parameter"}
    return [
        each
        if winners.get(each.role, each) is each
        else replace(each, role=losing.get(each.role, "detail"))
        for each in columns
    ]


def _settled(column: Column, layout: Layout) -> Column:
    """Let the cells decide what the title leaves open."""
    if column.name == "size" and any(c.index < column.index for c in layout.having("figure")):
        # Before the figures it is the input's size, and among them the output's.
        column = replace(column, role="")
    if column.role not in ("", "ordinal", "figure"):
        return column
    cells = layout.filled(column)
    if column.role == "ordinal":
        return _ordinal(column, cells, layout)
    if plain(column.title) == "time" and cells and _CLOCK_OR_DATE.match(cells[0]):
        return replace(column, role="clock" if layout.having("date") else "date")
    if plain(column.title) == "result" and not any(map(split_figure, cells)):
        return replace(column, role="status")
    if column.role or 2 * sum(map(bool, map(split_figure, cells))) >= len(cells):
        return replace(column, role="figure")
    return replace(column, role="parameter", name=column.title.lower(), statistic="")


def _ordinal(column: Column, cells: Sequence[str], layout: Layout) -> Column:
    """Numbers only count rows or repeats. Words name runs, or else benchmarks."""
    if cells and column.index and not column.title:
        return replace(column, role="untitled")
    if all(cell.isdecimal() for cell in cells):
        return column
    if column.name == "run":
        return replace(column, role="meta")
    if column.index == 0 and not layout.having("benchmark"):
        return replace(column, role="benchmark")
    return replace(column, role="detail" if column.title else "untitled")


def _with_statistics(columns: Sequence[Column]) -> list[Column]:
    """`stddev` describes the figure before it. `max_rss`, with no `rss`, is a counter itself."""
    with_max = {c.name for c in columns if c.statistic == "max" and not c.unit}
    columns = [
        replace(c, unit="", statistic="min") if c.unit == "min" and c.name in with_max else c
        for c in columns
    ]
    centres = [c for c in columns if c.role == "figure" and c.statistic in ("", "mean", "median")]
    return [_owned(column, centres) if column.statistic else column for column in columns]


def _owned(column: Column, centres: Sequence[Column]) -> Column:
    owners = [c for c in centres if c.name == column.name]
    if not (owners or column.name):
        owners = [c for c in centres if c.index < column.index][-1:] or list(centres)
    if owners:
        return replace(column, name=owners[0].name, unit=column.unit or owners[0].unit)
    return replace(column, name=split_unit(column.title)[0].lower(), statistic="")
