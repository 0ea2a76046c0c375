"""The whole book, arranged the way that pages look at it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import quantiles
from typing import NamedTuple, TypeVar

from benchbook.config import Config
from benchbook.counters.descriptions import benchmark_description, of_kind
from benchbook.counters.reference import Devices, device_key
from benchbook.definitions import BenchmarkDefinition, ProfilerDefinition
from benchbook.listings import CounterRow, ProfilerRow, RunRow
from benchbook.matching import natural
from benchbook.query import rows
from benchbook.query.series import Series
from benchbook.query.view import View
from benchbook.records import Benchmark, Failure
from benchbook.render.relations import Formulas, Group, groups
from benchbook.store import reads, sources
from benchbook.store.reads import Stored

T = TypeVar("T")
K = TypeVar("K")


@dataclass(frozen=True, slots=True, eq=False)
class Point:
    """A measurement in its place in a series."""

    run: RunRow
    series: Series
    measurement: Stored
    on_main: bool
    previous: "Point | None"
    """The one before it on the main branch, which is what another branch is held against too."""

    @property
    def value(self) -> float:
        return self.measurement.value

    @property
    def spread(self) -> tuple[float, float] | None:
        """The middle half of the samples, or the nearest thing that the file states."""
        samples, stated = self.measurement.samples, self.measurement.stated
        if self.measurement.intervals and self.series.counter.class_ == "delta":
            return None
        if len(samples) > 1:
            low, _, high = quantiles(samples, method="inclusive")
            return low, high
        if "q1" in stated and "q3" in stated:
            return stated["q1"], stated["q3"]
        if "stddev" in stated:
            return self.value - stated["stddev"], self.value + stated["stddev"]
        return None


class Line(NamedTuple):
    """A series with its sound measurements, of which there is at least one."""

    series: Series
    history: Sequence[Point]
    branches: Sequence[Point]

    @property
    def latest(self) -> Point:
        return (self.history or self.branches)[-1]


class Family(NamedTuple):
    benchmarks: Sequence[Benchmark]
    lines: Sequence[Line]

    @property
    def name(self) -> str:
        return self.benchmarks[0].family

    @property
    def suite(self) -> str:
        return self.benchmarks[0].suite

    @property
    def shown(self) -> Line:
        """The line that stands for the family: a main counter's, and one still measured."""
        main = min(line.series.rank[:3] for line in self.lines)
        lines = (line for line in self.lines if line.series.rank[:3] == main)
        return max(lines, key=lambda line: (bool(line.history), line.latest.run.order[0].date()))


@dataclass(frozen=True, slots=True)
class Site:
    runs: Sequence[RunRow]
    """In the order of the series."""
    machines: Mapping[str, Sequence[RunRow]]
    devices: Mapping[str, Devices]
    profilers: Mapping[tuple[str, str], ProfilerRow]
    counters: Sequence[CounterRow]
    moved: Mapping[CounterRow, CounterRow]
    """Counters that had a page as a bare definition, and now have one with their data."""
    bare_profilers: Sequence[str]
    """Likewise, the names of profilers that were defined without their library."""
    formulas: Formulas
    groups: Sequence[Group]
    families: Sequence[Family]
    descriptions: Mapping[Benchmark, str]
    lines: Sequence[Line]
    lines_of: Mapping[tuple[str, str, str, str], Sequence[Line]]
    """By their counter's key."""
    results: Mapping[int, Sequence[Point]]
    failures: Mapping[int, Sequence[Failure]]
    sources: Mapping[int, Sequence[tuple[str, str]]]

    @property
    def undocumented(self) -> list[CounterRow]:
        return [each for each in self.counters if each.key in self.lines_of and not each.documented]

    def devices_of(self, machine: str) -> list[Group]:
        devices = (each for each in self.groups if each.kind == "device")
        return [each for each in devices if device_key(each.name) in self.devices[machine]]

    def profiler_of(self, counter: CounterRow) -> ProfilerRow | None:
        return self.profilers.get((counter.library, counter.profiler))


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Groups in the order of their first members."""
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def load_site(view: View, config: Config) -> Site:
    """Everything is sorted by name or identity, so that the order of ingesting leaves no trace."""
    runs = sorted(view.runs, key=lambda run: run.order)
    benchmarks = sorted(
        view.benchmarks.values(),
        key=lambda b: (natural(b.suite), natural(b.family), natural(b.name)),
    )
    place = {benchmark: index for index, benchmark in enumerate(benchmarks)}
    series = sorted(view.series(view.benchmarks), key=lambda s: (place[s.benchmark], s.rank))
    stored = grouped(view.measurements(runs, series), lambda each: each.series_id)
    by_id = {run.id: (index, run) for index, run in enumerate(runs)}
    points = [_points(each, stored.get(each.id, ()), by_id, config) for each in series]
    lines = [line for each in points if (line := _line(each))]
    lines_of = grouped(lines, lambda line: _family(line.series.benchmark))
    machines = grouped(runs, lambda run: run.machine)
    measured = view.counters(series)
    unmeasured = view.unmeasured(measured)
    counters = [*measured, *(row for row, heir in unmeasured.items() if not heir)]
    counters.sort(key=lambda each: (natural(each.name), each.key))
    statements = view.reference.statements
    about = of_kind(statements, BenchmarkDefinition)
    profilers = {(each.library, each.name): each for each in rows.profilers(view, counters)}
    bare = {each.name for each in of_kind(statements, ProfilerDefinition) if not each.library}
    shown = {name for _, name in profilers}
    return Site(
        runs=runs,
        machines={name: machines[name] for name in sorted(machines, key=natural)},
        devices={name: view.reference.devices_of([name]) for name in machines},
        profilers=profilers,
        bare_profilers=sorted(
            name for name in bare if ("", name) not in profilers and name in shown
        ),
        counters=counters,
        moved={row: heir for row, heir in unmeasured.items() if heir},
        formulas=Formulas(counters, {each.key for each in measured}),
        groups=list(groups(counters, statements)),
        families=[
            Family(members, lines_of.get(key, ()))
            for key, members in grouped(benchmarks, _family).items()
        ],
        descriptions={each: benchmark_description(each, about) for each in benchmarks},
        lines=lines,
        lines_of=grouped(lines, lambda line: line.series.counter.key),
        results=grouped((point for each in points for point in each), lambda point: point.run.id),
        failures=reads.failures(view.connection),
        sources=sources.by_run(view.connection),
    )


def _family(benchmark: Benchmark) -> tuple[str, str]:
    return benchmark.suite, benchmark.family


def _points(
    series: Series, stored: Iterable[Stored], runs: Mapping[int, tuple[int, RunRow]], config: Config
) -> list[Point]:
    points, previous = [], None
    for measurement in sorted(stored, key=lambda each: runs[each.run_id][0]):
        run = runs[measurement.run_id][1]
        points.append(Point(run, series, measurement, config.is_main(run.branch), previous))
        if points[-1].on_main and not measurement.failed:
            previous = points[-1]
    return points


def _line(points: Sequence[Point]) -> Line | None:
    sound = grouped((p for p in points if not p.measurement.failed), lambda point: point.on_main)
    return Line(points[0].series, sound.get(True, ()), sound.get(False, ())) if sound else None
