"""Counting the CPU's and the kernel's events through `perf_event_open(2)`."""

import ctypes
import errno
import os
import platform
import struct
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from benchbook.counters.builtins import builtin_definitions
from benchbook.names import nearest
from benchbook.profiling.command import Command
from benchbook.profiling.events import GENERIC, SOFTWARE, Event, find_event
from benchbook.profiling.instrument import (
    Counter,
    Estimate,
    Instrument,
    ProfilerError,
    Readings,
    UnavailableError,
    warn,
)

# The number of the call, by the start of the machine's name: for 64-bit programs, and 32-bit ones.
_SYSCALLS = {
    ("x86_64", "i686"): (298, 336),
    ("aarch64", "arm"): (241, 364),
    ("riscv", "loongarch"): (241, 241),
    ("ppc",): (319, 319),
}
# The first version of perf_event_attr: type, size, config, read_format and flags.
_ATTRIBUTES = struct.Struct("=IIQ16xQQ16x")
_DISABLED, _INHERIT, _ENABLE_ON_EXEC = 1 << 0, 1 << 1, 1 << 12
_NOT_USER, _NOT_KERNEL, _NOT_HYPERVISOR = 1 << 4, 1 << 5, 1 << 6
_EXCLUDED = {"u": _NOT_KERNEL | _NOT_HYPERVISOR, "k": _NOT_USER | _NOT_HYPERVISOR}
_WITH_TIMES = 3
_CLOSE_ON_EXEC = 8

DEFAULT_EVENTS = ("cycles", "instructions")
_CLOCKS = ("cpu-clock", "task-clock")
_ONLY_IN_KERNEL = ("context-switches", "cpu-migrations")
_NEVER_ZERO = ("cycles", "instructions")


class Count(NamedTuple):
    """What a descriptor reads as."""

    value: int
    enabled: int
    running: int
    """Less than `enabled` when events outnumber the PMU's slots, and take turns."""


class PMUCounter(Instrument):
    """Events as perf names them, over all threads and the processes that they start."""

    def __init__(self, *events: str, command: Command | None = None) -> None:
        usable = (_usable(_named(each)) for each in events or DEFAULT_EVENTS)
        self._events = list(dict.fromkeys(usable))
        self._command = command
        self.counters = [_counter(event) for event in self._events]

    def start(self) -> None:
        # The launcher's events stay off. Its child's copies come on as it becomes the command.
        flags = _DISABLED | _ENABLE_ON_EXEC if self._command else 0
        threads = [self._command.parent] if self._command else _threads()
        self._files: list[tuple[Event, FileIO]] = []
        with ExitStack() as opened:
            for event in self._events:
                for thread in threads:
                    try:
                        with suppress(ProcessLookupError):
                            file = opened.enter_context(_open(event, thread, flags))
                            self._files.append((event, file))
                    except OSError as error:
                        raise _unavailable(event, error) from None
            self._before = self._read()
            self._opened = opened.pop_all()

    def stop(self) -> None:
        with self._opened:
            self._after = self._read()

    def measurements(self) -> Readings:
        counts: dict[Event, list[Count]] = {event: [] for event in self._events}
        for (event, _), before, after in zip(self._files, self._before, self._after, strict=True):
            pairs = zip(struct.unpack("=3Q", before), struct.unpack("=3Q", after), strict=True)
            counts[event].append(Count(*(last - first for first, last in pairs)))
        return {event.label: total(event, each) for event, each in counts.items()}

    def _read(self) -> list[bytes]:
        return [file.read(24) for _, file in self._files]


def total(event: Event, counts: Sequence[Count]) -> float | None:
    """The sum over threads, scaled up for the time that the event waited for a slot."""
    value = sum(count.value for count in counts)
    enabled = sum(count.enabled for count in counts)
    running = sum(count.running for count in counts)
    if not running:
        warn(f"{event.label} never had a slot, and was left out; count fewer events, or for longer")
        return None
    if not value and event.name in _NEVER_ZERO and event.modifiers != "k":
        warn(f"{event.label} read 0, and was left out; the hypervisor may not pass the PMU on")
        return None
    if running >= enabled:
        return value / 1e9 if event.name in _CLOCKS else value
    estimate = Estimate(value * enabled / running)
    estimate.share = running / enabled
    return estimate


def _named(spelling: str) -> Event:
    if event := find_event(spelling):
        return event
    near = " or ".join(nearest(spelling, (each.name for each in GENERIC.values())))
    remedy = f"use {near}" if near else "give a name from `perf list`, or a code such as r03"
    raise ProfilerError(f"there is no event {spelling!r} here; {remedy}")


def _usable(event: Event) -> Event:
    """The event, or as in perf its `:u` form, for those who may not watch the kernel."""
    try:
        _open(event, 0, _DISABLED).close()
    except OSError as error:
        # In user space these would always read 0.
        if error.errno != errno.EACCES or event.modifiers or event.name in _ONLY_IN_KERNEL:
            raise _unavailable(event, error) from None
        return _usable(event._replace(modifiers="u"))
    return event


def _threads() -> list[int]:
    """A library's pool may be there already. Later threads inherit their maker's events."""
    return [int(task.name) for task in Path("/proc/self/task").glob("*")] or [0]


def _open(event: Event, thread: int, flags: int) -> FileIO:
    machine, is_32_bit = platform.machine(), sys.maxsize < 2**32
    numbers = [each[is_32_bit] for names, each in _SYSCALLS.items() if machine.startswith(names)]
    if sys.platform != "linux" or not numbers:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    flags |= _INHERIT | _EXCLUDED.get(event.modifiers, 0)
    attributes = _ATTRIBUTES.pack(event.type, _ATTRIBUTES.size, event.config, _WITH_TIMES, flags)
    any_cpu = no_group = -1
    descriptor = ctypes.CDLL(None, use_errno=True).syscall(
        ctypes.c_long(numbers[0]),
        ctypes.create_string_buffer(attributes),
        *map(ctypes.c_long, (thread, any_cpu, no_group, _CLOSE_ON_EXEC)),
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return FileIO(descriptor)


def _unavailable(event: Event, error: OSError) -> UnavailableError:
    if error.errno in (errno.EACCES, errno.EPERM):
        reason = (
            "permission is denied; run `sudo sysctl kernel.perf_event_paranoid=1`, "
            "and give a container --cap-add PERFMON"
        )
    elif error.errno == errno.ENOSYS:
        reason = "this system has no perf_event_open; use Linux with CONFIG_PERF_EVENTS"
    elif error.errno == errno.EMFILE:
        reason = "each event takes a descriptor for each thread; raise `ulimit -n`"
    elif error.errno in (errno.ENOENT, errno.ENODEV, errno.EOPNOTSUPP) and event.type != SOFTWARE:
        reason = (
            "no PMU here has it, as in most virtual machines; enable the hypervisor's virtual PMU, "
            "or count software events such as task-clock and page-faults"
        )
    else:
        reason = f"the kernel says {error.strerror!r}; check it with `perf stat -e {event.label}`"
    return UnavailableError(f"cannot count {event.label}: {reason}")


def _counter(event: Event) -> Counter:
    """An event means what it does under `perf stat`, so it borrows that description."""
    unit = "s" if event.name in _CLOCKS else ""
    for each in builtin_definitions("Linux perf"):
        if isinstance(each, Counter) and each.name == event.name and not each.device:
            return Counter(
                event.label,
                unit=unit,
                description=each.description,
                better=each.better,
                category=each.category,
            )
    return Counter(event.label, unit=unit)
