"""The book's single values: such as its default branch and last ingest, and its generation."""

from collections.abc import Iterable
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, func, insert, select

from benchbook.records import Benchmark, Counter
from benchbook.store import tables as t


class LastIngest(msgspec.Struct, frozen=True):
    """What the last command that was given result files did, for a bare `check`."""

    runs: tuple[int, ...]
    """The runs that it stored, or that its files were already stored as."""
    commit: str | None
    """The commit that it was told of, by `--commit`, `--repo` or CI."""
    ci_commit: str | None
    """The commit that its CI job ran for, if any."""


class Replaced(msgspec.Struct, frozen=True):
    """What the book had before `reingest` read it under other names. The site redirects these."""

    benchmarks: tuple[Benchmark, ...] = ()
    counters: tuple[Counter, ...] = ()


def default_branch(connection: Connection) -> str | None:
    """Return the default branch that the repository or CI last named."""
    name: str | None = _get(connection, "default_branch")
    return name


def set_default_branch(connection: Connection, name: str) -> None:
    _set(connection, "default_branch", name)
    next_generation(connection)


def last_ingest(connection: Connection) -> LastIngest | None:
    value = _get(connection, "last_ingest")
    return msgspec.convert(value, LastIngest) if value else None


def set_last_ingest(connection: Connection, value: LastIngest) -> None:
    _set(connection, "last_ingest", msgspec.to_builtins(value))


def replaced(connection: Connection) -> Replaced:
    return msgspec.convert(_get(connection, "replaced") or {}, Replaced)


def add_replaced(
    connection: Connection, benchmarks: Iterable[Benchmark], counters: Iterable[Counter]
) -> None:
    old = replaced(connection)
    if (new := Replaced((*old.benchmarks, *benchmarks), (*old.counters, *counters))) != old:
        _set(connection, "replaced", msgspec.to_builtins(new))


def next_generation(connection: Connection) -> None:
    """Make every reader and writer of the book drop what it has cached."""
    newest = connection.scalar(select(func.max(t.generations.c.id))) or 0
    connection.execute(delete(t.generations))
    connection.execute(insert(t.generations), {"id": newest + 1})


def _get(connection: Connection, name: str) -> Any:
    return connection.scalar(select(t.state.c.value).filter_by(name=name))


def _set(connection: Connection, name: str, value: object) -> None:
    connection.execute(delete(t.state).filter_by(name=name))
    connection.execute(insert(t.state), {"name": name, "value": value})
