"""From a table's rows to runs. Rows with equal labels are one run, and repeats are samples."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from benchbook.errors import ReadError
from benchbook.formats.table.cells import (
    FAILED,
    MISSING,
    SKIPPED,
    read_dates,
    split_figure,
    typed_unit,
)
from benchbook.formats.table.layout import Layout, find_layout
from benchbook.formats.table.titles import Column
from benchbook.reading import File, decimal_mark, parse_number, slashed_benchmark
from benchbook.reading.numbers import DecimalMark
from benchbook.records import (
    Benchmark,
    Counter,
    Failure,
    Labels,
    Measurement,
    Problem,
    Profiler,
    Run,
    Scope,
    measure,
)
from benchbook.units import PREFIXES, Unit, usual_direction

# The profiler of benchbook's own format, so that a history can move from one to the other.
_CUSTOM = Profiler("", "custom")
_COUNTER_NAMES = {"s": "time", "B": "memory"}
_SUMMARIES = ("total", "totals", "grand total", "average", "geomean")


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    cells: Mapping[str, Sequence[tuple[Column, str]]]
    """Those that are not empty, by their column's role."""
    has_value_column: bool

    def text(self, role: str) -> str:
        return self.cells[role][0][1] if role in self.cells else ""

    def named(self, role: str) -> dict[str, str]:
        return {column.name: text for column, text in self.cells.get(role, ())}

    @property
    def date(self) -> str:
        return f"{self.text('date')} {self.text('clock')}".strip()

    @property
    def is_summary(self) -> bool:
        is_placed = self.date or self.text("commit")
        return self.text("benchmark").lower() in _SUMMARIES and not is_placed


@dataclass(slots=True)
class _Series:
    """What the rows of one run say about one counter of one scope of one benchmark."""

    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """In base units, by statistic. Plain readings are under the empty name."""
    details: dict[str, str] = field(default_factory=dict)


def read(file: File) -> Iterator[Run | Problem]:
    layout = find_layout(file.text)
    items = list(_rows(layout, is_cut=not file.text.endswith("\n")))
    yield from (item for item in items if isinstance(item, Problem))
    rows = [item for item in items if isinstance(item, _Row)]
    decimal = file.hints.decimal or _decimal(rows, layout.delimiter)
    lines = {x: row.line for row in rows for x in (row.date, row.text("commit_date")) if x}
    dates = read_dates(lines, file.hints.date_order)
    runs: dict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        runs[_label_text(_labels(row, dates))].append(row)
    for group in runs.values():
        run = _run(group, _labels(group[0], dates), decimal)
        yield from _doubts(run, layout)
        yield run


def _rows(layout: Layout, is_cut: bool) -> Iterator[_Row | Problem]:
    width, is_named = len(layout.columns), bool(layout.having("benchmark"))
    has_value_column = any(not column.name for column in layout.having("figure"))
    for line, texts in layout.rows:
        if any(texts[width:]):
            remedy = f"put quotes around a cell that holds {layout.delimiter!r}"
            raise ReadError("this row has more cells than the header", remedy, line)
        cells = defaultdict(list)
        for column, text in zip(layout.columns, texts, strict=False):
            if text and not (column.role == "figure" and MISSING.fullmatch(text)):
                cells[column.role].append((column, text))
        if len(texts) < width and is_cut and line == layout.rows[-1][0]:
            yield Problem("this row is incomplete and was left out", line=line)
        elif not cells.keys() & {"figure", "status"}:
            yield Problem("this row has no figure and was left out", line=line)
        elif is_named and "benchmark" not in cells:
            yield Problem("this row names no benchmark and was left out", "fill it in", line)
        elif (row := _Row(line, dict(cells), has_value_column)).is_summary:
            yield Problem(f"the row {row.text('benchmark')!r} was left out as a summary", line=line)
        else:
            yield row
    for column in layout.having("untitled"):
        yield Problem(f"column {column.index + 1} has no title and was left out", "give it one")


def _decimal(rows: Sequence[_Row], delimiter: str) -> DecimalMark:
    cells = (text for row in rows for _, text in row.cells.get("figure", ()))
    numbers = [figure[0] for cell in cells if (figure := split_figure(cell))]
    # Only locales with a decimal comma group by points, and their spreadsheets write semicolons.
    is_plain = delimiter != ";" and not any("," in number for number in numbers)
    return decimal_mark(numbers, "point" if is_plain else None)


def _labels(row: _Row, dates: Mapping[str, datetime]) -> Labels:
    return Labels(
        machine=row.text("machine") or None,
        date=dates.get(row.date),
        commit=row.text("commit") or None,
        commit_date=dates.get(row.text("commit_date")),
        branch=row.text("branch") or None,
        meta=row.named("meta"),
    )


def _label_text(labels: Labels) -> str:
    facts = labels.machine, labels.date, labels.commit, labels.commit_date, labels.branch
    return json.dumps([*facts, labels.meta], default=str, sort_keys=True)


def _run(rows: Sequence[_Row], labels: Labels, decimal: DecimalMark) -> Run:
    series: dict[tuple[Benchmark, Scope, Counter], _Series] = defaultdict(_Series)
    failures = {}
    for row in rows:
        benchmark, scope = _benchmark(row), tuple(filter(None, [row.text("scope")]))
        for column, text in (*row.cells.get("status", ()), *row.cells.get("figure", ())):
            if FAILED.fullmatch(text) or SKIPPED.fullmatch(text):
                failures[benchmark] = Failure(benchmark, text, bool(SKIPPED.fullmatch(text)))
            elif column.role == "figure":
                counter, figure = _figure(row, column, text, decimal)
                # A row that failed has 0 for what it never reached.
                if figure or not FAILED.fullmatch(row.text("status")):
                    series[benchmark, scope, counter].figures[column.statistic].append(figure)
                    series[benchmark, scope, counter].details |= row.named("detail")
    failed = {benchmark for benchmark, failure in failures.items() if not failure.skipped}
    measurements = [
        measurement
        for key, each in series.items()
        for measurement in _measurement(*key, each, failed=key[0] in failed)
    ]
    # The figures and not their text, so that sorting or saving the table anew makes no new run.
    figures = sorted(
        (m.benchmark.suite, m.benchmark.name, m.scope, m.counter.name, f"{m.value:.12g}")
        for m in measurements
    )
    content = _label_text(labels) + json.dumps([figures, sorted(each.name for each in failures)])
    return Run(content, tuple(measurements), labels, tuple(failures.values()))


def _benchmark(row: _Row) -> Benchmark:
    base = slashed_benchmark(row.text("benchmark"), row.text("suite"))
    parameters = sorted(row.named("parameter").items())
    name = "/".join(filter(None, [base.name, *(f"{key}={text}" for key, text in parameters)]))
    return Benchmark(name, base.family or name, (*base.parameters, *parameters), base.suite)


def _figure(row: _Row, column: Column, text: str, decimal: DecimalMark) -> tuple[Counter, float]:
    number, suffix = split_figure(text) or ("", "")
    if (figure := parse_number(number, decimal)) is None:
        cause = f"{text!r} under {column.title!r} is not a number"
        raise ReadError(cause + f" with a decimal {decimal}" * bool(number), "correct it", row.line)
    # In a long table, the row's counter and unit are those of its value and not of other columns.
    is_value = not (column.name and row.has_value_column)
    stated = column.unit or (row.text("unit") if is_value else "")
    unit = typed_unit(stated if suffix in PREFIXES else suffix)
    name = " ".join(filter(None, [row.text("counter") if is_value else "", column.name]))
    usual = "throughput" if unit.base.endswith("/s") else _COUNTER_NAMES.get(unit.base, "value")
    counter = Counter(_CUSTOM, name or usual, unit.base, better=usual_direction(unit.base))
    return counter, unit.to_base(figure * PREFIXES.get(suffix, 1))


def _measurement(
    benchmark: Benchmark, scope: Scope, counter: Counter, series: _Series, failed: bool
) -> list[Measurement]:
    """One row's statistics are kept as stated. Of several rows, each is a sample."""
    figures = series.figures
    central = figures.get("") or figures.get("median") or figures.get("mean") or []
    stated = {name: each[0] for name, each in figures.items() if name and len(central) == 1}
    return measure(
        benchmark,
        counter,
        Unit(counter.dimension),
        samples=() if stated else central,
        stated=stated,
        figure=central[0] if central else None,
        scope=scope,
        details=series.details,
        failed=failed,
    )


def _doubts(run: Run, layout: Layout) -> Iterator[Problem]:
    """What was read one way, and may well have been meant another."""
    figures = layout.having("figure")
    sure = next((column.index for column in figures if column.unit or not column.name), 0)
    leading = {column.name for column in figures if column.index < sure}
    with_unit = {m.counter.name for m in run.measurements if m.counter.dimension}
    for each in run.measurements:
        name = each.counter.name
        if not each.counter.dimension and name in with_unit:
            cause = f"only some figures of {name!r} have a unit, so they are two counters"
            yield Problem(cause, "give each its unit")
        elif not each.counter.dimension and name in leading and len(set(each.samples)) > 1:
            cause = f"rows that differ in {name!r} were pooled as samples"
            yield Problem(cause, f"if it is a parameter, title it 'param {name}'")
