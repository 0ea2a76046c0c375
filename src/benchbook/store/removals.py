"""Deletes runs, and the rows that only those runs used."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Table, delete, func, insert, select

from benchbook.store import file_cache
from benchbook.store import tables as t
from benchbook.store.sql import batches


def remove(connection: Connection, run_ids: Collection[int]) -> None:
    """Delete runs, and record their parts as removed so that they are not ingested again."""
    source_ids: set[int] = set()
    columns = ("path", "digest", "companions", "options")
    files = select(t.parts.c.identity, *(t.sources.c[name] for name in columns)).join(t.sources)
    for batch in batches(run_ids):
        in_batch = t.parts.c.run_id.in_(batch)
        source_ids.update(connection.scalars(select(t.parts.c.source_id).where(in_batch)))
        connection.execute(
            insert(t.removals).from_select(("identity", *columns), files.where(in_batch))
        )
        connection.execute(delete(t.runs).where(t.runs.c.id.in_(batch)))
    _delete_sources(connection, source_ids - set(connection.scalars(select(t.parts.c.source_id))))
    file_cache.forget_runs(connection, run_ids)
    prune(connection)


def copy_from(connection: Connection, other: Connection) -> set[int]:
    """Copy another book's removals, except for runs stored here. Return those runs' ids."""
    ours = set(connection.scalars(select(t.removals.c.identity)))
    stored = {row.identity: row.run_id for row in connection.execute(select(t.parts))}
    theirs = other.execute(select(t.removals)).all()
    if new := [row for row in theirs if row.identity not in ours and row.identity not in stored]:
        connection.execute(insert(t.removals), [row._asdict() for row in new])
    return {stored[row.identity] for row in theirs if row.identity in stored}


def _delete_sources(connection: Connection, source_ids: Collection[int]) -> None:
    """Delete these sources, and any file contents that no source uses any more."""
    for batch in batches(source_ids):
        connection.execute(delete(t.sources).where(t.sources.c.id.in_(batch)))
    unused = set(connection.scalars(select(t.contents.c.digest)))
    for digest, companions in connection.execute(
        select(t.sources.c.digest, t.sources.c.companions)
    ):
        unused -= {digest, *companions.values()}
    for digests in batches(unused):
        connection.execute(delete(t.contents).where(t.contents.c.digest.in_(digests)))


def prune(connection: Connection) -> None:
    """Delete rows that no run refers to, and make other writers clear their cached ids."""
    _delete_unused(connection, t.series, t.measurements.c.series_id)
    _delete_unused(connection, t.benchmarks, t.series.c.benchmark_id, t.failures.c.benchmark_id)
    _delete_unused(connection, t.scopes, t.series.c.scope_id)
    _delete_unused(connection, t.counters, t.series.c.counter_id)
    _delete_unused(connection, t.profilers, t.counters.c.profiler_id)
    _delete_unused(connection, t.machines, t.series.c.machine_id, t.runs.c.machine_id)
    unused_library = t.definitions.c.holder.not_in(select(t.profilers.c.library))
    connection.execute(
        delete(t.definitions).where(t.definitions.c.origin == "builtin", unused_library)
    )
    newest = connection.scalar(select(func.max(t.generations.c.id))) or 0
    connection.execute(insert(t.generations), {"id": newest + 1})


def _delete_unused(connection: Connection, table: Table, *references: Any) -> None:
    unused = set(connection.scalars(select(table.c.id)))
    for column in references:
        unused.difference_update(connection.scalars(select(column).distinct()))
    for batch in batches(unused):
        connection.execute(delete(table).where(table.c.id.in_(batch)))
