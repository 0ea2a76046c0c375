"""Normalising event names, and parsing counts and their units."""

import re
from collections.abc import Iterable

from benchbook.counters.events import parse_event
from benchbook.readers import parse_number
from benchbook.units import Unit, parse_unit

MISSING = r"<not (?:counted|supported)>"
UNIT = r"(?:[mun]sec|[mun]s|Joules|m?Watts|[KMG]i?B|[Bb]ytes|[MG]Hz|rpm|'C|[mu]?[AJVW]|[CM])"
PMU_AFTER = r" \[[A-Za-z]\w*+\]"
"""With `--no-merge`, and on hybrid machines, an event's PMU can follow its name."""

_RAW = re.compile(r"r(?:0x)?([0-9a-f]{2,16}|\d)")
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
    """Return the canonical name, with its PMU and modifiers: `cycles:u`, `cpu_core/cycles/u`."""
    spelling, _, after = printed.partition(" [")
    event = parse_event(spelling)
    name = _SYNONYMS.get(event.name) or _CACHE.sub(lambda part: part[0].upper(), event.name)
    if raw := _RAW.fullmatch(name):
        name = f"r{int(raw[1], 16):02x}"
    if pmu := event.pmu or after.removesuffix("]"):
        return f"{pmu}/{name}/{event.modifiers}"
    return f"{name}:{event.modifiers}" if event.modifiers else name


def parse_count(text: str) -> float | None:
    """Parse a count in any locale. perf never prints three decimals, so `102.452` is 102452."""
    if fraction := _FRACTION.search(text):
        return parse_number(text, "comma" if fraction[1] == "," else "point")
    return parse_number(text, "comma" if "." in text else "point")


def event_unit(event: str, printed: str, counts: Iterable[float]) -> Unit:
    if not printed and parse_event(event).name in ("task-clock", "cpu-clock"):
        # Old versions print bare milliseconds, and some new ones bare nanoseconds.
        return parse_unit("ns" if all(count.is_integer() for count in counts) else "ms")
    return parse_unit(printed)
