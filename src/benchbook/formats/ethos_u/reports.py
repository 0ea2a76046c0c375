"""The form common to all log dialects: one report per inference, each of which is a sample."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from benchbook.formats.ethos_u.events import PMU
from benchbook.records import Benchmark, Counter, Measurement, Problem, Profiler, Scope, measure
from benchbook.units import Unit

APPLICATION = Profiler("Ethos-U", "Application")
TOTAL = Counter(PMU, "NPU TOTAL", "cycles")
ARENA = Counter(APPLICATION, "arena_used_bytes", "B")

COUNT = r"\d++(?![.,]\d)"
"""A regular expression for an integer that is not the start of a longer number."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A figure for one inference, in its counter's base unit."""

    value: float
    line: int
    stated: Mapping[str, float] = field(default_factory=dict)
    version: str | None = None


@dataclass(slots=True)
class Report:
    """The figures that an application printed together."""

    job: str = ""
    readings: dict[tuple[Scope, Counter], Reading] = field(default_factory=dict)
    slots: dict[tuple[Scope, int], Reading] = field(default_factory=dict)
    events: dict[int, str] = field(default_factory=dict)
    """The event in each slot, where the report lists them."""
    all_configured: bool = False
    """True if the application prints only the slots that have an event."""


def fold(reports: Iterable[Report]) -> Iterator[Measurement | Problem]:
    """Yield one measurement per counter, with a sample from each report."""
    series: dict[tuple[str, Scope, Counter], list[Reading]] = defaultdict(list)
    for report in reports:
        for (scope, counter), reading in report.readings.items():
            series[report.job, scope, counter].append(reading)
    for (job, scope, counter), readings in series.items():
        values = [reading.value for reading in readings]
        stated = readings[0].stated if len(readings) == 1 else {}
        yield from measure(
            Benchmark(job, job),
            counter,
            Unit(counter.dimension),
            samples=() if stated else values,
            stated=stated,
            scope=scope,
            version=readings[0].version,
        )
        # An NPU takes almost the same cycles each time it does the same work.
        if counter == TOTAL and not scope and max(values) > 2 * min(values):
            cause = (
                f"the reports range from {min(values):.0f} to {max(values):.0f} cycles, and were "
                "kept as samples although they may come from different models or NPU jobs"
            )
            yield Problem(cause, "give each a log of its own", readings[0].line)


def overflowed(name: str, line: int) -> Problem:
    return Problem(f"{name} overflowed, and was left out", "profile a shorter interval", line)
