"""The PMU's events: their names, their units, and the two numbers that each has on a device."""

from collections.abc import Iterable, Mapping
from functools import cache

from benchbook.counters.builtins import builtin_definitions
from benchbook.definitions import CounterDefinition
from benchbook.records import Counter, Profiler

PMU = Profiler("Ethos-U", "PMU")
DEVICES = ("Ethos-U55", "Ethos-U65", "Ethos-U85")
"""In the order of the driver's product numbers."""
NO_EVENT = "NO_EVENT"


def _definitions() -> list[CounterDefinition]:
    """The built-in definitions are the one table of events."""
    found = builtin_definitions(PMU.library)
    return [each for each in found if isinstance(each, CounterDefinition)]


@cache
def known_events() -> Mapping[str, str]:
    """The unit of each event."""
    units = {each.name: each.unit or "" for each in _definitions() if not each.device}
    return {each.name: units[each.name] for each in _definitions() if each.code is not None}


def event_name(spelling: str) -> str:
    return spelling.strip().upper().removeprefix("ETHOSU_PMU_")


def event_counter(name: str) -> Counter:
    return Counter(PMU, name, known_events().get(name, ""))


def event_numbered(index: int, code: int | None, devices: Iterable[str]) -> str | None:
    """The event with this driver index and hardware id, if the devices that have one agree."""
    names = {
        name
        for device in devices
        for its_code, name in _enumeration(device)[index : index + 1]
        if code in (None, its_code)
    }
    return names.pop() if len(names) == 1 else None


@cache
def _enumeration(device: str) -> list[tuple[int, str]]:
    """The driver lists a device's events in the order of their hardware ids."""
    return sorted(
        (each.code, each.name)
        for each in _definitions()
        if each.device == device and each.code is not None
    )
