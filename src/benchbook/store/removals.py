"""Removing runs, and whatever is then left with nothing."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from benchbook.store import sightings
from benchbook.store import tables as t
from benchbook.store.driver import batches


def remove(connection: Connection, run_ids: Collection[int]) -> None:
    """Their parts are remembered, so that they are not ingested again."""
    source_ids: set[int] = set()
    columns = ("path", "digest", "companions", "options")
    files = select(t.Part.identity, *(getattr(t.Source, name) for name in columns)).join(t.Source)
    for batch in batches(run_ids):
        theirs = t.Part.run_id.in_(batch)
        source_ids.update(connection.scalars(select(t.Part.source_id).where(theirs)))
        connection.execute(
            insert(t.Removal).from_select(("identity", *columns), files.where(theirs))
        )
        connection.execute(delete(t.Run).where(t.Run.id.in_(batch)))
    _free(connection, source_ids - set(connection.scalars(select(t.Part.source_id))))
    sightings.forget_runs(connection, run_ids)
    prune(connection)


def take(connection: Connection, other: Connection) -> set[int]:
    """Copy another book's removals, except of runs that this one has. Gives those runs' ids."""
    ours = set(connection.scalars(select(t.Removal.identity)))
    stored = {row.identity: row.run_id for row in connection.execute(select(t.Part))}
    theirs = other.execute(select(t.Removal)).all()
    if new := [row for row in theirs if row.identity not in ours and row.identity not in stored]:
        connection.execute(insert(t.Removal), [row._asdict() for row in new])
    return {stored[row.identity] for row in theirs if row.identity in stored}


def _free(connection: Connection, source_ids: Collection[int]) -> None:
    for batch in batches(source_ids):
        connection.execute(delete(t.Source).where(t.Source.id.in_(batch)))
    unused = set(connection.scalars(select(t.Content.digest)))
    for digest, companions in connection.execute(select(t.Source.digest, t.Source.companions)):
        unused -= {digest, *companions.values()}
    for digests in batches(unused):
        connection.execute(delete(t.Content).where(t.Content.digest.in_(digests)))


def prune(connection: Connection) -> None:
    """Delete what no run refers to, and tell other writers that the ids they know are stale."""
    _delete_unused(connection, t.Series, t.Measurement.series_id)
    _delete_unused(connection, t.Benchmark, t.Series.benchmark_id, t.Failure.benchmark_id)
    _delete_unused(connection, t.Scope, t.Series.scope_id)
    _delete_unused(connection, t.Counter, t.Series.counter_id)
    _delete_unused(connection, t.Profiler, t.Counter.profiler_id)
    _delete_unused(connection, t.Machine, t.Series.machine_id, t.Run.machine_id)
    unmeasured = t.Definition.holder.not_in(select(t.Profiler.library))
    connection.execute(delete(t.Definition).where(t.Definition.origin == "builtin", unmeasured))
    newest = connection.scalar(select(func.max(t.Generation.id))) or 0
    connection.execute(insert(t.Generation), {"id": newest + 1})


def _delete_unused(connection: Connection, table: Any, *references: Any) -> None:
    unused = set(connection.scalars(select(table.id)))
    for column in references:
        unused.difference_update(connection.scalars(select(column).distinct()))
    for batch in batches(unused):
        connection.execute(delete(table).where(table.id.in_(batch)))
