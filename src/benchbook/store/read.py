"""Read-only queries for runs, failures, benchmarks, counters, series, machines and source files."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Text,
    cast,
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

Failures = Mapping[int, Sequence[Failure]]
"""Each run's failures, by the run's id."""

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
    return runs_with(connection, failures(connection, ids) if with_failures else {}, ids)


def runs_with(
    connection: Connection, failures_by_run: Failures, ids: Collection[int] | None = None
) -> list[RunRow]:
    """Like `runs`, for failures that are loaded already."""
    run = t.runs.c
    query = select(
        *(run.id, run.name, t.machines.c.name, run.date, run.commit_hash, run.commit_date),
        *(run.branch, run.meta, run.identity),
    )
    rows = []
    found = connection.execute(query.join(t.machines).where(_id_filter(run.id, ids))).all()
    reasons: dict[int, list[FrozenDict]] = {}
    for run_id, name, machine, date, commit, commit_date, branch, meta, identity in found:
        if id(own := failures_by_run.get(run_id, ())) not in reasons:
            reasons[id(own)] = [
                FrozenDict({e.benchmark.name: e.message for e in own if e.skipped == is_skipped})
                for is_skipped in (False, True)
            ]
        labels = (name, machine, date, commit, commit_date, branch, FrozenDict(meta))
        failed, skipped = reasons[id(own)]
        rows.append(RunRow(run_id, *labels, failed, skipped, identity))
    return sorted(rows, key=attrgetter("date", "identity"))


def failures(connection: Connection, ids: Collection[int] | None = None) -> Failures:
    """Return the failed and skipped benchmarks by run id, in order of suite and name.

    Broken benchmarks fail alike in thousands of runs, and such runs share one tuple.
    """
    row = t.failures.c
    listing = func.aggregate_strings(cast(row.benchmark_id, Text), " ")
    query = select(row.run_id, listing).where(_id_filter(row.run_id, ids)).group_by(row.run_id)
    by_run = defaultdict(list)
    # Failures with no reason are grouped by the table's key alone, which needs no sorting.
    has_reason, reason = (row.message != "") | row.skipped, [row.message, row.skipped]
    for run_id, listed in connection.execute(query.where(~has_reason)).all():
        by_run[run_id].append(("", False, listed))
    by_reason = query.where(has_reason).add_columns(*reason).group_by(*reason)
    for run_id, listed, message, skipped in connection.execute(by_reason).all():
        by_run[run_id].append((message, skipped, listed))
    kinds = {
        kind: [(int(id), text, skipped) for text, skipped, listed in kind for id in listed.split()]
        for kind in set(map(tuple, by_run.values()))
    }
    known = benchmarks(connection, {id for rows in kinds.values() for id, _, _ in rows})
    order = attrgetter("benchmark.suite", "benchmark.name")
    shared = {
        kind: tuple(sorted((Failure(known[row[0]], *row[1:]) for row in rows), key=order))
        for kind, rows in kinds.items()
    }
    return {run_id: shared[tuple(kind)] for run_id, kind in by_run.items()}


def change_markers(connection: Connection) -> tuple[object, object]:
    """Return two values to validate caches: one for the runs and names, one for definitions.

    Each changes whenever its data does. Ids and counts are enough for definitions, because their
    rows are replaced and never updated.
    """
    [found] = fetch(connection, _CHANGE_MARKERS_SQL)
    return found[:5], found[5:]


def benchmarks(connection: Connection, ids: Collection[int] | None = None) -> dict[int, Benchmark]:
    """Return the benchmarks with these ids, or all of them, by id."""
    row = t.benchmarks.c
    query = select(row.id, row.name, row.family, cast(row.parameters, Text), row.suite)
    found = connection.execute(query.where(_id_filter(row.id, ids)))
    # Equal families and parameters are shared, as a book may have very many benchmarks.
    unpacked = cache(lambda text: tuple(json.loads(text).items()))
    return {
        id: Benchmark(name, intern(family), unpacked(parameters), intern(suite))
        for id, name, family, parameters, suite in found
    }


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
        StoredSeries(id, benchmark_id, unpack_scope(path), counter_id, intern(machine), better)
        for id, benchmark_id, path, counter_id, machine, better in fetch(connection, sql)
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
