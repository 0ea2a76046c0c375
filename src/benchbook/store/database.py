"""Connections and transactions, and the translation of their errors."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from benchbook.errors import DatabaseError
from benchbook.store import upgrade

_BUSY_SECONDS = 120
_WRITE_LOCK = int.from_bytes(b"benchbk")


class Database:
    """An engine whose schema is current. It holds no transaction between calls."""

    def __init__(self, location: str, *, readonly: bool, create: bool) -> None:
        url = _url(location)
        self.readonly = readonly
        self.name = url.render_as_string(hide_password=True) if "://" in location else location
        self._engine = _engine(url, readonly)
        try:
            self._prepare(url, create and not readonly)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that sees one state of the database throughout."""
        with self._explained(), self._engine.connect() as connection:
            if connection.dialect.name == "postgresql":
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A connection on which each transaction waits its turn as the only writer."""
        if self.readonly:
            raise DatabaseError(f"{self.name} was opened read-only; open it without readonly=True")
        with self._explained(), self._engine.connect() as connection:
            yield connection.execution_options(writes=True)

    def _prepare(self, url: URL, create: bool) -> None:
        if path := _file(url):
            if not create and not path.exists():
                raise self._missing()
            with self._explained():
                path.parent.mkdir(parents=True, exist_ok=True)
        with self.reading() as connection:
            revision = upgrade.revision(connection, self.name)
        if revision == upgrade.HEAD:
            return
        if revision is None and not create:
            raise self._missing()
        if revision:
            upgrade.check_known(revision, self.name)
        if self.readonly:
            raise DatabaseError(f"{self.name} needs an upgrade; open it once for writing")
        with self.writing() as connection, connection.begin():
            upgrade.to_head(connection)

    def _missing(self) -> DatabaseError:
        return DatabaseError(f"there is no book at {self.name}; check the path, or ingest first")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            remedy = "check that it is a book, that you may use it and that its disk has room"
            raise DatabaseError(f"{self.name}: {cause}; {remedy}") from error


def _url(location: str) -> URL:
    if not location:
        raise DatabaseError("the database's path is empty; give one, or leave --db out")
    if "://" not in location:
        return URL.create("sqlite", database=location)
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise DatabaseError("the database URL is malformed; write it as sqlite:///PATH") from None
    return url.set(drivername="postgresql+psycopg") if url.drivername == "postgresql" else url


def _file(url: URL) -> Path | None:
    on_disk = url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:")
    return Path(str(url.database)) if on_disk else None


def _engine(url: URL, readonly: bool) -> Engine:
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise DatabaseError(f"{url.get_backend_name()} is not supported; give a SQLite file")
    is_sqlite = url.get_backend_name() == "sqlite"
    try:
        engine = create_engine(
            url,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
            poolclass=StaticPool if is_sqlite and not _file(url) else None,
        )
    except (ImportError, ArgumentError) as error:
        raise DatabaseError(f"the database's driver is missing ({error}); install it") from None
    if is_sqlite:
        event.listen(engine, "connect", lambda raw, _: _configure_sqlite(raw, readonly))
    event.listen(engine, "begin", _begin_sqlite if is_sqlite else _begin_postgresql)
    return engine


def _configure_sqlite(raw: sqlite3.Connection, readonly: bool) -> None:
    # The driver would begin transactions late, and leave schema changes outside them.
    raw.isolation_level = None
    raw.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
    raw.execute("PRAGMA foreign_keys = ON")
    # Unlike mode=ro, this lets the last connection clear the WAL files away.
    raw.execute(f"PRAGMA query_only = {int(readonly)}")


def _begin_sqlite(connection: Connection) -> None:
    if not connection.get_execution_options().get("writes"):
        connection.exec_driver_sql("BEGIN")
        return
    # Changing the journal's mode ignores the busy timeout.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    # With WAL, a power cut can then lose the last commits but cannot harm the file.
    connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def _begin_postgresql(connection: Connection) -> None:
    if connection.get_execution_options().get("writes"):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
