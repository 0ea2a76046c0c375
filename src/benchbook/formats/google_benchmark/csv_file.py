"""`--benchmark_format=csv`."""

from collections.abc import Iterator, Mapping

from benchbook.errors import ReadError
from benchbook.formats.google_benchmark import context
from benchbook.formats.google_benchmark.rows import Row, fold, times
from benchbook.reading import File, Table, decimal_mark, header_pattern, parse_number, table_at
from benchbook.reading.numbers import DecimalMark
from benchbook.records import Problem, Run

_HEADER = header_pattern("name", "iterations", "real_time")
_TEXTS = ("name", "time_unit", "label", "error_occurred", "error_message")
_FIGURES = ("iterations", "real_time", "cpu_time", "bytes_per_second", "items_per_second")


def recognises(file: File) -> bool:
    return bool(_HEADER.search(file.text))


def read(file: File) -> Iterator[Run | Problem]:
    for printed in context.executions(file.text, _HEADER):
        text = "\n".join(line for _, line in printed.lines)
        headers = list(_HEADER.finditer(text))
        rows: list[Row | Problem] = []
        for header, end in zip(headers, [*(h.start() for h in headers[1:]), None], strict=True):
            rows += _rows(table_at(text[:end], header, printed.lines[0][0]), file.hints.decimal)
        yield from (row for row in rows if isinstance(row, Problem))
        measurements, failures = fold([row for row in rows if isinstance(row, Row)])
        labels = yield from context.labels(printed.context)
        yield Run(f"{printed.context.get('date', '')}\n{text}", measurements, labels, failures)


def _rows(table: Table, decimal: DecimalMark | None) -> Iterator[Row | Problem]:
    fixed = (*_TEXTS, *_FIGURES)
    columns = [name.lower() if name.lower() in fixed else name for name in table.columns]
    complete = {}
    for line, cells in table.rows:
        if len(cells) >= min(len(columns), len(fixed)) and any(cells[1:]):
            complete[line] = dict(zip(columns, cells, strict=False))
        elif cells[1:] and cells[1].isdecimal():
            yield Problem("this row is incomplete and was left out", line=line)
    figures = (text for row in complete.values() for key, text in row.items() if key not in _TEXTS)
    decimal = decimal or decimal_mark(figures, None if table.delimiter == ";" else "point")
    for line, row in complete.items():
        try:
            yield from _row(row, decimal)
        except ReadError as error:
            raise ReadError(error.cause, error.remedy, line) from None


def _row(cells: Mapping[str, str], decimal: DecimalMark) -> Iterator[Row]:
    name, stopped = cells["name"], cells.get("error_occurred", "").lower()
    if stopped == "true" or (stopped and not cells["real_time"]):
        yield Row(
            name, aggregate="", error=cells.get("error_message", ""), skipped=stopped != "true"
        )
        return
    if name.endswith(("_BigO", "_RMS")) and not cells["iterations"]:
        return
    figures = {}
    for column, text in cells.items():
        if column and text and column not in _TEXTS:
            if (figure := parse_number(text, decimal)) is None:
                raise ReadError(f"{text!r} under {column} is not a number", "correct that cell")
            figures[column] = figure
    iterations = figures.pop("iterations", None)
    if unit := cells.get("time_unit", "ns"):
        figures |= times(unit, real_time=figures.get("real_time"), cpu_time=figures.get("cpu_time"))
    yield Row(
        name, figures, fractions=not unit, iterations=iterations, label=cells.get("label", "")
    )
