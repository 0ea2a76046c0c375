"""Reading rows back as records."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Executable,
    Text,
    bindparam,
    case,
    cast,
    func,
    literal_column,
    select,
    text,
    true,
)

from benchbook.listings import RunRow
from benchbook.records import Benchmark, Better, Counter, Failure, Profiler, Scope
from benchbook.store import tables as t
from benchbook.store.packing import unpack_samples, unpack_scope


class StoredSeries(NamedTuple):
    id: int
    benchmark_id: int
    scope: Scope
    counter_id: int
    machine: str
    better: Better


class Stored(NamedTuple):
    run_id: int
    series_id: int
    value: float
    samples: tuple[float, ...]
    stated: Mapping[str, float]
    details: Mapping[str, str]
    version: str | None
    failed: bool
    intervals: bool = False
    scaled_by: float | None = None


def _among(column: Column[int], ids: Collection[int] | None) -> ColumnElement[bool]:
    # Integers written into the statement escape the limit on the number of parameters.
    if ids is None:
        return true()
    listed = ", ".join(map(str, sorted(map(int, ids)))) or "NULL"
    return column.op("IN", is_comparison=True)(literal_column(f"({listed})"))


def runs(connection: Connection, ids: Collection[int] | None = None) -> list[RunRow]:
    """Oldest first, by when they were measured."""
    absent, run = failures(connection, ids), t.runs.c
    query = select(
        *(run.id, run.name, t.machines.c.name, run.date, run.commit_hash, run.commit_date),
        *(run.branch, run.meta, run.identity),
    )
    rows = []
    found = connection.execute(query.join(t.machines).where(_among(run.id, ids))).all()
    for id, name, machine, date, commit, commit_date, branch, meta, identity in found:
        failed: dict[str, str] = {}
        skipped: dict[str, str] = {}
        for each in absent.get(id, ()):
            (skipped if each.skipped else failed)[each.benchmark.name] = each.message
        labels = (name, machine, date, commit, commit_date, branch, meta)
        rows.append(RunRow(id, *labels, failed, skipped, identity))
    return sorted(rows, key=lambda row: (row.date, row.identity))


def failures(
    connection: Connection, ids: Collection[int] | None = None
) -> dict[int, list[Failure]]:
    """By the id of their run."""
    query = (
        select(t.failures, t.benchmarks).join(t.benchmarks).where(_among(t.failures.c.run_id, ids))
    )
    found = defaultdict(list)
    for row in sorted(connection.execute(query), key=lambda row: (row.suite, row.name)):
        found[row.run_id].append(Failure(_benchmark(row), row.message, row.skipped))
    return dict(found)


_STAMP = text(
    "SELECT count(*), max(id), sum(revision), (SELECT max(id) FROM generations),"
    " (SELECT max(id) FROM renames), (SELECT max(id) FROM definitions),"
    " (SELECT count(*) FROM definitions) FROM runs"
)


def stamp(connection: Connection) -> tuple[object, object]:
    """One that differs whenever the runs or any name does, and one for the definitions.

    A definition's row is replaced, and never updated.
    """
    found = tuple(connection.execute(_STAMP).one())
    return found[:5], found[5:]


def benchmarks(connection: Connection) -> dict[int, Benchmark]:
    return {row.id: _benchmark(row) for row in connection.execute(select(t.benchmarks))}


def _benchmark(row: Any) -> Benchmark:
    return Benchmark(row.name, row.family, tuple(row.parameters.items()), row.suite)


def counters(connection: Connection) -> dict[int, Counter]:
    query = select(t.counters, t.profilers.c.name.label("profiler"), t.profilers.c.library)
    return {
        row.id: Counter(Profiler(row.library, row.profiler), row.name, row.dimension, row.unit)
        for row in connection.execute(query.join(t.profilers))
    }


def series(connection: Connection, benchmark_ids: Collection[int]) -> list[StoredSeries]:
    query = select(t.series, t.scopes.c.path, t.machines.c.name).join(t.scopes).join(t.machines)
    return [
        StoredSeries(
            row.id, row.benchmark_id, unpack_scope(row.path), row.counter_id, row.name, row.better
        )
        for row in connection.execute(query.where(_among(t.series.c.benchmark_id, benchmark_ids)))
    ]


def measurements(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int]
) -> Iterator[Stored]:
    table, decode = t.measurements.c, msgspec.json.decode
    query = select(
        *(table.run_id, table.series_id, table.value, table.samples),
        *(cast(table.stated, Text), cast(table.details, Text)),
        *(table.version, table.failed, table.intervals, table.scaled_by),
    )
    rows = _as_the_driver_gives(connection, query.where(_of(run_ids, series_ids)))
    for run_id, id, value, data, stated, details, version, failed, intervals, scaled_by in rows:
        if id in series_ids:
            stated, details = decode(stated) if stated else {}, decode(details) if details else {}
            marks = (version, bool(failed), bool(intervals), scaled_by)
            yield Stored(run_id, id, value, unpack_samples(data), stated, details, *marks)


def _as_the_driver_gives(connection: Connection, query: Executable) -> Sequence[tuple[Any, ...]]:
    """Several times faster, since no row is wrapped or converted."""
    with connection.execute(query) as result:
        rows: Sequence[tuple[Any, ...]] = result.cursor.fetchall()
    return rows


def figures(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int]
) -> Sequence[tuple[Any, ...]]:
    """What analysis needs of these measurements, as plain tuples. It may give more.

    Each has its run, series, value, packed samples, stated statistics as JSON (if it has no
    samples to speak of), version, and whether it failed, is of intervals and has details.
    """
    table = t.measurements.c
    stated = case((func.length(table.samples) > 8, None), else_=cast(table.stated, Text))
    query = select(
        *(table.run_id, table.series_id, table.value, table.samples, stated, table.version),
        *(table.failed, table.intervals, table.details.is_not(None)),
    )
    return _as_the_driver_gives(connection, query.where(_of(run_ids, series_ids)))


_OF_A_RUN = select(
    t.measurements.c.series_id, t.measurements.c.samples, t.measurements.c.details
).where(t.measurements.c.run_id == bindparam("run"))


def particulars(connection: Connection, run_id: int) -> dict[int, tuple[bytes, Mapping[str, str]]]:
    """The packed samples and the details of one run's measurements, by their series."""
    rows = connection.execute(_OF_A_RUN, {"run": run_id}).all()
    return {id: (samples or b"", details or {}) for id, samples, details in rows}


def latest_ingest(connection: Connection) -> set[int]:
    """The ids of the runs that the last command to store any has added or joined."""
    last = select(func.max(t.sources.c.ingested)).join(t.parts).scalar_subquery()
    query = select(t.parts.c.run_id).join(t.sources).where(t.sources.c.ingested == last)
    return set(connection.scalars(query))


def revisions(connection: Connection) -> dict[int, int]:
    return {
        row.id: row.revision for row in connection.execute(select(t.runs.c.id, t.runs.c.revision))
    }


class SourceFile(NamedTuple):
    path: str
    format: str
    digest: str
    part: str
    """With what follows, all else that decided what the file gave to the run."""
    default_suite: str
    companions: str


def source_files(connection: Connection) -> dict[int, list[SourceFile]]:
    """By the id of their run."""
    found, source = defaultdict(list), t.sources.c
    query = select(
        *(t.parts.c.run_id, source.path, source.format, source.digest, t.parts.c.identity),
        *(func.coalesce(source.default_suite, ""), cast(source.companions, Text)),
    )
    for run_id, *fields in _as_the_driver_gives(connection, query.join(t.sources)):
        found[run_id].append(SourceFile(*fields))
    return {run_id: sorted(files) for run_id, files in found.items()}


def pairs(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int]
) -> Iterator[tuple[int, int]]:
    """The run and series of each measurement, without its figures."""
    query = select(t.measurements.c.run_id, t.measurements.c.series_id).where(
        _of(run_ids, series_ids)
    )
    return ((run_id, id) for run_id, id in connection.execute(query) if id in series_ids)


def _of(run_ids: Collection[int], series_ids: Collection[int]) -> ColumnElement[bool]:
    """SQLite looks up every pair of ids, so past a few series, scanning each run is cheaper."""
    few = series_ids if len(series_ids) <= 200 else None
    return _among(t.measurements.c.run_id, run_ids) & _among(t.measurements.c.series_id, few)
