"""The event lists in the `pmu` folder of ARM-software/data."""

import re
from collections.abc import Iterator

from msgspec import Struct

from benchbook.definitions import CounterDefinition, Definition, DeviceDefinition
from benchbook.formats.catalogues.entries import PMU, described, event_code, pmu
from benchbook.readers import File, Format, documents, shaped
from benchbook.records import Problem
from benchbook.units import counted

_LIBRARY = "Arm PMU data"
# The remnant of a bullet point in text copied from a manual.
_BULLET = re.compile(r"\+//\d ")
_ARCHITECTURE = re.compile(r"(?i:common|armv\d)")


class _Event(Struct):
    name: str = ""
    code: int | None = None
    description: str = ""
    trm_name: str = ""
    component: str = ""


class _EventList(Struct):
    events: list[_Event]
    cpu: str = ""
    architecture: str = ""
    counters: int | None = None


def recognises(file: File) -> bool:
    return file.has(r'"_type"\s*:\s*"Events"', r'"events"\s*:\s*\[')


def read(file: File) -> Iterator[Definition | Problem]:
    for document in documents(file.text):
        listed = shaped(document.value, _EventList)
        shared = _ARCHITECTURE.match(listed.cpu) or file.name.startswith("common_")
        device = file.hints.device or (None if shared else listed.cpu or None)
        yield pmu(_LIBRARY, "the ARM-software/data repository lists")
        if device:
            yield DeviceDefinition(
                name=device, description=None if shared else _device_description(listed)
            )
        events = [event for event in listed.events if event.name or event.code is not None]
        yield from (_counter(event, device) for event in events)
        if unusable := len(listed.events) - len(events):
            yield Problem(f"left out {counted(unusable, 'event')} with neither a name nor a code")


def _device_description(listed: _EventList) -> str | None:
    slots = listed.counters and f"with {counted(listed.counters, 'event counter')}"
    return (
        described(", ".join(filter(None, [listed.cpu, listed.architecture, slots or ""]))) or None
    )


def _counter(event: _Event, device: str | None) -> CounterDefinition:
    # An unnamed event gets perf's raw name, such as `r1b`.
    name = event.name or event.trm_name or f"r{event.code:02x}"
    return CounterDefinition(
        name=name,
        profiler=PMU,
        library=_LIBRARY,
        device=device,
        description=described(_BULLET.sub("\n- ", event.description)) or None,
        category=event.component or None,
        aliases=None if event.trm_name in ("", name) else (event.trm_name,),
        code=None if event.code is None else event_code(event.code, name),
    )


FORMATS = (Format("catalogue-arm-data", recognises, read, origin="catalogue"),)
