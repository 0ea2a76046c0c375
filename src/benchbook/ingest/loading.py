"""Loading the files that may hold something new, and passing over the others."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from benchbook.config import Config
from benchbook.errors import ReadError
from benchbook.ingest.finding import STDIN, Found
from benchbook.ingest.options import Options, over
from benchbook.ingest.remembering import Memory, stamp_of
from benchbook.ingest.tally import Tally
from benchbook.records import Problem
from benchbook.store import copying
from benchbook.store.sources import digest_of
from benchbook.store.writes import Writer

if TYPE_CHECKING:
    from benchbook.reading import File

_SQLITE_PAGE = 512
_SQLITE_OWN = ("-wal", "-shm", "-journal")


class Loaded(NamedTuple):
    """A file that may hold something new."""

    found: Found
    file: "File"
    options: Options
    digest: str
    stamp: str | None
    modified: datetime


def is_book(path: str) -> bool:
    with suppress(OSError, ValueError):
        size = Path(path).stat().st_size
        return path != STDIN and size > 0 == size % _SQLITE_PAGE and copying.is_book(Path(path))
    return False


def unknown(
    files: Iterable[Found],
    writer: Writer,
    config: Config,
    options: Options,
    memory: Memory,
    tally: Tally,
) -> Iterator[Loaded]:
    for found in files:
        try:
            status = None if found.path == STDIN else os.stat(found.path)  # noqa: PTH116
        except OSError:
            status = None  # Loading it says why.
        stamp = stamp_of(status) if status else None
        if outcome := memory.by_stamp(found, stamp):
            tally.pass_over(found.shown, outcome)
            continue
        if not found.named and _is_passed_over(found, status, writer, tally):
            continue
        loaded = None
        with tally.refusing(found.shown):
            own = options_for(found, options, config)
            file = _load(found, own, memory)
            digest = digest_of(file.data)
            if outcome := memory.by_digest(found, stamp, digest, own.hints):
                tally.pass_over(found.shown, outcome)
            else:
                when = datetime.fromtimestamp(status.st_mtime, UTC) if status else datetime.now(UTC)
                loaded = Loaded(found, file, own, digest, stamp, when)
        if loaded:
            yield loaded


def _is_passed_over(
    found: Found, status: os.stat_result | None, writer: Writer, tally: Tally
) -> bool:
    """A book in a folder is likely a backup or this very one, so it must be named to be merged."""
    if found.path.endswith(_SQLITE_OWN):
        return is_book(found.path.rpartition("-")[0])
    if not status or status.st_size % _SQLITE_PAGE or not is_book(found.path):
        return False
    with writer.reading() as connection:
        if not copying.is_in(connection, found.path):
            tally.warn(found.shown, [Problem("this book was not merged", "name it to merge it")])
    return True


def options_for(found: Found, options: Options, config: Config) -> Options:
    source, fields = found.source_in(config)
    try:
        return over(options, source, fields) if source else options
    except ValueError as error:
        raise ReadError(f"in its path, {error}", "rename it, year first") from None


def _load(found: Found, options: Options, memory: Memory) -> "File":
    from benchbook.reading import File
    from benchbook.reading.decoding import drained

    if found.path != STDIN:
        return memory.neighbours.load(Path(found.path), options.hints)
    return File(
        drained(sys.stdin.buffer) if found.data is None else found.data, None, options.hints
    )
