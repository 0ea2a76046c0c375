"""Measuring Python code and commands straight into a book. It needs neither SQL nor NumPy."""

from pathlib import Path

from benchbook.profiling.arguments import describe
from benchbook.profiling.choosing import InstrumentType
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
from benchbook.profiling.resources import ResourceUsage
from benchbook.profiling.tracing import trace_point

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
