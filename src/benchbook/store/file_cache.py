"""What came of each path when it was last ingested, so that it need not be read again."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete

from benchbook.store import tables as t
from benchbook.store.sql import batches, bulk_insert, fetch


class FileStatus(msgspec.Struct, frozen=True, omit_defaults=True):
    runs: tuple[int, ...] = ()
    """The ids of the runs that the file is stored as."""
    removed: int = 0
    """How many more of its runs were removed."""
    unrelated: bool = False
    companion: bool = False
    placed: bool = False
    """Its runs state a date or a commit, so a change beside it makes no new ones."""
    depends_on: Mapping[str, str] = {}
    """The digests of its companions, if it is not placed."""


class CacheEntry(NamedTuple):
    settings: str
    stamp: str | None
    digest: str
    status: FileStatus


_decode = msgspec.json.Decoder(FileStatus).decode


def load(connection: Connection) -> dict[str, CacheEntry]:
    """By path."""
    rows = fetch(connection, "SELECT path, terms, stamp, digest, outcome FROM sightings")
    return {
        path: CacheEntry(terms, stamp, digest, _decode(outcome))
        for path, terms, stamp, digest, outcome in rows
    }


def save(connection: Connection, new: Mapping[str, CacheEntry]) -> None:
    _forget_paths(connection, new)
    rows = [
        (path, terms, stamp, digest, msgspec.json.encode(outcome).decode())
        for path, (terms, stamp, digest, outcome) in new.items()
    ]
    bulk_insert(connection, t.sightings, rows)


def forget_runs(connection: Connection, ids: Collection[int]) -> None:
    gone = set(ids)
    seen = load(connection).items()
    _forget_paths(connection, [path for path, each in seen if gone.intersection(each.status.runs)])


def forget_all(connection: Connection) -> None:
    connection.execute(delete(t.sightings))


def _forget_paths(connection: Connection, paths: Collection[str]) -> None:
    for batch in batches(paths):
        connection.execute(delete(t.sightings).where(t.sightings.c.path.in_(batch)))
