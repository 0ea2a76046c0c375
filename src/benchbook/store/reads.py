"""Reading rows back as records."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select, true
from sqlalchemy.orm import InstrumentedAttribute

from benchbook.listings import CounterRow, ProfilerRow, RunRow
from benchbook.records import Benchmark, Better, Failure, Scope
from benchbook.store import tables as t
from benchbook.store.packing import unpack_samples, unpack_scope


class Series(NamedTuple):
    id: int
    benchmark: Benchmark
    scope: Scope
    counter: CounterRow
    machine: str
    better: Better

    @property
    def rank(self) -> tuple[Any, ...]:
        """Orders a benchmark's series: the whole before its scopes, the main counter first."""
        counter = self.counter
        prominence = (not counter.main, counter.unit != "s", counter.name.casefold())
        identity = (counter.name, counter.profiler, counter.library, counter.dimension)
        return bool(self.scope), prominence, identity, self.scope, self.machine


class Stored(NamedTuple):
    """A measurement, with its counter's multiplier applied."""

    run_id: int
    series_id: int
    value: float
    samples: tuple[float, ...]
    stated: Mapping[str, float]
    details: Mapping[str, str]
    version: str | None
    failed: bool


def _among(column: InstrumentedAttribute[int], ids: Collection[int] | None) -> ColumnElement[bool]:
    # Integers written into the statement escape the limit on the number of parameters.
    if ids is None:
        return true()
    return column.in_(bindparam(None, sorted(ids), expanding=True, literal_execute=True))


def runs(connection: Connection, ids: Collection[int] | None = None) -> list[RunRow]:
    """Oldest first, by when they were measured."""
    failed = failures(connection, ids)
    query = select(t.Run, t.Machine.name.label("machine")).join(t.Machine)
    rows = (
        RunRow(
            id=row.id,
            name=row.name,
            machine=row.machine,
            date=row.date,
            commit=row.commit_hash,
            commit_date=row.commit_date,
            branch=row.branch,
            meta=row.meta,
            failed={f.benchmark.name: f.message for f in failed.get(row.id, ()) if not f.skipped},
            skipped={f.benchmark.name: f.message for f in failed.get(row.id, ()) if f.skipped},
            identity=row.identity,
        )
        for row in connection.execute(query.where(_among(t.Run.id, ids)))
    )
    return sorted(rows, key=lambda row: (row.date, row.identity))


def failures(
    connection: Connection, ids: Collection[int] | None = None
) -> dict[int, list[Failure]]:
    """By the id of their run."""
    query = select(t.Failure, t.Benchmark).join(t.Benchmark).where(_among(t.Failure.run_id, ids))
    found = defaultdict(list)
    for row in sorted(connection.execute(query), key=lambda row: (row.suite, row.name)):
        found[row.run_id].append(Failure(_benchmark(row), row.message, row.skipped))
    return dict(found)


def benchmarks(connection: Connection) -> dict[int, Benchmark]:
    return {row.id: _benchmark(row) for row in connection.execute(select(t.Benchmark))}


def _benchmark(row: Any) -> Benchmark:
    return Benchmark(row.name, row.family, tuple(row.parameters.items()), row.suite)


def profilers(connection: Connection) -> list[ProfilerRow]:
    return [
        ProfilerRow(row.name, row.library, row.description, tuple(row.bases))
        for row in connection.execute(select(t.Profiler))
    ]


def counters(connection: Connection) -> dict[int, CounterRow]:
    query = select(t.Counter, t.Profiler.name.label("profiler"), t.Profiler.library)
    found = {}
    for row in connection.execute(query.join(t.Profiler)):
        columns = {field.name: getattr(row, field.name) for field in fields(CounterRow)}
        columns["aliases"] = tuple(row.aliases)
        found[row.id] = CounterRow(**columns)
    return found


def series(
    connection: Connection, benchmarks: Mapping[int, Benchmark], counters: Mapping[int, CounterRow]
) -> list[Series]:
    """Every series of these benchmarks and counters."""
    table = t.Series
    query = (
        select(table, t.Scope.path, t.Machine.name)
        .join(t.Scope)
        .join(t.Machine)
        .where(_among(table.benchmark_id, benchmarks))
    )
    return [
        Series(
            row.id,
            benchmarks[row.benchmark_id],
            unpack_scope(row.path),
            counter,
            row.name,
            row.better or counter.better,
        )
        for row in connection.execute(query)
        if (counter := counters.get(row.counter_id))
    ]


def measurements(
    connection: Connection, runs: Collection[RunRow], series: Collection[Series]
) -> Iterator[Stored]:
    multipliers = {each.id: each.counter.multiplier for each in series}
    query = select(t.Measurement.__table__).where(_of(runs, series))
    for row in connection.execute(query):
        run_id, id, value, data, stated, details, version, failed, intervals = row
        if (by := multipliers.get(id)) is None:
            continue
        samples, stated = unpack_samples(data), stated or {}
        if intervals:
            value = sum(samples)
        if by != 1:
            value, samples = value * by, tuple(sample * by for sample in samples)
            stated = {name: x if name == "count" else x * by for name, x in stated.items()}
        yield Stored(run_id, id, value, samples, stated, details or {}, version, failed)


def measured(
    connection: Connection, runs: Collection[RunRow], series: Collection[Series]
) -> tuple[set[int], set[int]]:
    """The ids of those of the runs and series that have a measurement in common."""
    wanted = {each.id for each in series}
    query = select(t.Measurement.run_id, t.Measurement.series_id).where(_of(runs, series))
    run_ids, series_ids = set(), set()
    for run_id, series_id in connection.execute(query):
        if series_id in wanted:
            run_ids.add(run_id)
            series_ids.add(series_id)
    return run_ids, series_ids


def _of(runs: Collection[RunRow], series: Collection[Series]) -> ColumnElement[bool]:
    """SQLite looks up every pair of ids, so past a few series, scanning each run is cheaper."""
    machines = {each.machine for each in series}
    run_ids = [run.id for run in runs if run.machine in machines]
    series_ids = [each.id for each in series] if len(series) <= 200 else None
    return _among(t.Measurement.run_id, run_ids) & _among(t.Measurement.series_id, series_ids)


def sources(connection: Connection) -> dict[int, list[tuple[str, str]]]:
    """The path and format of each run's files."""
    found = defaultdict(list)
    query = select(t.Part.run_id, t.Source.path, t.Source.format).join(t.Source)
    for run_id, path, format in sorted(connection.execute(query)):
        found[run_id].append((path, format))
    return found
