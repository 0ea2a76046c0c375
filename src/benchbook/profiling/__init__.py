"""Measure Python code and commands, and store the results in a book. Needs no SQL or NumPy."""

from pathlib import Path

from benchbook.profiling.instrument import (
    Counter,
    Instrument,
    MeasurementWarning,
    ProfilerError,
    UnavailableError,
    WallClockTimer,
)
from benchbook.profiling.mali import MaliCounter
from benchbook.profiling.pmu import PMUCounter
from benchbook.profiling.profiler import Profiler
from benchbook.profiling.registry import InstrumentType
from benchbook.profiling.resources import ResourceUsage
from benchbook.profiling.trace_points import describe, trace_point

ETHOS_U_HOOKS = Path(__file__).with_name("ethos_u")
"""The folder of the C++ files that make Ethos-U firmware print its counters."""

__all__ = [
    "ETHOS_U_HOOKS",
    "Counter",
    "Instrument",
    "InstrumentType",
    "MaliCounter",
    "MeasurementWarning",
    "PMUCounter",
    "Profiler",
    "ProfilerError",
    "ResourceUsage",
    "UnavailableError",
    "WallClockTimer",
    "describe",
    "trace_point",
]
