"""The tables of `IProfiler::AnalyzeEventsAndWriteResults`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchbook.formats.armnn.events import Event, Profile
from benchbook.readers import NUMBER, incomplete_row
from benchbook.records import Problem
from benchbook.units import parse_unit

HEADER = re.compile(
    r"Event (Sequence|Stats) - Name(?: *\| *\w+ \(ms\)){3,4} *\| *(?:Device|Count) *$"
)

# The headers say ms, but since release 18.11 the figures are microseconds.
_SECONDS = parse_unit("us").to_base
# After 12 days of uptime the timestamps fill their columns and run together, so split them after
# six decimals.
_FIXED = r"(-?\d++\.\d{6})\s*+"
_ROWS = {
    "Sequence": re.compile(rf"(?<=\s){_FIXED * 3}(\S++)$"),
    "Stats": re.compile(rf"(?<=\s)({NUMBER})\s++({NUMBER})\s++({NUMBER})\s++{NUMBER}\s++(\d++)$"),
}


@dataclass
class _Table:
    kind: str
    line: int
    rows: list[re.Match[str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(row.string for row in self.rows)


@dataclass
class _OpenEvent:
    """An open event, which may be the parent of the next row."""

    event: Event
    stop: float
    seen: Counter[str] = field(default_factory=Counter)


def profiles(text: str, first_line: int) -> Iterator[Profile | Problem]:
    tables: list[_Table] = []
    for item in _tables(text, first_line):
        if isinstance(item, Problem):
            yield item
        else:
            tables.append(item)
    sequences = [table for table in tables if table.kind == "Sequence"]
    yield from (Profile(_nest(table.rows), table.text) for table in sequences)
    if tables and not sequences:
        cause = "without the event sequence there are no samples, and layers of one name are merged"
        yield Problem(cause, "keep the whole output", tables[-1].line)
        yield Profile(_summarise(tables[-1].rows), tables[-1].text)
    elif tables and tables[-1].kind == "Sequence":
        cause = "no statistics follow this event sequence, so it may be cut short"
        yield Problem(cause, line=tables[-1].line)


def _tables(text: str, first_line: int) -> Iterator[_Table | Problem]:
    """Yield each table, skipping the faulty copies printed under each inference.

    A table is yielded empty, and its rows are added as the scan continues.
    """
    table, in_copy = None, False
    for number, line in enumerate(map(str.strip, text.split("\n")), first_line):
        if line.startswith(("> Begin Inference", "> End Inference")):
            table, in_copy = None, "Begin" in line
        elif header := HEADER.search(line):
            table = None if in_copy else _Table(header[1], number)
            if table:
                yield table
        elif table and (row := _ROWS[table.kind].search(line)):
            table.rows.append(row)
        elif table and table.kind == "Stats" and table.rows and not line:
            table = None
        elif table and re.search(r"\s\d++\.\d", line) and not re.match(r"\w+: ", line):
            yield incomplete_row(number)


def _name(row: re.Match[str]) -> str:
    return row.string[: row.start()].strip()


def _nest(rows: Sequence[re.Match[str]]) -> dict[str, Event]:
    """Build the event tree from start and stop times. A repeated root adds a sample."""
    roots: dict[str, Event] = {}
    stack: list[_OpenEvent] = []
    for row in rows:
        name, backend = _name(row), row[4]
        duration, start, stop = map(float, row.group(1, 2, 3))
        while stack and (start >= stack[-1].stop or stop > stack[-1].stop):
            stack.pop()
        siblings = roots
        if stack:
            siblings, seen = stack[-1].event.children, stack[-1].seen
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
        details = {} if backend == "Unknown" else {"Backend": backend}
        event = siblings.setdefault(name, Event(details=details))
        event.times.append(_SECONDS(duration))
        stack.append(_OpenEvent(event, stop))
    return roots


def _summarise(rows: Sequence[re.Match[str]]) -> dict[str, Event]:
    events = {}
    for row in rows:
        mean, minimum, maximum = (_SECONDS(float(figure)) for figure in row.group(1, 2, 3))
        stated = {"mean": mean, "min": minimum, "max": maximum, "count": float(row[4])}
        events[_name(row)] = Event(stated=stated)
    return events
