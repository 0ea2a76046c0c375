"""Parse hardware event names: `cycles:u`, `armv8_pmuv3_0/l1d_cache_refill/`, `r03`."""

import re
from functools import lru_cache
from typing import NamedTuple

from benchbook.definitions import CounterDefinition

_MODIFIERS = r"[ukhIGHpPSDWeb]{1,8}"
_ON_PMU = re.compile(rf"([\w.-]+)/([^/]+?)(?::({_MODIFIERS}))?/({_MODIFIERS})?")
_MODIFIED = re.compile(rf"(.+):({_MODIFIERS})")
_RAW = re.compile(
    r"r(?:0x)?([0-9a-f]{2,16}|\d)|event=(0x[0-9a-f]{1,16}|[1-9]\d{0,18}|0)(?:,umask=(0x[0-9a-f]{1,2}))?"
)
_CORE = re.compile(r"(?i)pmu|cpu(?:_core|_atom)?|armv\d.*|apple_.*")
_UMASK = re.compile(r"umask=(0x[0-9a-f]{1,2})")


class Event(NamedTuple):
    """An event name split into its parts."""

    name: str
    """Without PMU or modifiers, in lower case."""
    pmu: str = ""
    modifiers: str = ""

    @property
    def raw_code(self) -> int | None:
        """The event's number if the name is a raw code such as `r03` or `event=0x3`, else None."""
        if not (raw := _RAW.fullmatch(self.name)):
            return None
        return int(raw[1], 16) if raw[1] else int(raw[2], 0) | int(raw[3] or "0", 0) << 8


@lru_cache(maxsize=4096)
def parse_event(name: str) -> Event:
    if match := _ON_PMU.fullmatch(name):
        return Event(match[2].casefold(), match[1], match[3] or match[4] or "")
    if match := _MODIFIED.fullmatch(name):
        return Event(match[1].casefold(), "", match[2])
    return Event(name.casefold())


def raw_code(definition: CounterDefinition) -> int | None:
    """Return the event's number in perf's `rNNN`, if a code and umask alone select the event."""
    if definition.code is None or not definition.encoding:
        return definition.code
    mask = _UMASK.fullmatch(definition.encoding.lower())
    return definition.code | int(mask[1], 0) << 8 if mask else None


def is_of_pmu(event: Event, pmu: str) -> bool:
    """True if the event can belong to a catalogue's PMU. The name `PMU` means the core PMU."""
    if not event.pmu:
        # perf finds a name on any PMU, but sends a bare number to the core.
        return event.raw_code is None or bool(_CORE.fullmatch(pmu))
    # The kernel numbers a PMU's instances: iMC is uncore_imc_0.
    kind = re.sub(r"^uncore_|_\d+$", "", event.pmu)
    return pmu.casefold() == kind or (
        pmu == "PMU" and (event.raw_code is None or bool(_CORE.fullmatch(kind)))
    )
