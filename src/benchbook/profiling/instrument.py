"""The `Instrument` base class, the wall-clock timer, and the profiler's errors and warnings."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from time import perf_counter_ns

from benchbook.definitions import CounterDefinition
from benchbook.errors import Error

LIBRARY = "benchbook"
"""The library name of all instruments, users' too, so that their pages link to base classes."""

Counter = CounterDefinition
Readings = Mapping[str, float | None]


class ProfilerError(Error):
    """A profiler, an instrument or a trace point is misused."""


class UnavailableError(ProfilerError):
    """An instrument cannot work on this machine. The message explains why, and how to enable it."""


class MeasurementWarning(UserWarning):
    """A reading was left out, or storing a run produced a warning."""


class Estimate(float):
    """A count scaled up because its event was counted for only `share` of the time."""

    share: float


class Instrument(ABC):
    """Takes one sample of its `counters` between `start` and `stop`."""

    counters: Sequence[Counter] = ()

    @abstractmethod
    def start(self) -> None:
        """Begin a sample. Release any resources before raising, since `stop` is then not called."""

    @abstractmethod
    def stop(self) -> None:
        """End the sample and release what `start` acquired. Also called after an exception."""

    @abstractmethod
    def measurements(self) -> Readings:
        """Return the last sample by counter name, without counters that could not be read."""


class WallClockTimer(Instrument):
    """Measures elapsed time on a monotonic clock. Works on every platform."""

    counters = (Counter("time", unit="s"),)

    def start(self) -> None:
        self._began = perf_counter_ns()

    def stop(self) -> None:
        self._ended = perf_counter_ns()

    def measurements(self) -> Readings:
        return {"time": (self._ended - self._began) / 1e9}


def warn(message: str) -> None:
    """Issue a `MeasurementWarning`."""
    warnings.warn(message, MeasurementWarning, stacklevel=2)
