"""Trees of timed events, parsed from JSON or tables, and their conversion to measurements."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from benchbook.readers import numbered
from benchbook.records import Benchmark, Counter, Measurement, Problem, Profiler, Scope, measure
from benchbook.units import Unit

LIBRARY = "Arm NN"
UNNAMED = Benchmark("", "")
WALL_CLOCK = "Wall clock time"
INFERENCE, OPTIMIZER, LOADING = "EnqueueWorkload", "Optimizer", "LoadedNetwork"
KERNEL = re.compile(r"(?P<instrument>\w+)/(?P<index>\d{1,9}): ?(?P<name>.*)", re.DOTALL)

_GPU_TIMER = "OpenClTimer"
_TIMERS = {"NeonKernelTimer": "NeonTimer", "OpenClKernelTimer": _GPU_TIMER}
_WORK_SIZE = re.compile(r" ([GL]WS)(\[[\d,]*\])")


@dataclass(slots=True)
class Event:
    """One event, with its time in each inference, in seconds."""

    times: list[float] = field(default_factory=list)
    stated: Mapping[str, float] = field(default_factory=dict)
    readings: Sequence[tuple[str, Sequence[float]]] = ()
    """The readings of instruments other than the wall clock, by label."""
    details: Mapping[str, str] = field(default_factory=dict)
    children: dict[str, "Event"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Profile:
    """One printout of one network's profiler."""

    roots: Mapping[str, Event]
    text: str

    @property
    def network(self) -> float | None:
        """The network's id: its first recorded time, which every later printout repeats."""
        return next((root.times[0] for root in self.roots.values() if root.times), None)


def read_profile(profile: Profile, scope: Scope) -> Iterator[Measurement | Problem]:
    """Yield a profile's measurements, with the inference as the top scope.

    Set-up is not part of the inference, so each set-up phase gets its own counters.
    """
    for name, root in profile.roots.items():
        if name in (OPTIMIZER, LOADING):
            yield from _read_event(root, scope, f" ({name})")
        else:
            yield from _read_event(root, scope if name == INFERENCE else (*scope, name), "")


def _read_event(event: Event, scope: Scope, phase: str) -> Iterator[Measurement | Problem]:
    yield from measure(
        UNNAMED,
        _counter("WallClockTimer", WALL_CLOCK + phase),
        Unit("s"),
        samples=event.times,
        stated=event.stated,
        scope=scope,
        details=event.details,
    )
    kernels = []
    for label, times in event.readings:
        if kernel := KERNEL.fullmatch(label):
            timer = _TIMERS.get(kernel["instrument"], kernel["instrument"])
            kernels.append((timer, kernel["name"], times))
        else:
            yield from _measure_times(
                _counter("Instrument", label + phase), times, scope, event.details
            )
    yield from _read_kernels(kernels, scope, f"Kernel time{phase}", event.details)
    for name, child in event.children.items():
        yield from _read_event(child, (*scope, name), phase)


def _read_kernels(
    kernels: Sequence[tuple[str, str, Sequence[float]]],
    scope: Scope,
    counter: str,
    details: Mapping[str, str],
) -> Iterator[Measurement | Problem]:
    # A GPU workload's wall time covers only queueing, so its cost is the sum of its kernels.
    if on_gpu := [times for timer, _, times in kernels if timer == _GPU_TIMER]:
        totals = [0.0] * max(map(len, on_gpu))
        for inference, time in chain.from_iterable(map(enumerate, on_gpu)):
            totals[inference] += time
        yield from _measure_times(_counter(_GPU_TIMER, counter), totals, scope, details)
        if not any(totals):
            remedy = "switch on GPU profiling in the runtime's options"
            yield Problem("GPU kernel times read 0, and were left out", remedy)
    names = [_kernel_name(label) for _, label, _ in kernels]
    for (timer, label, times), name, suffix in zip(kernels, names, numbered(names), strict=True):
        sizes = dict(_WORK_SIZE.findall(label))
        yield from _measure_times(_counter(timer, counter), times, (*scope, name + suffix), sizes)


def _kernel_name(label: str) -> str:
    name = _WORK_SIZE.sub("", label)
    # Old releases print stray memory for some names, which differs from run to run.
    garbled = "\N{REPLACEMENT CHARACTER}" in name or not name.isprintable()
    return "unnamed kernel" if garbled or not name else name


def _measure_times(
    counter: Counter, times: Sequence[float], scope: Scope, details: Mapping[str, str]
) -> list[Measurement]:
    """Return a measurement of the non-zero times. 0 means the instrument had nothing to time."""
    samples = filter(None, times)
    return measure(UNNAMED, counter, Unit("s"), samples=samples, scope=scope, details=details)


def _counter(profiler: str, name: str) -> Counter:
    return Counter(Profiler(LIBRARY, profiler), name, "s")
