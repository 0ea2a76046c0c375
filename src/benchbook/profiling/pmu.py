"""Count CPU and kernel events with `perf_event_open(2)`."""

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

# The (64-bit, 32-bit) syscall numbers, by prefix of the architecture's name.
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
    """The values read from a perf event's file descriptor."""

    value: int
    enabled: int
    running: int
    """Less than `enabled` when events outnumber the PMU's slots and are multiplexed."""


class PMUCounter(Instrument):
    """Counts events, named as in perf, over all threads and their child processes."""

    def __init__(self, *events: str, command: Command | None = None) -> None:
        usable = (_permitted_event(_require_event(each)) for each in events or DEFAULT_EVENTS)
        self._events = list(dict.fromkeys(usable))
        self._command = command
        self.counters = [_event_counter(event) for event in self._events]

    def start(self) -> None:
        # The launcher's events stay disabled. The child's inherited copies are enabled on exec.
        flags = _DISABLED | _ENABLE_ON_EXEC if self._command else 0
        threads = [self._command.parent] if self._command else _thread_ids()
        self._files: list[tuple[Event, FileIO]] = []
        with ExitStack() as opened:
            for event in self._events:
                for thread in threads:
                    try:
                        with suppress(ProcessLookupError):
                            file = opened.enter_context(_open(event, thread, flags))
                            self._files.append((event, file))
                    except OSError as error:
                        raise _unavailable_error(event, error) from None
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
    """Return the sum over threads, scaled up for multiplexing. Warn and return None if unusable."""
    value = sum(count.value for count in counts)
    enabled = sum(count.enabled for count in counts)
    running = sum(count.running for count in counts)
    if not running:
        warn(f"{event.label} never had a slot, and was left out; count fewer events, or for longer")
        return None
    if not value and event.name in _NEVER_ZERO and event.modifiers != "k":
        warn(f"{event.label} read 0, and was left out; the hypervisor may not expose the PMU")
        return None
    if running >= enabled:
        return value / 1e9 if event.name in _CLOCKS else value
    estimate = Estimate(value * enabled / running)
    estimate.share = running / enabled
    return estimate


def _require_event(spelling: str) -> Event:
    if event := find_event(spelling):
        return event
    near = " or ".join(nearest(spelling, (each.name for each in GENERIC.values())))
    remedy = f"use {near}" if near else "give a name from `perf list`, or a code such as r03"
    raise ProfilerError(f"there is no event {spelling!r} here; {remedy}")


def _permitted_event(event: Event) -> Event:
    """Return the event or, like perf, its `:u` form if the user may not count in the kernel."""
    try:
        _open(event, 0, _DISABLED).close()
    except OSError as error:
        # In user space these would always read 0.
        if error.errno != errno.EACCES or event.modifiers or event.name in _ONLY_IN_KERNEL:
            raise _unavailable_error(event, error) from None
        return _permitted_event(event._replace(modifiers="u"))
    return event


def _thread_ids() -> list[int]:
    """Return all current threads, such as a library's pool. Later threads inherit the events."""
    return [int(task.name) for task in Path("/proc/self/task").glob("*")] or [0]


def _open(event: Event, thread: int, flags: int) -> FileIO:
    """Call `perf_event_open` for one thread, and return the descriptor as a file."""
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


def _unavailable_error(event: Event, error: OSError) -> UnavailableError:
    if error.errno in (errno.EACCES, errno.EPERM):
        reason = (
            "permission is denied; run `sudo sysctl kernel.perf_event_paranoid=1`, "
            "and give a container --cap-add PERFMON"
        )
    elif error.errno == errno.ENOSYS:
        reason = "this system has no perf_event_open; use Linux with CONFIG_PERF_EVENTS"
    elif error.errno == errno.EMFILE:
        reason = "each event needs a file descriptor per thread; raise `ulimit -n`"
    elif error.errno in (errno.ENOENT, errno.ENODEV, errno.EOPNOTSUPP) and event.type != SOFTWARE:
        reason = (
            "no PMU here has it, as in most virtual machines; enable the hypervisor's virtual PMU, "
            "or count software events such as task-clock and page-faults"
        )
    else:
        reason = (
            f"the kernel reports {error.strerror!r}; check it with `perf stat -e {event.label}`"
        )
    return UnavailableError(f"cannot count {event.label}: {reason}")


def _event_counter(event: Event) -> Counter:
    """Return the event's counter definition, reusing the built-in description for `perf stat`."""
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
