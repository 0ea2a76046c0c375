"""Measure a process's CPU time, peak memory, page faults and context switches."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from benchbook.profiling.command import Command
from benchbook.profiling.instrument import Counter, Instrument, Readings, UnavailableError, warn
from benchbook.units import format_value

_PEAK = "peak memory"
_SUMS = {
    "cpu time": ("ru_utime", "ru_stime"),
    "user time": ("ru_utime",),
    "system time": ("ru_stime",),
    "page faults": ("ru_minflt", "ru_majflt"),
    "major faults": ("ru_majflt",),
    "voluntary switches": ("ru_nvcsw",),
    "involuntary switches": ("ru_nivcsw",),
}
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
# The kernel counts resident pages in batches, so two readings of one peak differ a little.
_PEAK_TOLERANCE = 1.1

_running: "WeakSet[ResourceUsage]" = WeakSet()


class ResourceUsage(Instrument):
    """Reads `getrusage` for this process and the children that it waits for, or for a command."""

    counters = (
        *(Counter(name, unit="s" if name.endswith("time") else "") for name in _SUMS),
        Counter(_PEAK, unit="B"),
    )

    def __init__(self, command: Command | None = None) -> None:
        try:
            import resource
        except ImportError:
            cause = "resource_usage needs getrusage, which this system lacks"
            raise UnavailableError(f"{cause}; use wall_clock_timer") from None
        self._resource = resource
        self._command = command
        self._peak = 0

    def start(self) -> None:
        if not self._command:
            # A process has one high-water mark, so outer profilers save it before it is reset.
            for other in list(_running):
                other._peak = max(other._peak, self._own_peak())
            with suppress(OSError):
                Path("/proc/self/clear_refs").write_text("5")
            self._peak = 0
            _running.add(self)
            self._before = self._own_usage()

    def stop(self) -> None:
        if not self._command:
            self._after = self._own_usage()
            self._peak = max(self._peak, self._own_peak())
            _running.discard(self)

    def measurements(self) -> Readings:
        if self._command:
            return self._command_readings(self._command)
        used = {name: round(self._after[name] - self._before[name], 6) for name in _SUMS}
        return {**used, _PEAK: self._peak}

    def _command_readings(self, command: Command) -> Readings:
        usage = self._resource.struct_rusage(command.usage)
        peak, floor = (
            usage.ru_maxrss * _MAXRSS_UNIT,
            (_peak_rss(command.parent) or 0) * _PEAK_TOLERANCE,
        )
        if peak > floor:
            return {**_totals(usage), _PEAK: peak}
        least = format_value(floor, "B")
        warn(f"peak memory was left out: below {least}, Linux reports the launcher's peak instead")
        return _totals(usage)

    def _own_usage(self) -> dict[str, float]:
        whose = (self._resource.RUSAGE_SELF, self._resource.RUSAGE_CHILDREN)
        return _totals(*map(self._resource.getrusage, whose))

    def _own_peak(self) -> int:
        usage = self._resource.getrusage(self._resource.RUSAGE_SELF)
        return _peak_rss("self") or usage.ru_maxrss * _MAXRSS_UNIT


def _totals(*usages: object) -> dict[str, float]:
    return {
        name: round(sum(getattr(usage, field) for usage in usages for field in fields), 6)
        for name, fields in _SUMS.items()
    }


def _peak_rss(process: int | str) -> int | None:
    """Return a process's peak resident memory in bytes (Linux's VmHWM), or None if unavailable."""
    try:
        mark = re.search(rb"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_bytes())
    except OSError:
        return None
    return int(mark[1]) * 1024 if mark else None
