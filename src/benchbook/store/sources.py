"""Stores copies of the ingested files, reads them back, and finds the runs that came from them."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

import msgspec
from sqlalchemy import Connection, null, select

from benchbook.errors import ReadError
from benchbook.records import Hints, Labels, Source
from benchbook.store import tables as t


class StoredSource(msgspec.Struct, frozen=True):
    """A row of the sources table: a `Source` with digests in place of bytes."""

    path: str
    format: str
    digest: str
    companions: Mapping[str, str]
    options: Mapping[str, Any]
    default_suite: str | None
    ingested: datetime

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


class StoredPart(NamedTuple):
    """One part (a file's share of a run), with the options and companions it was read with."""

    options: Mapping[str, Any]
    companions: Mapping[str, str]
    run_id: int | None
    """None if the run was removed."""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def compress(data: bytes) -> bytes:
    # Results are mostly digits, on which higher levels take 3 times as long to save 10%.
    return zlib.compress(data, 1)


def compressed(connection: Connection, digest: str) -> bytes:
    """Return a stored file's compressed bytes."""
    if (data := connection.scalar(select(t.contents.c.data).filter_by(digest=digest))) is None:
        raise ReadError("its stored copy is missing", "restore the book from a backup")
    return bytes(data)


def content(connection: Connection, digest: str) -> bytes:
    """Return a stored file's bytes. Raise `ReadError` if they do not match the digest."""
    try:
        if digest_of(data := zlib.decompress(compressed(connection, digest))) == digest:
            return data
    except zlib.error:
        pass
    raise ReadError("its stored copy is damaged", "restore the book from a backup")


def content_prefix(connection: Connection, digest: str, most: int) -> bytes:
    """Return at most the first `most` bytes of a stored file."""
    return zlib.decompressobj().decompress(compressed(connection, digest), most)


def stored_sources(connection: Connection) -> dict[int, StoredSource]:
    """Return all sources by id, in ingest order."""
    columns = (t.sources.c[name] for name in StoredSource.__struct_fields__)
    rows = connection.execute(select(t.sources.c.id, *columns).order_by(t.sources.c.id))
    return {id: StoredSource(*fields) for id, *fields in rows}


def parts(connection: Connection) -> dict[int, dict[str, int]]:
    """Return {run id: {part identity: source id}}, in ingest order."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for row in connection.execute(select(t.parts).order_by(t.parts.c.source_id, t.parts.c.run_id)):
        found[row.run_id][row.identity] = row.source_id
    return dict(found)


def parts_by_file(connection: Connection) -> dict[tuple[str, str], list[StoredPart]]:
    """Return the stored and removed parts for each (path, digest), whatever their labels."""
    stored, removed = t.sources.c, t.removals.c
    found = defaultdict(list)
    for query in (
        select(stored.path, stored.digest, stored.options, stored.companions, t.parts.c.run_id)
        .join(t.parts)
        .order_by(t.parts.c.run_id),
        select(removed.path, removed.digest, removed.options, removed.companions, null()),
    ):
        rows: Sequence[Any] = connection.execute(query).all()
        for path, digest, *fields in rows:
            found[path, digest].append(StoredPart(*fields))
    return dict(found)
