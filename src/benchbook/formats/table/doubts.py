"""What was read one way, and may well have been meant another."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from benchbook.formats.table.cells import is_known, typed_unit
from benchbook.formats.table.layout import Layout
from benchbook.formats.table.titles import TIMES, Column, plain
from benchbook.records import Problem, Run
from benchbook.units import Unit

_RUN_TITLE = re.compile(r"\d+([/.-])\d+\1\d+|v\d+(?:\.\d+)+|(?=.*\d)[0-9a-f]{7,40}")


def about_columns(layout: Layout) -> Iterator[Problem]:
    for column in layout.having("untitled"):
        yield Problem(f"column {column.index + 1} has no title and was left out", "give it one")
    figures = layout.having("figure")
    kinds = Counter((c.name or c.title, typed_unit(c.unit).base, c.statistic) for c in figures)
    for (name, _, _), number in kinds.items():
        if number > 1:
            cause = f"{number} columns hold {name!r}, and were pooled as samples"
            yield Problem(cause, "if they are not repeats, title them differently")
    if title := next((c.name for c in figures if _RUN_TITLE.fullmatch(c.name)), None):
        cause = f"the column {title!r} was read as a counter, and not as a run"
        yield Problem(cause, "give each run its rows, with a date, commit or version column")
    if _ends_short(layout):
        cause = "the file ends within this row, so its last figure may be cut short"
        yield Problem(cause, "if it is whole, end it with a line break", layout.open_line)


def _ends_short(layout: Layout) -> bool:
    """Many editors end no last line, so that alone says nothing."""
    if not (layout.open_line and layout.rows and layout.columns[-1].role == "figure"):
        return False
    if len(layout.rows[-1][1]) != len(layout.columns):
        return False
    *above, last = layout.cells(layout.columns[-1])
    return last[-1:].isdigit() and any(above) and len(last) < min(map(len, filter(None, above)))


def about_run(run: Run, layouts: Sequence[Layout]) -> Iterator[Problem]:
    inputs = {name for layout in layouts for name in _possible_inputs(layout.having("figure"))}
    uses = Counter(counter.name for counter in {each.counter for each in run.measurements})
    for each in run.measurements:
        name, unit = each.counter.name, each.counter.dimension
        if uses[name] > 1 and not is_known(Unit(unit)):
            which = f"the unit {unit!r}" if unit else "no unit"
            cause = f"some figures of {name!r} have {which}, so they are another counter"
            yield Problem(cause, "check their units")
        elif name in inputs and (not unit or name.endswith("size")) and len(set(each.samples)) > 1:
            cause = f"rows that differ in {name!r} were pooled as samples"
            yield Problem(cause, f"if it is a parameter, title it 'param {name}'")


def _possible_inputs(figures: Sequence[Column]) -> set[str]:
    """People put what they varied before what they measured. A size can be either."""
    measured = (c for c in figures if c.unit or not c.name or TIMES.fullmatch(plain(c.name)))
    first = next((column.index for column in measured), 0)
    return {c.name for c in figures if c.index < first or c.name.endswith("size")}
