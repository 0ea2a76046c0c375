"""What came of each path when it was last ingested, so that it need not be read again."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete

from benchbook.store import tables as t
from benchbook.store.driver import Driver, batches, fetch


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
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


class Sighting(NamedTuple):
    terms: str
    stamp: str | None
    digest: str
    outcome: Outcome


_decode = msgspec.json.Decoder(Outcome).decode


def sightings(connection: Connection) -> dict[str, Sighting]:
    """By path."""
    rows = fetch(connection, "SELECT path, terms, stamp, digest, outcome FROM sightings")
    return {
        path: Sighting(terms, stamp, digest, _decode(outcome))
        for path, terms, stamp, digest, outcome in rows
    }


def note(connection: Connection, new: Mapping[str, Sighting]) -> None:
    _forget_paths(connection, new)
    rows = [
        (path, terms, stamp, digest, msgspec.json.encode(outcome).decode())
        for path, (terms, stamp, digest, outcome) in new.items()
    ]
    Driver(connection).insert_all(t.sightings, rows)


def forget_runs(connection: Connection, ids: Collection[int]) -> None:
    gone = set(ids)
    seen = sightings(connection).items()
    _forget_paths(connection, [path for path, each in seen if gone.intersection(each.outcome.runs)])


def forget_all(connection: Connection) -> None:
    connection.execute(delete(t.sightings))


def _forget_paths(connection: Connection, paths: Collection[str]) -> None:
    for batch in batches(paths):
        connection.execute(delete(t.sightings).where(t.sightings.c.path.in_(batch)))
