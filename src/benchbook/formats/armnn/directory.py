"""The counter directory, from the binary stream or its printed form, and its definitions."""

from collections import Counter as Tally
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite

from benchbook.definitions import (
    CategoryDefinition,
    CounterDefinition,
    CounterSetDefinition,
    Definition,
    DeviceDefinition,
)
from benchbook.errors import ReadError
from benchbook.formats.armnn.events import LIBRARY
from benchbook.units import parse_unit

# Ethos-N declares these as deltas, yet reports the current reading each time.
_ABSOLUTE_COUNTERS = (
    "DriverLibraryNumLiveBuffers",
    "DriverLibraryNumLiveInferences",
    "KernelDriverNumMailboxMessagesSent",
    "KernelDriverNumMailboxMessagesReceived",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A registered counter, with one uid per core."""

    category: str
    name: str
    description: str
    units: str
    uids: range
    class_: int
    interpolation: int
    multiplier: float | None
    device: int
    counter_set: int


@dataclass
class Directory:
    """The devices, counter sets and counters, each keyed by uid."""

    devices: dict[int, DeviceDefinition] = field(default_factory=dict)
    counter_sets: dict[int, CounterSetDefinition] = field(default_factory=dict)
    entries: dict[int, Entry] = field(default_factory=dict)

    def definitions(self) -> Iterator[Definition]:
        yield from self.devices.values()
        yield from self.counter_sets.values()
        categories = dict.fromkeys(entry.category for entry in self.entries.values())
        yield from (CategoryDefinition(name=name) for name in categories)
        yield from self.counters().values()

    def counters(self) -> dict[Entry, CounterDefinition]:
        name_counts = Tally(entry.name.casefold() for entry in self.entries.values())
        return {
            entry: self._counter(entry, is_ambiguous=name_counts[entry.name.casefold()] > 1)
            for entry in self.entries.values()
        }

    def _counter(self, entry: Entry, *, is_ambiguous: bool) -> CounterDefinition:
        # Samples are stored unscaled, so the multiplier must also convert to the base unit.
        unit = parse_unit(entry.units)
        multiplier = None if entry.multiplier is None else unit.to_base(entry.multiplier)
        _check(entry, multiplier)
        device = self.devices.get(entry.device)
        counter_set = self.counter_sets.get(entry.counter_set)
        is_built_in = entry.category == "ArmNN_Runtime"
        return CounterDefinition(
            library=LIBRARY,
            profiler="ProfilingService" if is_built_in else "RegisterBackendCounters",
            # A name is unique only within its category.
            name=f"{entry.category}/{entry.name}"
            if is_ambiguous and not is_built_in
            else entry.name,
            description=entry.description or None,
            unit=unit.base,
            class_="absolute" if entry.class_ or entry.name in _ABSOLUTE_COUNTERS else "delta",
            interpolation="step" if entry.interpolation else "linear",
            multiplier=multiplier,
            category=entry.category,
            device=device.name if device else None,
            counter_set=counter_set.name if counter_set else None,
        )


def _check(entry: Entry, multiplier: float | None) -> None:
    rules = {
        "a name and a category": entry.name and entry.category,
        "a class and an interpolation of 0 or 1": {entry.class_, entry.interpolation} <= {0, 1},
        "a finite multiplier, not 0": multiplier is None or (multiplier and isfinite(multiplier)),
        "a last uid no lower than its first": entry.uids,
    }
    for rule, holds in rules.items():
        if not holds:
            cause = f"the counter {entry.name!r} (uid {entry.uids.start}) must have {rule}"
            raise ReadError(cause, "correct its registration, or copy the file again")
