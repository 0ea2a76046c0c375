"""`--benchmark_format=csv`."""

import csv
import re
from collections.abc import Iterator, Mapping

from benchbook.errors import ReadError
from benchbook.formats.google_benchmark import context
from benchbook.formats.google_benchmark.rows import Row, fold, times
from benchbook.reading import File
from benchbook.records import Problem, Run

_HEADER = re.compile(r'^ *"?name"?([,;\t]) *"?iterations"?\1 *"?real_time\b', re.I | re.MULTILINE)
_NOT_COUNTERS = (
    *("name", "iterations", "real_time", "cpu_time", "time_unit"),
    *("label", "error_occurred", "error_message"),
)
_COLUMNS = (*_NOT_COUNTERS, "bytes_per_second", "items_per_second")


def recognises(file: File) -> bool:
    return bool(_HEADER.search(file.text))


def read(file: File) -> Iterator[Run | Problem]:
    for printed in context.executions(file.text, _HEADER):
        rows, content = [], [str(printed.context.get("date", ""))]
        columns: list[str] = []
        delimiter = ","
        for number, line in printed.lines:
            header = _HEADER.match(line)
            delimiter = header[1] if header else delimiter
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            cells = [cell.strip() for cell in cells]
            if header:
                columns = [cell.lower() if cell.lower() in _COLUMNS else cell for cell in cells]
            elif len(cells) >= min(len(columns), len(_COLUMNS)) and cells[0]:
                try:
                    rows += _row(dict(zip(columns, cells, strict=False)), delimiter)
                except ReadError as error:
                    raise ReadError(error.cause, error.remedy, number) from None
                content.append(line)
            elif line.startswith('"') and any(cells):
                yield Problem("this row is incomplete and was left out", line=number)
        measurements, failures = fold(rows)
        labels = yield from context.labels(printed.context)
        yield Run("\n".join(content), measurements, labels, failures)


def _row(cells: Mapping[str, str], delimiter: str) -> list[Row]:
    name = cells["name"]
    if stopped := cells.get("error_occurred", "").lower():
        message = cells.get("error_message", "")
        if stopped == "true" or not cells["real_time"]:
            return [Row(name, aggregate="", error=message, skipped=stopped != "true")]
    if name.endswith(("_BigO", "_RMS")) and not cells["iterations"]:
        return []

    def number(column: str) -> float | None:
        text = cells.get(column, "")
        try:
            # A spreadsheet that writes decimal commas separates its cells by semicolons.
            return float(text.replace(",", ".") if delimiter == ";" else text) if text else None
        except ValueError:
            raise ReadError(
                f"{text!r} under {column} is not a plain number", "use the tool's own file"
            ) from None

    unit = cells.get("time_unit", "ns")
    if not unit:
        return [Row(name, fractions=True, iterations=number("iterations"))]
    figures = times(unit, real_time=number("real_time"), cpu_time=number("cpu_time"))
    for column in cells:
        if column and column not in _NOT_COUNTERS and (figure := number(column)) is not None:
            figures[column] = figure
    return [Row(name, figures, iterations=number("iterations"), label=cells.get("label", ""))]
