"""Read-only queries for runs, failures, benchmarks, counters, series, machines and source files."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    func,
    literal_column,
    select,
    true,
)

from benchbook.records import Benchmark, Better, Counter, Failure, Profiler, Scope
from benchbook.results import FrozenDict, RunRow
from benchbook.store import tables as t
from benchbook.store.measurements import unpack_scope
from benchbook.store.sql import fetch, id_list

_CHANGE_MARKERS_SQL = (
    "SELECT count(*), max(id), sum(revision), (SELECT max(id) FROM generations),"
    " (SELECT max(id) FROM renames), (SELECT max(id) FROM definitions),"
    " (SELECT count(*) FROM definitions) FROM runs"
)


class StoredSeries(NamedTuple):
    """A row of the series table, with its scope and its machine's name filled in."""

    id: int
    benchmark_id: int
    scope: Scope
    counter_id: int
    machine: str
    better: Better


class SourceFile(NamedTuple):
    """A file that a run was read from."""

    path: str
    format: str
    digest: str
    part: str
    """This and the fields below are the other inputs that decide what the file adds to the run."""
    default_suite: str
    companions: str


def machines(connection: Connection) -> dict[int, str]:
    """Return the machines' names, by id."""
    return {row.id: row.name for row in connection.execute(select(t.machines))}


def machine_commits(connection: Connection) -> set[tuple[str, str]]:
    """Return the runs' (machine, commit) pairs. A run with no commit has its day instead."""
    query = select(t.machines.c.name, t.runs.c.commit_hash, t.runs.c.date).join(t.runs)
    return {(name, commit or str(date.date())) for name, commit, date in connection.execute(query)}


def runs(
    connection: Connection, ids: Collection[int] | None = None, *, with_failures: bool = True
) -> list[RunRow]:
    """Return the runs with these ids, or all runs, oldest first by measurement date."""
    failures_by_run, run = failures(connection, ids) if with_failures else {}, t.runs.c
    query = select(
        *(run.id, run.name, t.machines.c.name, run.date, run.commit_hash, run.commit_date),
        *(run.branch, run.meta, run.identity),
    )
    rows = []
    found = connection.execute(query.join(t.machines).where(_id_filter(run.id, ids))).all()
    for id, name, machine, date, commit, commit_date, branch, meta, identity in found:
        failed: dict[str, str] = {}
        skipped: dict[str, str] = {}
        for each in failures_by_run.get(id, ()):
            (skipped if each.skipped else failed)[each.benchmark.name] = each.message
        labels = (name, machine, date, commit, commit_date, branch, FrozenDict(meta))
        rows.append(RunRow(id, *labels, FrozenDict(failed), FrozenDict(skipped), identity))
    return sorted(rows, key=lambda row: (row.date, row.identity))


def failures(
    connection: Connection, ids: Collection[int] | None = None
) -> dict[int, list[Failure]]:
    """Return the failed and skipped benchmarks, by run id."""
    query = (
        select(t.failures, t.benchmarks)
        .join(t.benchmarks)
        .where(_id_filter(t.failures.c.run_id, ids))
    )
    found = defaultdict(list)
    for row in sorted(connection.execute(query), key=lambda row: (row.suite, row.name)):
        found[row.run_id].append(Failure(_benchmark(row), row.message, row.skipped))
    return dict(found)


def change_markers(connection: Connection) -> tuple[object, object]:
    """Return two values to validate caches: one for the runs and names, one for definitions.

    Each changes whenever its data does. Ids and counts are enough for definitions, because their
    rows are replaced and never updated.
    """
    [found] = fetch(connection, _CHANGE_MARKERS_SQL)
    return found[:5], found[5:]


def benchmarks(connection: Connection) -> dict[int, Benchmark]:
    """Return all benchmarks, by id."""
    return {row.id: _benchmark(row) for row in connection.execute(select(t.benchmarks))}


def counters(connection: Connection) -> dict[int, Counter]:
    """Return all counters, by id."""
    query = select(t.counters, t.profilers.c.name.label("profiler"), t.profilers.c.library)
    return {
        row.id: Counter(Profiler(row.library, row.profiler), row.name, row.dimension, row.unit)
        for row in connection.execute(query.join(t.profilers))
    }


def series(connection: Connection, benchmark_ids: Collection[int]) -> list[StoredSeries]:
    """Return the stored series of these benchmarks."""
    sql = (
        "SELECT series.id, benchmark_id, path, counter_id, name, better FROM series"
        " JOIN scopes ON scopes.id = scope_id JOIN machines ON machines.id = machine_id"
        f" WHERE benchmark_id IN {id_list(benchmark_ids)}"
    )
    return [
        StoredSeries(id, benchmark_id, unpack_scope(path), *rest)
        for id, benchmark_id, path, *rest in fetch(connection, sql)
    ]


def latest_ingest(connection: Connection) -> set[int]:
    """Return the ids of the runs added or extended by the last command that stored any."""
    last = select(func.max(t.sources.c.ingested)).join(t.parts).scalar_subquery()
    query = select(t.parts.c.run_id).join(t.sources).where(t.sources.c.ingested == last)
    return set(connection.scalars(query))


def revisions(connection: Connection) -> dict[int, int]:
    """Return each run's revision number, by run id."""
    return dict(fetch(connection, "SELECT id, revision FROM runs"))


def source_files(connection: Connection) -> dict[int, list[SourceFile]]:
    """Return each run's source files, by run id."""
    found = defaultdict(list)
    sql = (
        "SELECT run_id, path, format, digest, identity, coalesce(default_suite, ''),"
        " CAST(companions AS TEXT) FROM parts JOIN sources ON sources.id = source_id"
    )
    for run_id, *fields in fetch(connection, sql):
        found[run_id].append(SourceFile(*fields))
    return {run_id: sorted(files) for run_id, files in found.items()}


def _id_filter(column: Column[int], ids: Collection[int] | None) -> ColumnElement[bool]:
    if ids is None:
        return true()
    return column.op("IN", is_comparison=True)(literal_column(id_list(ids)))


def _benchmark(row: Any) -> Benchmark:
    return Benchmark(row.name, row.family, tuple(row.parameters.items()), row.suite)
