"""The JSON form (`-j`): an object on each line."""

import re
from collections.abc import Iterator

from msgspec import Struct

from benchbook.formats.perf_stat.blocks import Entry, Row, started
from benchbook.readers import File, json_lines, shaped
from benchbook.records import Problem

# perf writes numbers with printf, so its JSON can hold decimal commas and a bare nan.
_DECIMAL_COMMA = re.compile(r'(:\s*"?-?\d++),(?=\d)')
_NOT_FINITE = re.compile(r'("\s*:\s*)-?(?:nan|inf)\b')
_LAST_COMMA = re.compile(r",\s*}$")


class _Line(Struct, rename="kebab"):
    event: str = ""
    counter_value: str | float | None = None
    unit: str = ""
    interval: float | None = None
    pcnt_running: float | None = None
    variance: float | None = None
    cpu: str | int | None = None
    core: str = ""
    cluster: str = ""
    cache: str = ""
    die: str = ""
    socket: str = ""
    node: str = ""
    thread: str = ""
    cgroup: str = ""

    @property
    def place(self) -> str:
        if self.cpu is not None:
            return f"CPU{self.cpu}"
        return self.core or self.cluster or self.cache or self.die or self.socket or self.node


def recognises(file: File) -> bool:
    return file.has(r'"counter-value"\s*:', r'"event"\s*:')


def entries(text: str) -> Iterator[Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        if start := started(line):
            yield start
        for each in json_lines(_repaired(line)):
            if isinstance(each, Problem):
                yield Problem(each.cause, line=number)
            elif row := _row(shaped(each[1], _Line, f"line {number}")):
                yield row


def _repaired(line: str) -> str:
    line = _NOT_FINITE.sub(r"\1null", _DECIMAL_COMMA.sub(r"\1.", line))
    return _LAST_COMMA.sub("}", line)


def _row(line: _Line) -> Row | None:
    """Return the line's row, or None if the line holds only a metric."""
    if not line.event or line.counter_value is None:
        return None
    count = line.counter_value
    return Row(
        event=line.event,
        count=count if isinstance(count, str) else f"{count:f}",
        unit=line.unit,
        time=line.interval,
        place=line.place,
        thread=line.thread,
        cgroup=line.cgroup,
        running=line.pcnt_running,
        error=line.variance,
    )
