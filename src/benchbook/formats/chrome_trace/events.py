"""The events of a trace, which is an array of them or an object that holds one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, field

from benchbook.readers import documents, shaped
from benchbook.records import Problem

# ONNX Runtime writes a node's name as it is, even with quotes or backslashes in it.
_RAW_NAME = re.compile(r'^({"cat" : "Node",(?>.*?"name" :"))(.*?)(?=","args" : )', re.MULTILINE)


class Event(Struct, frozen=True):
    """Its times are in microseconds, whatever `displayTimeUnit` says."""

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
        """An argument that is a number, or a number in a string."""
        try:
            return float(self.arguments[key])
        except (KeyError, TypeError, ValueError, OverflowError):
            return None


class Device(Struct, frozen=True):
    name: str = ""


class Header(Struct, frozen=True, rename="camel"):
    """Only these keys are taken, since others can be personal."""

    trace_events: list[Event] = []
    beginning_of_time: float | None = None
    base_time_nanoseconds: float = 0
    devices: list[Device] = field(default=[], name="deviceProperties")


@dataclass(frozen=True, slots=True)
class Trace:
    text: str
    header: Header
    events: list[Event]
    """In order of time."""


def traces(text: str) -> Iterator[Trace | Problem]:
    text = _RAW_NAME.sub(lambda found: found[1] + json.dumps(found[2])[1:-1], text)
    # An array is read event by event, since the format lets its closing bracket be missing.
    loose = []
    for document in documents(text):
        if "traceEvents" in document.value:
            header = shaped(document.value, Header)
            yield Trace(document.text, header, _in_order(header.trace_events))
        elif "ph" in document.value:
            loose.append(document)
    if loose:
        after = text.rpartition(loose[-1].text)[2]
        if not re.match(r"[\s,]*(?:{\s*}\s*)?]", after):
            cause = "the array of events is not closed, so later ones may be missing"
            yield Problem(cause, "let the program end its trace")
        events = shaped([each.value for each in loose], list[Event])
        yield Trace("\n".join(each.text for each in loose), Header(), _in_order(events))


def _in_order(events: list[Event]) -> list[Event]:
    return sorted(events, key=lambda event: event.ts)
