"""Stores the file cache: the outcome of each path's last ingest, so it need not be read again."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete

from benchbook.store import tables as t
from benchbook.store.sql import batches, bulk_insert, fetch


class FileStatus(msgspec.Struct, frozen=True, omit_defaults=True):
    """The outcome of ingesting one file."""

    runs: tuple[int, ...] = ()
    """The ids of the runs that the file is stored as."""
    removed: int = 0
    """How many more of its runs were removed."""
    unrelated: bool = False
    companion: bool = False
    placed: bool = False
    """True if its runs state a date or a commit, so a changed companion makes no new runs."""
    depends_on: Mapping[str, str] = {}
    """The digests of its companions, unless `placed`."""


class CacheEntry(NamedTuple):
    """A file's status, with the settings hash, stamp and digest that it is valid for."""

    settings: str
    stamp: str | None
    digest: str
    status: FileStatus


_decode = msgspec.json.Decoder(FileStatus).decode


def load(connection: Connection) -> dict[str, CacheEntry]:
    """Return every cache entry, by path."""
    rows = fetch(connection, "SELECT path, terms, stamp, digest, outcome FROM sightings")
    return {
        path: CacheEntry(settings, stamp, digest, _decode(status))
        for path, settings, stamp, digest, status in rows
    }


def save(connection: Connection, new: Mapping[str, CacheEntry]) -> None:
    """Insert or replace the entries for these paths."""
    _delete_paths(connection, new)
    rows = [
        (path, settings, stamp, digest, msgspec.json.encode(status).decode())
        for path, (settings, stamp, digest, status) in new.items()
    ]
    bulk_insert(connection, t.sightings, rows)


def forget_runs(connection: Connection, ids: Collection[int]) -> None:
    """Delete the entries of the files that are stored as any of these runs."""
    run_ids = set(ids)
    entries = load(connection).items()
    stale = [path for path, each in entries if run_ids.intersection(each.status.runs)]
    _delete_paths(connection, stale)


def forget_all(connection: Connection) -> None:
    connection.execute(delete(t.sightings))


def _delete_paths(connection: Connection, paths: Collection[str]) -> None:
    for batch in batches(paths):
        connection.execute(delete(t.sightings).where(t.sightings.c.path.in_(batch)))
