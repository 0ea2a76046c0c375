"""The SQLite backend: one writer at a time, and a self-contained file after closing."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import URL, Connection, NullPool, QueuePool, StaticPool, create_engine, event

from benchbook.errors import DatabaseError

_WAIT_FOR_READERS = 30
_WRITER_CACHE_KB = 8000
_READER_CACHE_KB = 400
"""Small, since a history query reads each page once, and is faster within the CPU's cache."""
_FREE_SPACE = "free some space, and run it again"
_EXPLANATIONS = {
    sqlite3.SQLITE_BUSY: "is held by another writer; run it again when that has finished",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check the path, and that you may use it",
    sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup",
    sqlite3.SQLITE_FULL: f"is on a full disk; {_FREE_SPACE}",
    sqlite3.SQLITE_IOERR: f"is on a disk that is full or failing; {_FREE_SPACE}",
    sqlite3.SQLITE_NOTADB: "is not a database; check the path",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is; allow writing, or work on a copy",
}

_log = logging.getLogger("benchbook")


class SQLite:
    """A book in a SQLite file or in memory. `protected` means its file or folder is read-only."""

    def __init__(self, url: URL, name: str, *, readonly: bool, lock_timeout: float) -> None:
        on_disk = url.database not in (None, "", ":memory:")
        self.path = Path(os.path.realpath(str(url.database))) if on_disk else None
        self.protected = bool(self.path and _is_protected(self.path))
        self._name = name
        self._readonly = readonly
        self._lock_timeout = lock_timeout
        self._wrote = False
        self.engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=NullPool if self.protected else QueuePool if on_disk else StaticPool,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )
        event.listen(self.engine, "begin", self._begin)

    def can_connect(self, create: bool) -> bool:
        """True if the database exists or may be created. With `create`, make its folder."""
        if self.path and create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return create or not self.path or self.path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a connection for reading. Raise afterwards if an unlocked file changed meanwhile."""
        # A protected file is read without locks, but its owner may still write to it.
        unlocked = self.path if self.path and self.protected and not _has_wal(self.path) else None
        before = unlocked and unlocked.stat().st_mtime_ns
        try:
            with self.engine.connect() as connection:
                yield connection
        finally:
            if unlocked and unlocked.stat().st_mtime_ns != before:
                raise DatabaseError(f"{self._name} changed while it was read; run it again")

    @contextmanager
    def migrating(self, connection: Connection) -> Iterator[None]:
        """Open a transaction with foreign keys off, so rebuilding a table deletes no child rows."""
        raw = _raw(connection)
        raw.execute("PRAGMA foreign_keys = OFF")
        try:
            with connection.begin():
                yield
                if raw.execute("PRAGMA foreign_key_check").fetchone():
                    cause = "has rows that refer to missing ones, so it was not upgraded"
                    raise DatabaseError(f"{self._name} {cause}; restore it from a backup")
        finally:
            if not connection.invalidated:
                raw.execute("PRAGMA foreign_keys = ON")

    def back_up(self, connection: Connection, revision: str) -> None:
        """Copy the file to `<path>.<revision>.bak`. The caller holds the write lock."""
        partial = Path(f"{self.path}.partial")
        partial.unlink(missing_ok=True)
        try:
            with closing(self._connect()) as source, closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                source.backup(copy)
            partial.replace(f"{self.path}.{revision}.bak")
        finally:
            partial.unlink(missing_ok=True)

    def vacuum(self) -> None:
        with closing(self.engine.raw_connection()) as raw:
            # Its copy of the book may not fit in memory.
            raw.cursor().execute("PRAGMA temp_store = FILE")
            raw.cursor().execute("VACUUM")
            raw.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def explain(self, error: BaseException) -> str | None:
        """Return a message with a remedy for a known driver error, or None."""
        return _EXPLANATIONS.get(_primary_code(error))

    def close(self) -> None:
        self.engine.dispose()
        wrote, self._wrote = self._wrote, False
        if wrote and self.path and _has_wal(self.path):
            self._flush_wal()

    def _connect(self) -> sqlite3.Connection:
        address = self.path.as_uri() if self.path else ":memory:"
        if self.path and self.protected:
            # Otherwise SQLite would fail to create its WAL file, or fail to delete it.
            address += "?mode=ro" if _has_wal(self.path) else "?immutable=1"
        # With an isolation level, the driver would leave schema changes outside transactions.
        raw = sqlite3.connect(
            address,
            timeout=self._lock_timeout,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        raw.execute("PRAGMA foreign_keys = ON")
        # Or each file's savepoint would copy the pages that it changes to a temporary file.
        raw.execute("PRAGMA temp_store = MEMORY")
        # Unlike mode=ro, this lets the last connection delete the WAL file.
        raw.execute(f"PRAGMA query_only = {int(self._readonly)}")
        return raw

    def _begin(self, connection: Connection) -> None:
        raw = _raw(connection)
        # A protected file takes no write lock, so ingesting files that are already stored succeeds.
        if self.protected or not connection.get_execution_options().get("writes"):
            raw.execute(f"PRAGMA cache_size = -{_READER_CACHE_KB}")
            raw.execute("BEGIN")
            return
        raw.execute(f"PRAGMA cache_size = -{_WRITER_CACHE_KB}")
        # Retry here: SQLite's own wait ignores Ctrl-C, and does not cover changing journal_mode.
        raw.execute("PRAGMA busy_timeout = 0")
        waits = connection.get_execution_options()["waits"]
        try:
            if not any(_try_begin_writing(raw) for _ in _attempts(self._lock_timeout * waits)):
                raise DatabaseError(f"{self._name} {_EXPLANATIONS[sqlite3.SQLITE_BUSY]}")
        finally:
            raw.execute(f"PRAGMA busy_timeout = {self._lock_timeout * 1000:.0f}")
        self._wrote |= waits

    def _flush_wal(self) -> None:
        """Copy the WAL into the main file. SQLite only does so if no other process has it open."""
        with closing(self._connect()) as raw:
            if not any(_checkpoint(raw) for _ in _attempts(_WAIT_FOR_READERS)):
                _log.warning(
                    "warning: another program is still reading %s, so the newest changes are in"
                    " its -wal file; copy it with `benchbook backup`",
                    self._name,
                )


def _is_protected(path: Path) -> bool:
    return os.access(path, os.F_OK) and not all(os.access(p, os.W_OK) for p in (path, path.parent))


def _has_wal(path: Path) -> bool:
    return Path(f"{path}-wal").exists()


def _raw(connection: Connection) -> sqlite3.Connection:
    raw = connection.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


def _primary_code(error: BaseException) -> int:
    """Return SQLite's primary result code, which is the low byte of the extended code."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _attempts(seconds: float) -> Iterator[None]:
    """Yield immediately, then every 5 ms until `seconds` have passed."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(0.005)
        yield


def _try_begin_writing(raw: sqlite3.Connection) -> bool:
    """Try to take the write lock, and return True on success."""
    try:
        raw.execute("PRAGMA journal_mode = WAL")
        # With WAL, a power cut can then lose the last commits but cannot corrupt the file.
        raw.execute("PRAGMA synchronous = NORMAL")
        raw.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if _primary_code(error) != sqlite3.SQLITE_BUSY:
            raise
    return raw.in_transaction


def _checkpoint(raw: sqlite3.Connection) -> bool:
    """Copy as much of the WAL as readers allow, blocking no writer. True if all was copied."""
    busy, logged, copied = raw.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return not busy and logged == copied
