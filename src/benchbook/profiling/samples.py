"""The samples of one benchmark, and their entries in benchbook's JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from benchbook.limits import NESTING
from benchbook.profiling.instrument import LIBRARY, Estimate, Instrument, Readings, WallClockTimer
from benchbook.profiling.tracing import Arguments, Tallies
from benchbook.records import Scope

Entry = dict[str, Any]


def is_wall_clock(instrument: Instrument) -> bool:
    """A subclass may read another clock."""
    return type(instrument) is WallClockTimer


@dataclass(slots=True)
class Samples:
    nanoseconds: list[int] = field(default_factory=list)
    """The wall clock's reading, for each sample."""
    rows: list[Readings] = field(default_factory=list)
    """The other instruments' readings."""
    tallies: dict[int, Tallies] = field(default_factory=dict)
    """By sample, for those in which a trace point was passed."""
    arguments: Arguments = field(default_factory=dict)

    def times(self) -> list[float]:
        return [each / 1e9 for each in self.nanoseconds]

    def of_counters(self) -> dict[str, list[float]]:
        columns = defaultdict(list)
        for row in self.rows:
            for name, reading in row.items():
                if reading is not None and isfinite(reading):
                    columns[name].append(float(reading))
        return dict(columns)

    def of_scopes(self) -> dict[Scope, dict[str, list[float]]]:
        """In a sample that did not reach a scope, it took no time and had no calls."""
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
        def entry(profiler: str, counter: str, unit: str | None, samples: list[float]) -> Entry:
            place = {"benchmark": benchmark, "library": LIBRARY, "profiler": profiler}
            return place | {"counter": counter, "unit": unit or "", "samples": samples}

        columns = self.of_counters()
        for instrument in instruments:
            for counter in instrument.counters:
                if samples := columns.get(counter.name):
                    found = entry(type(instrument).__name__, counter.name, counter.unit, samples)
                    yield found | self._running(counter.name)
        # A scope's time is the same counter as the whole's, whose changes it then explains.
        clock, scopes = WallClockTimer.__name__, self.of_scopes()
        if self.nanoseconds and (scopes or any(map(is_wall_clock, instruments))):
            yield entry(clock, "time", "s", self.times())
        for scope, figures in scopes.items():
            place = {"scope": scope, "details": self.arguments[scope]}
            yield entry(clock, "time", "s", figures["time"]) | place
            yield entry("TracePoint", "calls", "", figures["calls"]) | place

    def _running(self, name: str) -> Entry:
        """The least share of a sample for which a multiplexed event was counted."""
        shares = [each.share for row in self.rows if isinstance(each := row.get(name), Estimate)]
        return {"details": {"running": f"{min(shares):.2%}"}} if shares else {}
