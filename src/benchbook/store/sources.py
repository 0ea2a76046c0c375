"""The `sources` and `parts` tables: the ingested files, and the runs that came from them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, null, select, update

from benchbook.records import Hints, Labels, Source
from benchbook.store import notes
from benchbook.store import tables as t
from benchbook.store.contents import digest_of
from benchbook.store.sql import batches, fetch


class StoredSource(msgspec.Struct, frozen=True):
    """A row of the sources table: a `Source` with digests in place of bytes."""

    path: str
    format: str
    digest: str
    companions: Mapping[str, str]
    options: Mapping[str, Any]
    default_suite: str | None
    ingested: datetime
    grown_from: str | None = None
    per_commit: bool | None = None
    rename_order: Sequence[str] | None = None

    @property
    def digests(self) -> set[str]:
        """The contents that are needed to read it again."""
        return {self.digest, *self.companions.values(), *filter(None, [self.grown_from])}

    @property
    def key(self) -> str:
        """What identifies it in every book."""
        return digest_of(f"{self.ingested.timestamp()} {self.digest} {self.path}".encode())[:20]

    @classmethod
    def of(
        cls,
        source: Source,
        digest: str,
        companions: Mapping[str, str],
        default_suite: str | None,
        ingested: datetime,
    ) -> Self:
        given = msgspec.to_builtins(source.options) | msgspec.to_builtins(source.hints)
        # Keep "", which is a valid suite name.
        options = {name: value for name, value in given.items() if value or value == ""}
        return cls(source.path, source.format, digest, companions, options, default_suite, ingested)

    @property
    def labels(self) -> Labels:
        return msgspec.convert(self.options, Labels)

    @property
    def hints(self) -> Hints:
        return msgspec.convert(self.options, Hints)


_SOURCES = select(t.sources.c.id, *(t.sources.c[name] for name in StoredSource.__struct_fields__))
# Several machines may write one path in turn, so the newest source alone is not enough.
_LATEST = _SOURCES.filter_by(path=bindparam("path")).order_by(t.sources.c.id.desc()).limit(32)


class Execution(NamedTuple):
    """A stored or removed part, with the labels that tell it from parts with the same results."""

    part: str
    run_id: int | None
    """None if the run was removed."""
    machine: str | None
    commit: str | None
    date: datetime | None
    branch: str | None


class StoredPart(NamedTuple):
    """One part (a file's share of a run), with the options and companions it was read with."""

    options: Mapping[str, Any]
    companions: Mapping[str, str]
    run_id: int | None
    """None if the run was removed."""


def stored_sources(connection: Connection) -> dict[int, StoredSource]:
    """Return all sources by id, in ingest order."""
    rows = connection.execute(_SOURCES.order_by(t.sources.c.id))
    return {id: StoredSource(*fields) for id, *fields in rows}


def latest_at(connection: Connection, path: str) -> dict[int, StoredSource]:
    """Return the newest few sources from this path by id, the newest first."""
    # Most paths are new, and this shows it in a tenth of the time.
    if not fetch(connection, "SELECT 1 FROM sources WHERE path = ? LIMIT 1", path):
        return {}
    return {
        id: StoredSource(*fields) for id, *fields in connection.execute(_LATEST, {"path": path})
    }


def latest_of_format(connection: Connection, format: str) -> dict[int, StoredSource]:
    """Return the newest few sources of this format by id, the newest first."""
    query = _SOURCES.filter_by(format=format).order_by(t.sources.c.id.desc()).limit(8)
    return {id: StoredSource(*fields) for id, *fields in connection.execute(query)}


def parts(connection: Connection) -> dict[int, dict[str, int]]:
    """Return {run id: {part identity: source id}}, in ingest order."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for row in connection.execute(select(t.parts).order_by(t.parts.c.source_id, t.parts.c.run_id)):
        found[row.run_id][row.identity] = row.source_id
    return dict(found)


def parts_by_file(
    connection: Connection, paths: Collection[str]
) -> dict[tuple[str, str], list[StoredPart]]:
    """Return these paths' stored and removed parts by (path, digest), whatever their labels."""
    stored, removed = t.sources.c, t.removals.c
    of_runs = select(
        stored.path, stored.digest, stored.options, stored.companions, t.parts.c.run_id
    )
    of_runs = of_runs.join(t.parts).order_by(t.parts.c.run_id)
    found = defaultdict(list)
    for query in (
        *(of_runs.where(stored.path.in_(batch)) for batch in batches(paths)),
        select(removed.path, removed.digest, removed.options, removed.companions, null()),
    ):
        rows: Sequence[Any] = connection.execute(query).all()
        for path, digest, *fields in rows:
            found[path, digest].append(StoredPart(*fields))
    return dict(found)


def executions(connection: Connection, prefix: str) -> list[Execution]:
    """Return the stored and removed parts whose identities begin with these hex digits."""
    parts, runs, removed = t.parts.c, t.runs.c, t.removals.c
    stored = select(
        parts.identity, parts.run_id, t.machines.c.name, runs.commit_hash, runs.date, runs.branch
    )
    queries = (
        stored.select_from(t.parts.join(t.runs).join(t.machines)),
        select(removed.identity, null(), removed.machine, removed.commit_hash, null(), null()),
    )
    return [
        Execution(*row)
        for query in queries
        for row in connection.execute(
            query.where(query.selected_columns.identity.between(prefix, f"{prefix}g"))
        )
    ]


def rename_part(connection: Connection, old: str, new: str) -> None:
    """Give a stored or removed part another identity."""
    for table in (t.parts, t.removals):
        connection.execute(update(table).filter_by(identity=old).values(identity=new))


def rename_run(connection: Connection, old: str, new: str) -> None:
    """Give a run another identity, and keep its notes attached."""
    run = update(t.runs).filter_by(identity=old)
    connection.execute(run.values(identity=new, revision=t.runs.c.revision + 1))
    for note, holder in notes.holders(connection).items():
        if note.run and old.startswith(note.run):
            notes.remove(connection, [note.id])
            notes.add_one(connection, replace(note, run=new[:16]), holder)


def parts_from(connection: Connection, source_id: int) -> dict[str, int | None]:
    """Return the run of each part that one source gave."""
    rows = connection.execute(select(t.parts).filter_by(source_id=source_id))
    return {row.identity: row.run_id for row in rows}
