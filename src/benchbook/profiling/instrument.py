"""What an instrument is, and the one that works everywhere."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from time import perf_counter_ns

from benchbook.definitions import CounterDefinition
from benchbook.errors import Error

LIBRARY = "benchbook"
"""The library of every instrument. Users' own share it, so that their pages link to their bases."""

Counter = CounterDefinition
Readings = Mapping[str, float | None]


class ProfilerError(Error):
    """A profiler, an instrument or a trace point is misused."""


class UnavailableError(ProfilerError):
    """An instrument cannot work here. The message says why, and how to enable it."""


class MeasurementWarning(UserWarning):
    """A reading was left out, or the book has something to say about a run."""


class Estimate(float):
    """A count that was scaled up from the share of the time for which it really ran."""

    share: float


class Instrument(ABC):
    """Takes one sample of its `counters` between `start` and `stop`."""

    counters: Sequence[Counter] = ()

    @abstractmethod
    def start(self) -> None:
        """Begin a sample. If this raises, it must hold nothing, since `stop` is not called."""

    @abstractmethod
    def stop(self) -> None:
        """End the sample and release what `start` took. It is called after an exception too."""

    @abstractmethod
    def measurements(self) -> Readings:
        """The last sample, by counter name. A counter that could not be read is left out."""


class WallClockTimer(Instrument):
    """Time on a monotonic clock."""

    counters = (Counter("time", unit="s"),)

    def start(self) -> None:
        self._began = perf_counter_ns()

    def stop(self) -> None:
        self._ended = perf_counter_ns()

    def measurements(self) -> Readings:
        return {"time": (self._ended - self._began) / 1e9}


def warn(message: str) -> None:
    warnings.warn(message, MeasurementWarning, stacklevel=2)
