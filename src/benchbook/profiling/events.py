"""Translate perf's event names to the type and config that `perf_event_open` takes."""

import re
from pathlib import Path
from typing import NamedTuple

from benchbook.counters.events import parse_event
from benchbook.profiling.instrument import ProfilerError

HARDWARE, SOFTWARE, CACHE, RAW = 0, 1, 3, 4
SOURCES = Path("/sys/bus/event_source/devices")


class Event(NamedTuple):
    """A perf event, with the kernel's `type` and `config` numbers for it."""

    name: str
    type: int
    config: int
    modifiers: str = ""
    """`u` counts only in user space, and `k` only in the kernel."""

    @property
    def label(self) -> str:
        """The name with its modifiers, as perf prints it: `cycles:u`."""
        separator = ":" if self.modifiers and not self.name.endswith("/") else ""
        return f"{self.name}{separator}{self.modifiers}"


# A name's index in each list is the kernel's number for it.
_HARDWARE = (
    "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
    "stalled-cycles-frontend stalled-cycles-backend ref-cycles"
)
_SOFTWARE = (
    "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults major-faults "
    "alignment-faults emulation-faults"
)
_CACHES = "L1-dcache L1-icache LLC dTLB iTLB branch node"
_ACCESSES = (
    ("loads", "load-misses"),
    ("stores", "store-misses"),
    ("prefetches", "prefetch-misses"),
)

_GENERIC = (
    *(Event(name, HARDWARE, number) for number, name in enumerate(_HARDWARE.split())),
    *(Event(name, SOFTWARE, number) for number, name in enumerate(_SOFTWARE.split())),
    *(
        Event(f"{cache}-{access}", CACHE, number | operation << 8 | missed << 16)
        for number, cache in enumerate(_CACHES.split())
        for operation, accesses in enumerate(_ACCESSES)
        for missed, access in enumerate(accesses)
    ),
)
GENERIC = {event.name.casefold(): event for event in _GENERIC}


def find_event(spelling: str, sources: Path = SOURCES) -> Event | None:
    """Return a generic event, a raw one such as `r03`, or one listed under `sources`, or None."""
    parsed = parse_event(spelling)
    if set(parsed.modifiers) - set("uk"):
        raise ProfilerError(f"{spelling!r} has a modifier that is not supported; use :u or :k")
    event = None if parsed.pmu else GENERIC.get(parsed.name)
    if not (event or parsed.pmu) and parsed.raw_code is not None:
        event = Event(f"r{parsed.raw_code:02x}", RAW, parsed.raw_code)
    event = event or _sysfs_event(parsed.name, parsed.pmu, sources)
    return event and event._replace(modifiers=parsed.modifiers)


def _sysfs_event(name: str, pmu: str, sources: Path) -> Event | None:
    """Return the event that a PMU lists under this name in sysfs, or None."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        return None
    files = sorted(sources.glob(f"{pmu or '*'}/events/{name}"))
    folders = [file.parent.parent for file in files]
    if len(folders) > 1:
        choices = " or ".join(f"{folder.name}/{name}/" for folder in folders)
        raise ProfilerError(f"several PMUs have {name!r}; use {choices}")
    if not folders:
        return None
    terms = (term.partition("=") for term in files[0].read_text().strip().split(","))
    config = sum(_encode_term(folders[0], key, value or "1") for key, _, value in terms)
    return Event(f"{pmu}/{name}/" if pmu else name, int((folders[0] / "type").read_text()), config)


def _encode_term(folder: Path, key: str, value: str) -> int:
    """Return a term's value moved to the bits in the PMU's format, such as `config:0-7,32-35`."""
    format = folder / "format" / key
    field, _, spans = (format.read_text() if format.exists() else f"{key}:0-63").partition(":")
    if field != "config" or value == "?":
        cause = f"this event of {folder.name} needs the parameter {key!r}"
        raise ProfilerError(f"{cause}; count it with perf stat, and ingest that")
    ends = ([int(end) for end in span.split("-")] for span in spans.split(","))
    bits = [bit for each in ends for bit in range(each[0], each[-1] + 1)]
    return sum((int(value, 0) >> index & 1) << bit for index, bit in enumerate(bits))
