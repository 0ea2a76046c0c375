"""`-rf csv` and `-rf scsv`: a row for each score, in the locale's numbers."""

import re
from collections.abc import Iterator

from benchbook.formats.jmh import scores
from benchbook.reading import File, Table, decimal_mark, header_pattern, parse_number, table_at
from benchbook.reading.numbers import DecimalMark
from benchbook.records import Measurement, Problem, Run, measure

_HEADER = header_pattern("Benchmark", "Mode", "Threads", "Samples", "Score")
_FIXED_COLUMNS = 7
_PARAM = re.compile(r"Param: ?", re.IGNORECASE)


def recognises(file: File) -> bool:
    return bool(_HEADER.search(file.text))


def read(file: File) -> Iterator[Run | Problem]:
    headers = list(_HEADER.finditer(file.text))
    line = 1 + file.text.count("\n", 0, headers[0].start())
    for header, following in zip(headers, [*headers[1:], None], strict=True):
        text = file.text[header.start() : following and following.start()]
        if own := _HEADER.match(text):
            yield from _run(table_at(text, own, line), file.hints.decimal)
        line += text.count("\n")


def _run(table: Table, hint: DecimalMark | None) -> Iterator[Run | Problem]:
    width = max(_FIXED_COLUMNS, sum(map(bool, table.columns)))
    rows = [(line, cells) for line, cells in table.rows if len(cells) >= width]
    # JMH writes the confidence level, 99.9%, with the same mark as the scores.
    usual: DecimalMark = "comma" if "99,9" in "".join(table.columns) else "point"
    decimal = hint or decimal_mark((cell for _, cells in rows for cell in cells[4:6]), usual)
    measurements = []
    for line, cells in table.rows:
        if len(cells) >= width and (found := _measurement(table.columns, cells, decimal)):
            measurements += found
        else:
            yield Problem("this row lacks its threads, score or unit, and was left out", line=line)
    yield Run("\n".join(",".join(cells) for _, cells in rows), tuple(measurements))


def _measurement(columns: list[str], cells: list[str], decimal: DecimalMark) -> list[Measurement]:
    name, mode, threads, count, score, margin, spelling = cells[:_FIXED_COLUMNS]
    workers = parse_number(threads, decimal)
    if not (workers and workers.is_integer() and spelling):
        return []
    method, _, label = name.partition(":")
    params = {
        title[found.end() :]: cell
        for title, cell in zip(columns, cells, strict=False)
        if cell and (found := _PARAM.match(title))
    }
    counter, unit = scores.secondary(label, spelling, method) if label else scores.primary(spelling)
    return measure(
        scores.benchmark_named(method, params, mode.lower(), int(workers)),
        counter,
        unit,
        stated={"margin": parse_number(margin, decimal), "count": parse_number(count, decimal)},
        figure=parse_number(score, decimal),
    )
