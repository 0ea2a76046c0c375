"""The samples of one benchmark, and their entries in benchbook's JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from benchbook.limits import NESTING
from benchbook.profiling.instrument import LIBRARY, Estimate, Instrument, Readings, WallClockTimer
from benchbook.profiling.trace_points import Arguments, Tallies
from benchbook.records import Scope

Entry = dict[str, Any]


def is_wall_clock(instrument: Instrument) -> bool:
    """True for `WallClockTimer` itself but not a subclass, which may read another clock."""
    return type(instrument) is WallClockTimer


@dataclass(slots=True)
class Samples:
    """The samples taken so far for one benchmark."""

    nanoseconds: list[int] = field(default_factory=list)
    """The wall clock's reading, for each sample."""
    rows: list[Readings] = field(default_factory=list)
    """The other instruments' readings."""
    tallies: dict[int, Tallies] = field(default_factory=dict)
    """Trace point totals by sample index, for the samples that reached a trace point."""
    arguments: Arguments = field(default_factory=dict)

    def times(self) -> list[float]:
        """Return the wall-clock samples in seconds."""
        return [each / 1e9 for each in self.nanoseconds]

    def by_counter(self) -> dict[str, list[float]]:
        """Return each counter's finite readings."""
        columns = defaultdict(list)
        for row in self.rows:
            for name, reading in row.items():
                if reading is not None and isfinite(reading):
                    columns[name].append(float(reading))
        return dict(columns)

    def by_scope(self) -> dict[Scope, dict[str, list[float]]]:
        """Return each scope's `time` and `calls` samples. Both are 0 where it was not reached."""
        scopes = sorted({scope for tallies in self.tallies.values() for _, scope in tallies})
        times = {scope: [0] * len(self.nanoseconds) for scope in scopes}
        calls = {scope: [0.0] * len(self.nanoseconds) for scope in scopes}
        for sample, tallies in self.tallies.items():
            for (_, scope), (count, time) in tallies.items():
                calls[scope][sample] += count
                times[scope][sample] += time
        return {
            scope: {"time": [time / 1e9 for time in times[scope]], "calls": calls[scope]}
            for scope in scopes
            if len(scope) <= NESTING
        }

    def entries(self, benchmark: str, instruments: Sequence[Instrument]) -> Iterator[Entry]:
        """Yield a measurement in benchbook's JSON for each counter and each scope."""

        def entry(profiler: str, counter: str, unit: str | None, samples: list[float]) -> Entry:
            place = {"benchmark": benchmark, "library": LIBRARY, "profiler": profiler}
            return place | {"counter": counter, "unit": unit or "", "samples": samples}

        columns = self.by_counter()
        for instrument in instruments:
            for counter in instrument.counters:
                if samples := columns.get(counter.name):
                    found = entry(type(instrument).__name__, counter.name, counter.unit, samples)
                    yield found | self._multiplexing_details(counter.name)
        # Scopes use the benchmark's own time counter, so that they can explain its changes.
        clock, scopes = WallClockTimer.__name__, self.by_scope()
        if self.nanoseconds and (scopes or any(map(is_wall_clock, instruments))):
            yield entry(clock, "time", "s", self.times())
        for scope, figures in scopes.items():
            place = {"scope": scope, "details": self.arguments[scope]}
            yield entry(clock, "time", "s", figures["time"]) | place
            yield entry("TracePoint", "calls", "", figures["calls"]) | place

    def _multiplexing_details(self, name: str) -> Entry:
        """Return details with the smallest share of a sample that a multiplexed event ran for."""
        shares = [each.share for row in self.rows if isinstance(each := row.get(name), Estimate)]
        return {"details": {"running": f"{min(shares):.2%}"}} if shares else {}
