"""One name for each event, and its count as a number."""

import re
from collections.abc import Iterable

from benchbook.reading import parse_number
from benchbook.units import Unit, parse_unit

MISSING = r"<not (?:counted|supported)>"
UNIT = r"(?:[mun]sec|[mun]s|Joules|m?Watts|[KMG]i?B|[Bb]ytes)"

_MODIFIERS = re.compile(r"[ukhIGHpPSDWebR]+")
_RAW = re.compile(r"r([0-9a-f]+)")
_CACHE = re.compile(r"^(?:l1|llc)(?=-)|(?<=^[di])tlb(?=-)")
_FRACTION = re.compile(r"([.,])(?!\d{3}$)\d+$")
_SYNONYMS = {
    "branch-instructions": "branches",
    "cpu-cycles": "cycles",
    "cs": "context-switches",
    "faults": "page-faults",
    "idle-cycles-backend": "stalled-cycles-backend",
    "idle-cycles-frontend": "stalled-cycles-frontend",
    "migrations": "cpu-migrations",
}


def event_name(printed: str) -> str:
    """The usual spelling, with its PMU and modifiers: `cycles:u`, `cpu_core/cycles/u`."""
    pmu, _, rest = printed.partition("/")
    inside, slash, outside = rest.rpartition("/")
    if not slash:
        event, modifiers = _split(printed)
        return f"{event}:{modifiers}" if modifiers else event
    event, modifiers = _split(inside)
    return f"{pmu}/{event}/{modifiers}{outside.removeprefix(':')}"


def _split(text: str) -> tuple[str, str]:
    event, colon, modifiers = text.rpartition(":")
    if not (colon and _MODIFIERS.fullmatch(modifiers)):
        event, modifiers = text, ""
    event = event.lower()
    if raw := _RAW.fullmatch(event):
        return f"r{raw[1].lstrip('0'):0>2}", modifiers
    return _SYNONYMS.get(event) or _CACHE.sub(lambda part: part[0].upper(), event), modifiers


def parse_count(text: str) -> float | None:
    """A count in any locale. perf never gives one three decimals, so `102.452` is whole."""
    if fraction := _FRACTION.search(text):
        return parse_number(text, "comma" if fraction[1] == "," else "point")
    return parse_number(text, "comma" if "." in text else "point")


def event_unit(event: str, printed: str, counts: Iterable[float]) -> Unit:
    if not printed and event.partition(":")[0] in ("task-clock", "cpu-clock"):
        # Old versions print bare milliseconds, and some new ones bare nanoseconds.
        return parse_unit("ns" if all(count.is_integer() for count in counts) else "ms")
    return parse_unit(printed)
