"""The ingested files: keeping them, and what they are already stored as."""

import hashlib
import zlib
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, insert, select

from benchbook.records import Hints, Source
from benchbook.store import tables as t


def add(connection: Connection, source: Source, now: datetime) -> int:
    options: dict[str, Any] = msgspec.to_builtins(source.options) | msgspec.to_builtins(
        source.hints
    )
    row = {
        "path": source.path,
        "format": source.format,
        "digest": _keep(connection, source.data),
        "companions": {path: _keep(connection, data) for path, data in source.companions.items()},
        "options": {name: value for name, value in options.items() if value},
        "ingested": now,
    }
    return connection.execute(insert(t.Source).returning(t.Source.id), row).scalar_one()


def _keep(connection: Connection, data: bytes) -> str:
    digest = _digest(data)
    if not connection.scalar(select(t.Content.digest).filter_by(digest=digest)):
        connection.execute(insert(t.Content), {"digest": digest, "data": zlib.compress(data)})
    return digest


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def has(connection: Connection, data: bytes) -> bool:
    return connection.scalar(select(t.Source.id).filter_by(digest=_digest(data))) is not None


def runs_from(connection: Connection, path: str, data: bytes, hints: Hints) -> tuple[int, ...]:
    """The ids of the runs that these bytes gave from this path, under whatever labels."""
    query = select(t.Source.options, t.Part.run_id).join(t.Part).order_by(t.Part.run_id)
    rows = connection.execute(query.where(t.Source.digest == _digest(data), t.Source.path == path))
    return tuple(run_id for options, run_id in rows if msgspec.convert(options, Hints) == hints)


def machines_of(connection: Connection, run_name: str) -> list[str]:
    query = select(t.Machine.name).join(t.Run).where(t.Run.name == run_name)
    return sorted(connection.scalars(query))


def by_run(connection: Connection) -> dict[int, list[tuple[str, str]]]:
    """The path and format of each run's files."""
    found: dict[int, list[tuple[str, str]]] = {}
    query = select(t.Part.run_id, t.Source.path, t.Source.format).join(t.Source)
    for run_id, path, format in sorted(connection.execute(query)):
        found.setdefault(run_id, []).append((path, format))
    return found
