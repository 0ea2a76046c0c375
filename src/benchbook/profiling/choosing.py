"""Instruments by name, as in Compute Library's `--instruments`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum

from benchbook.names import nearest, suggest_key
from benchbook.profiling.command import Command
from benchbook.profiling.events import GENERIC, find_event
from benchbook.profiling.instrument import (
    Instrument,
    ProfilerError,
    UnavailableError,
    WallClockTimer,
)
from benchbook.profiling.mali import MaliCounter
from benchbook.profiling.pmu import DEFAULT_EVENTS, PMUCounter
from benchbook.profiling.resources import ResourceUsage


class InstrumentType(IntEnum):
    """Compute Library's names and values, and `RESOURCE_USAGE`, which it lacks."""

    NONE = 0
    WALL_CLOCK_TIMER = 0x0100
    PMU = 0x0200
    PMU_CYCLE_COUNTER = 0x0201
    PMU_INSTRUCTION_COUNTER = 0x0202
    MALI = 0x0300
    RESOURCE_USAGE = 0x1000
    ALL = 0xFFFFFFFF

    def __str__(self) -> str:
        return self.name

    @classmethod
    def parse(cls, text: str) -> "InstrumentType":
        """The type with this name, or with this spelling in Compute Library, in any letter case."""
        if (kind := _SPELLINGS.get(text.strip().lower())) is None:
            remedy = suggest_key(text, _NAMES)
            raise ProfilerError(f"there is no instrument {text!r}; {remedy}")
        return kind


_NAMES = [kind.name.lower() for kind in InstrumentType]
_SPELLINGS = {
    **dict(zip(_NAMES, InstrumentType, strict=True)),
    "wall_clock": InstrumentType.WALL_CLOCK_TIMER,
    "pmu_cycles": InstrumentType.PMU_CYCLE_COUNTER,
    "pmu_instructions": InstrumentType.PMU_INSTRUCTION_COUNTER,
    # A scale changes nothing, since the book keeps base units.
    **dict.fromkeys(["wall_clock_timer_ms", "wall_clock_timer_s"], InstrumentType.WALL_CLOCK_TIMER),
    **dict.fromkeys(["pmu_k", "pmu_m"], InstrumentType.PMU),
    **dict.fromkeys(["mali_k", "mali_m"], InstrumentType.MALI),
}
_EVENTS = {
    InstrumentType.PMU: DEFAULT_EVENTS,
    InstrumentType.PMU_CYCLE_COUNTER: ("cycles",),
    InstrumentType.PMU_INSTRUCTION_COUNTER: ("instructions",),
}


def instruments_named(
    names: Iterable[str | InstrumentType], command: Command | None = None
) -> Iterator[Instrument]:
    """The instruments for types and PMU events, the cheapest to read last. Commas part names."""
    words = (word.strip() for name in names for word in str(name).split(","))
    wanted = [_type_or_event(word) for word in words]
    events = [event for each in wanted for event in _events_of(each)]
    everything = InstrumentType.ALL in wanted
    if everything:
        with suppress(UnavailableError):
            events += (counter.name for counter in PMUCounter().counters)
    for kind, make in (
        (InstrumentType.MALI, _mali),
        (InstrumentType.RESOURCE_USAGE, ResourceUsage),
    ):
        if kind in wanted:
            yield make(command)
        elif everything:
            with suppress(UnavailableError):
                yield make(command)
    if events:
        yield PMUCounter(*events, command=command)
    if everything or InstrumentType.WALL_CLOCK_TIMER in wanted:
        yield WallClockTimer()


def _type_or_event(word: str) -> InstrumentType | str:
    if word.lower() in _SPELLINGS:
        return InstrumentType.parse(word)
    if find_event(word):
        return word
    near = nearest(word, [*_NAMES, *(event.name for event in GENERIC.values())])
    remedy = " or ".join(near) or f"{', '.join(_NAMES)}, or an event such as page-faults or r03"
    raise ProfilerError(f"there is no instrument or event {word!r}; use {remedy}")


def _events_of(wanted: InstrumentType | str) -> tuple[str, ...]:
    return (wanted,) if isinstance(wanted, str) else _EVENTS.get(wanted, ())


def _mali(command: Command | None) -> Instrument:
    if command:
        cause = "the kernel drops a command's Mali statistics as it exits"
        raise UnavailableError(f"{cause}; watch a running process with MaliCounter(pid) in Python")
    return MaliCounter()
