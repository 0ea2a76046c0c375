"""What `benchbook export` writes, as CSV, JSON Lines or JSON."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from math import isclose, isfinite
from typing import Annotated, Any

from msgspec import Meta, Struct

from benchbook.errors import ReadError
from benchbook.formats.table.cells import read_dates
from benchbook.readers import (
    File,
    Format,
    arrays,
    documents,
    header_pattern,
    json_lines,
    parse_number,
    shaped,
    slashed_benchmark,
    table_at,
)
from benchbook.readers.numbers import DecimalMark
from benchbook.records import (
    Benchmark,
    Counter,
    Failure,
    Labels,
    Measurement,
    Problem,
    Profiler,
    Run,
    median,
)
from benchbook.units import usual_direction

Name = Annotated[str, Meta(min_length=1)]
Entry = tuple[int | None, dict[str, Any]]
"""A row's line number (None if it has no line of its own) and its fields."""

_REQUIRED_KEYS = ("run", "benchmark", "profiler", "counter", "value", "samples")
_HEADER = header_pattern(r"\w++", r"\w++")
_JSON_CELLS = ("scope", "samples", "stated", "details", "parameters", "failed", "derived")
# The apostrophe that stops a spreadsheet from running a cell as a formula.
_FORMULA_GUARD = re.compile(r"\A'(?='*[=+\-@\t\n])")


class _Row(Struct):
    run: float | str
    benchmark: Name
    counter: Name
    value: float
    profiler: str = ""
    machine: str | None = None
    date: str | None = None
    commit: str | None = None
    commit_date: str | None = None
    branch: str | None = None
    suite: str = ""
    family: str | None = None
    parameters: dict[str, str] = {}
    scope: tuple[str, ...] = ()
    library: str = ""
    unit: str = ""
    dimension: str | None = None
    scale: float = 1
    samples: tuple[float, ...] = ()
    stated: dict[str, float] = {}
    details: dict[str, str] = {}
    version: str | None = None
    failed: bool = False
    derived: bool = False

    def __post_init__(self) -> None:
        if not all(map(isfinite, (self.value, self.scale, *self.samples, *self.stated.values()))):
            raise ValueError("a figure is not finite")


def recognises(file: File) -> bool:
    is_json = file.has(r'"run"\s*:\s*\d', *(rf'"{key}"\s*:' for key in _REQUIRED_KEYS))
    return is_json or bool(_header(file.text))


def _header(text: str) -> re.Match[str] | None:
    for found in _HEADER.finditer(text, 0, 10_000):
        line = text[found.start() : found.start() + 1000].partition("\n")[0]
        if {title.strip(' "') for title in line.lower().split(found["delimiter"])} >= {
            *_REQUIRED_KEYS
        }:
            return found
    return None


def read(file: File) -> Iterator[Run | Problem]:
    header = _header(file.text)
    runs: dict[object, list[_Row]] = defaultdict(list)
    lines: dict[str, int | None] = {}
    for entry in _from_csv(file, header) if header else _from_json(file):
        if isinstance(entry, Problem):
            yield entry
            continue
        line, fields = entry
        try:
            row = shaped(fields, _Row)
        except ReadError as error:
            raise ReadError(error.cause, error.remedy, line) from None
        # One file may hold exports of two books, and each book numbers its runs from 1.
        runs[row.run, row.machine, row.date, row.commit].append(row)
        lines |= {text: line for text in (row.date, row.commit_date) if text}
    dates = read_dates(lines, file.hints.date_order)
    yield from (_run(rows, dates) for rows in runs.values())


def _from_json(file: File) -> Iterator[Entry | Problem]:
    if file.has(r"(?:\A\s*+|^)\[\s*+\{"):
        return ((None, fields) for each in arrays(file.text) for fields in each.value)
    if file.has(r'^ *+\{ *+"'):
        return json_lines(file.text)
    return ((None, each.value) for each in documents(file.text))


def _from_csv(file: File, header: re.Match[str]) -> Iterator[Entry | Problem]:
    table = table_at(file.text, header, exact=True)
    keys = [title.strip().lower() for title in table.columns]
    complete_rows = yield from table.whole_rows()
    rows = {line: dict(zip(keys, cells, strict=False)) for line, cells in complete_rows}
    decimal = file.hints.decimal or table.decimal_mark(
        row.get("value", "") for row in rows.values()
    )
    for line, row in rows.items():
        yield line, {k: _field(k, text, decimal) for k, text in row.items() if _has_value(k, text)}


def _has_value(key: str, text: str) -> bool:
    """False for an empty cell, which means the default. An empty `dimension` means a count."""
    return bool(text) or key == "dimension"


def _field(key: str, text: str, decimal: DecimalMark) -> object:
    """Decode a CSV cell. An invalid one stays text, so that validation reports it by name."""
    if key in ("value", "scale"):
        return text if (number := parse_number(text, decimal)) is None else number
    if key not in _JSON_CELLS:
        return _FORMULA_GUARD.sub("", text)
    try:
        return json.loads(text.lower() if text.isalpha() else text)
    except ValueError:
        return text


def _run(rows: Sequence[_Row], dates: Mapping[str, datetime]) -> Run:
    first = rows[0]
    labels = Labels(
        machine=first.machine or None,
        date=dates.get(first.date or ""),
        commit=first.commit or None,
        commit_date=dates.get(first.commit_date or ""),
        branch=first.branch or None,
    )
    measurements = tuple(map(_measurement, rows))
    failed = dict.fromkeys(each.benchmark for each in measurements if each.failed)
    # The run number and derived counters are left out, so they do not change the run's identity.
    figures = sorted(
        (row.suite, row.benchmark, row.scope, row.profiler, row.counter, f"{row.value:.12g}")
        for row in rows
        if not row.derived
    )
    content = json.dumps([labels.machine, labels.date, labels.commit, figures], default=str)
    return Run(content, measurements, labels, tuple(map(Failure, failed)))


def _measurement(row: _Row) -> Measurement:
    benchmark = slashed_benchmark(row.benchmark, row.suite)
    if row.family is not None:
        benchmark = Benchmark(row.benchmark, row.family, tuple(row.parameters.items()), row.suite)
    dimension = row.unit if row.dimension is None else row.dimension
    counter = Counter(
        Profiler(row.library, row.profiler),
        row.counter,
        dimension,
        unit=None if dimension else row.unit or None,
        better=usual_direction(dimension),
    )
    return Measurement(
        benchmark,
        counter,
        row.value,
        row.samples,
        row.stated,
        row.scope,
        row.details,
        row.version,
        row.failed,
        intervals=_is_total(row.value, row.samples),
        scaled_by=None if row.scale == 1 else row.scale,
    )


def _is_total(value: float, samples: Sequence[float]) -> bool:
    """True if the value is the sum of the samples, which makes them intervals."""
    return bool(samples) and value != median(samples) and isclose(value, sum(samples))


FORMATS = (Format("export", recognises, read),)
