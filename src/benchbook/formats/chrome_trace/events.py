"""Parsing of a trace, which is an array of events or an object that holds such an array."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, field

from benchbook.readers import documents, shaped
from benchbook.records import Problem

# ONNX Runtime does not escape quotes or backslashes in a node's name.
_RAW_NAME = re.compile(r'^({"cat" : "Node",(?>.*?"name" :"))(.*?)(?=","args" : )', re.MULTILINE)


class Event(Struct, frozen=True):
    """A trace event. Times are in microseconds, regardless of `displayTimeUnit`."""

    ph: str = ""
    name: str = ""
    cat: str | None = None
    ts: float = 0
    dur: float | None = None
    pid: int | str | None = None
    tid: int | str | None = None
    id: Any = None
    id2: Any = None
    args: Any = None

    @property
    def identity(self) -> str:
        return str(self.id2 or self.id)

    @property
    def arguments(self) -> dict[str, Any]:
        return self.args if isinstance(self.args, dict) else {}

    def number(self, key: str) -> float | None:
        """Return an argument as a float if it is a number or a numeric string, else None."""
        try:
            return float(self.arguments[key])
        except (KeyError, TypeError, ValueError, OverflowError):
            return None


class Device(Struct, frozen=True):
    name: str = ""


class Header(Struct, frozen=True, rename="camel"):
    """The top-level keys that we read. The others can hold personal data."""

    trace_events: list[Event] = []
    beginning_of_time: float | None = None
    base_time_nanoseconds: float = 0
    devices: list[Device] = field(default=[], name="deviceProperties")


@dataclass(frozen=True, slots=True)
class Trace:
    text: str
    header: Header
    events: list[Event]
    """Sorted by time."""


def traces(text: str) -> Iterator[Trace | Problem]:
    text = _RAW_NAME.sub(lambda found: found[1] + json.dumps(found[2])[1:-1], text)
    # An array is parsed event by event, because the format allows a missing closing bracket.
    bare_events = []
    for document in documents(text):
        if "traceEvents" in document.value:
            header = shaped(document.value, Header)
            yield Trace(document.text, header, _sort_by_time(header.trace_events))
        elif "ph" in document.value:
            bare_events.append(document)
    if bare_events:
        after = text.rpartition(bare_events[-1].text)[2]
        if not re.match(r"[\s,]*(?:{\s*}\s*)?]", after):
            cause = "the array of events is not closed, so later ones may be missing"
            yield Problem(cause, "let the program end its trace")
        events = shaped([each.value for each in bare_events], list[Event])
        yield Trace("\n".join(each.text for each in bare_events), Header(), _sort_by_time(events))


def _sort_by_time(events: list[Event]) -> list[Event]:
    return sorted(events, key=lambda event: event.ts)
