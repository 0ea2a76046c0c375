"""Linux perf's catalogues: the `pmu-events` folder of its source, and `perf list --json`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from benchbook.definitions import (
    CategoryDefinition,
    CounterDefinition,
    Definition,
    DeviceDefinition,
    ProfilerDefinition,
)
from benchbook.errors import ReadError
from benchbook.formats.catalogues.entries import PMU, described, pmu
from benchbook.formats.catalogues.perf_entries import Entry, definition
from benchbook.readers import File, Format, arrays, documents, shaped
from benchbook.records import Problem
from benchbook.units import counted

Fields = dict[str, Any]

_LIBRARY = "perf events"
_ARCHITECTURES = ("arm64", "common", "powerpc", "riscv", "s390", "x86")
# The files at the top of an architecture's folder, to which ArchStdEvent refers.
_STANDARD_FILES = (
    "common-and-microarch.json",
    "recommended.json",
    "sbsa.json",
    "armv8-common-and-microarch.json",
    "armv8-recommended.json",
    "riscv-sbi-firmware.json",
)
# These listing entries show the syntax for an event and are not real events.
_PLACEHOLDER = re.compile(r"rNNN|[<\[]")
_PROBES = ("Tracepoint event", "SDT event")


def _has_entries(file: File) -> bool:
    # Other tools use these field names too, so a perf-specific field must appear with them.
    return file.has(r'\[\s*\{\s*"') and (
        file.has(r'"ArchStdEvent"\s*:')
        or file.has(r'"MetricName"\s*:', r'"MetricExpr"\s*:')
        or file.has(
            r'"EventName"\s*:',
            r'"(?:(?:Event|Eventid|Config)Code|BriefDescription|Encoding)"\s*:'
            r'|"EventType"\s*:\s*"[\w ]+ event"',
        )
    )


def recognises_listing(file: File) -> bool:
    # A listing of metrics alone differs from the source only in the order of its fields.
    markers = r'"(?:EventType|Encoding)"\s*:|\{\s*"MetricGroup"\s*:\s*"[^";]*",\s*"MetricName"'
    return _has_entries(file) and file.has(markers) and not file.has(r'"(EventCode|ArchStdEvent)"')


def recognises_source(file: File) -> bool:
    return _has_entries(file) and not recognises_listing(file)


def accompanies_source(file: File) -> bool:
    if file.name == "counter.json":
        return file.has(r'"CountersNum\w+"')
    return file.name == "metricgroups.json" or (
        file.name == "mapfile.csv" and file.has(r",(?:un)?core$")
    )


def read_listing(file: File) -> Iterator[Definition | Problem]:
    entries = [_entry(fields) for fields in _objects(file.text)]
    events = [each for each in entries if each.name and not _PLACEHOLDER.search(each.name)]
    counters = [entry for entry in events if entry.event_type not in _PROBES]
    yield from _definitions(counters, file.hints.device)
    if probes := len(events) - len(counters):
        yield Problem(f"left out {counted(probes, 'tracepoint')}, which perf does not describe")


def read_source(file: File) -> Iterator[Definition | Problem]:
    objects = _objects(file.text)
    cpu = _cpu(file)
    topic = Path(file.name).stem.replace("-", " ") if cpu else ""
    standard = _standard(file) if any("ArchStdEvent" in fields for fields in objects) else {}
    entries, unresolved = [], []
    for fields in objects:
        inherited = {}
        if name := shaped(fields.get("ArchStdEvent", ""), str, "an ArchStdEvent"):
            kind = "MetricName" if "MetricExpr" in fields else "EventName"
            inherited = standard.get(name.casefold(), {kind: name})
            unresolved += [name] * (name.casefold() not in standard)
        entries.append(_entry({"Topic": topic} | inherited | fields))
    named = [entry for entry in entries if entry.name]
    definitions = list(_definitions(named, file.hints.device or cpu))
    yield from definitions
    yield from _groups(file, definitions)
    if unresolved:
        yield Problem(
            f"found no standard definition for {counted(len(unresolved), 'name')}, "
            f"such as {unresolved[0]!r}, so codes and units are missing",
            f"keep the file in its tree, below {_STANDARD_FILES[0]}",
        )
    if nameless := len(entries) - len(named):
        yield Problem(f"left out {counted(nameless, 'item')} with no EventName or MetricName")


def _objects(text: str) -> list[Fields]:
    return [fields for array in arrays(text) for fields in shaped(array.value, list[Fields])]


def _entry(fields: Fields) -> Entry:
    name = fields.get("MetricName") or fields.get("EventName")
    stated = {key: value for key, value in fields.items() if value is not None}
    return shaped(stated, Entry, repr(name) if name else "an entry")


def _definitions(entries: Iterable[Entry], device: str | None) -> Iterator[Definition]:
    counters: dict[tuple[str, str], CounterDefinition] = {}
    for entry in entries:
        # A listing repeats a metric for each of its groups.
        counters.setdefault((entry.profiler, entry.name), definition(entry, _LIBRARY, device))
    yield from map(_profiler, dict.fromkeys(profiler for profiler, _ in counters))
    if device and counters:
        yield DeviceDefinition(name=device)
    yield from counters.values()


def _profiler(name: str) -> ProfilerDefinition:
    if name == PMU:
        return pmu(_LIBRARY, "Linux perf knows by name")
    description = described(f"The source of events that Linux perf calls {name}")
    return ProfilerDefinition(name=name, library=_LIBRARY, description=description)


def _cpu(file: File) -> str | None:
    """Return the CPU's name, which is the file's folder. Events outside the cores are in `sys/`."""
    if not file.path or file.name in _STANDARD_FILES:
        return None
    folder = file.path.parent.resolve()
    name = folder.parent.name if folder.name == "sys" else folder.name
    return None if name in ("", *_ARCHITECTURES) else name


def _standard(file: File) -> dict[str, Fields]:
    """Load the architecture's standard events and metrics from up to three folders above."""
    found: dict[str, Fields] = {}
    for depth in range(4):
        for name in _STANDARD_FILES:
            if other := file.companion("../" * depth + name):
                found |= _by_name(other.data, name)
        if found:
            break
    return found


@lru_cache(maxsize=len(_STANDARD_FILES))
def _by_name(data: bytes, name: str) -> dict[str, Fields]:
    try:
        return {_entry(fields).name.casefold(): fields for fields in _objects(File(data).text)}
    except ReadError as error:
        cause = f"it refers to {name}, which cannot be read ({error.cause})"
        raise ReadError(cause, "restore that file") from None


def _groups(file: File, definitions: list[Definition]) -> Iterator[Definition | Problem]:
    """Yield a category for each group in metricgroups.json that a metric uses."""
    used = {d.category for d in definitions if isinstance(d, CounterDefinition) and d.formula}
    other = file.companion("metricgroups.json") if used else None
    try:
        for document in documents(other.text if other else ""):
            for name, text in shaped(document.value, dict[str, str]).items():
                if name in used:
                    yield CategoryDefinition(name=name, description=described(text) or None)
    except ReadError as error:
        yield Problem(f"metricgroups.json was left out ({error.cause})", "restore that file")


FORMATS = (
    Format("catalogue-perf-list", recognises_listing, read_listing, origin="catalogue"),
    Format(
        "catalogue-perf-pmu-events",
        recognises_source,
        read_source,
        accompanies_source,
        origin="catalogue",
    ),
)
