"""The file cache: recognises a file that holds nothing new, without reading or parsing it.

It only saves time. Without it every file is parsed, and run identities give the same result.
"""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.errors import ReadError
from benchbook.ingest.discover import STDIN, Found
from benchbook.ingest.options import Options
from benchbook.readers import File
from benchbook.readers.file import load_beside
from benchbook.records import Hints, Labels
from benchbook.store import contents, file_cache, sources
from benchbook.store.file_cache import CacheEntry, FileStatus

_SECOND = 10**9


def stamp_of(status: os.stat_result) -> str | None:
    """Return text that changes whenever the file does, or None if the file is too fresh to tell."""
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    # FAT counts in two seconds. Where there are fractions, a tick is a few milliseconds.
    tick = _SECOND // 10 if status.st_mtime_ns % _SECOND or changed % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - changed) <= tick:
        return None
    # A moved folder or link can put another file here, unpacked in the same tick as the last.
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class CompanionCache:
    """Loads, hashes and compresses a companion once. Thousands of asv's results share one."""

    def __init__(self) -> None:
        self.load = lru_cache(maxsize=8)(_load_companion)
        self.digest = lru_cache(maxsize=8)(contents.digest_of)
        self.compress = lru_cache(maxsize=8)(contents.compress)


def _load_companion(folder: Path, relative: str) -> File | None:
    return load_beside(folder / "any", relative)


class FileCache:
    """What came of each path when it was last ingested with this command's settings.

    A sweep is an ingest of the config's sources. It also skips a file that was stored from the
    same path with other labels. Lookups never touch the database, so workers can make them.
    """

    def __init__(
        self, connection: Connection, config: Config, options: Options, is_sweep: bool
    ) -> None:
        self.companions = CompanionCache()
        self._folder = config.folder
        self._restoring = options.restore
        self._is_sweep = is_sweep
        self._has_labels = options.labels != Labels()
        listed = [(each.path.text, each.format, each.labels, each.hints) for each in config.sources]
        self._settings = _hash(options.labels, options.hints, options.format, listed)
        self._sweep_settings = _hash(self._settings, "under any labels")
        self._entries = file_cache.load(connection)
        self._stored_parts: dict[tuple[str, str], list[sources.StoredPart]] = {}
        self._unsaved: dict[str, CacheEntry] = {}
        self.needs_saving = False
        """False if only stamps changed. A fresh checkout is no reason to write to the book."""

    def load_stored_parts(self, connection: Connection, files: Iterable[Found]) -> None:
        """Load what `by_source` needs for the files that must be opened."""
        if self._is_sweep and (paths := set(map(self._source_path, files))):
            self._stored_parts = sources.parts_by_file(connection, paths)

    def _source_path(self, found: Found) -> str:
        return found.relative_to(self._folder).removesuffix(".gz")

    def has_entry(self, found: Found) -> bool:
        """True if the path has an entry, so that the file may not need parsing."""
        return self._entry(found) is not None

    def by_stamp(self, found: Found, stamp: str | None) -> CacheEntry | None:
        """Return the entry for a file whose size and times are unchanged."""
        entry = self._entry(found)
        return entry if entry and stamp and entry.stamp == stamp else None

    def by_digest(self, found: Found, digest: str, hints: Hints) -> CacheEntry | None:
        """Return the entry for a file whose bytes and companions are unchanged."""
        if (entry := self._entry(found)) and entry.digest == digest:
            return entry
        entry = self.by_source(found, digest, hints)
        return entry if entry and self._same_companions(found, entry.status) else None

    def by_source(self, found: Found, digest: str, hints: Hints) -> CacheEntry | None:
        """In a sweep, return an entry for a file that is stored from this path with any labels."""
        if self._has_labels and found.named:
            # A source that is one file is written again by each job, which labels it anew.
            return None
        parts = self._stored_parts.get((self._source_path(found), digest), ())
        parts = [each for each in parts if msgspec.convert(each.options, Hints) == hints]
        runs = tuple(each.run_id for each in parts if each.run_id)
        if not parts or (self._restoring and len(runs) < len(parts)):
            return None
        status = FileStatus(runs, len(parts) - len(runs), depends_on=parts[-1].companions)
        return CacheEntry(self._sweep_settings, None, digest, status)

    def new_entry(self, digest: str, status: FileStatus) -> CacheEntry:
        """Return the entry for a file that was just parsed."""
        had_no_reader = status.unrelated or status.companion
        settings = self._no_reader_settings if had_no_reader else self._settings
        return CacheEntry(settings, None, digest, status)

    def put(self, found: Found, stamp: str | None, entry: CacheEntry, *, parsed: bool) -> None:
        """Queue an entry for `save`. `parsed` says that it took parsing the file to make it."""
        if found.path != STDIN:
            path = found.relative_to(self._folder)
            self._unsaved[path] = entry = entry._replace(stamp=stamp)
            old = self._entries.get(path)
            self.needs_saving |= parsed and (not old or old._replace(stamp=stamp) != entry)

    def save(self, connection: Connection) -> None:
        file_cache.save(connection, self._unsaved)
        self._unsaved.clear()
        self.needs_saving = False

    def _entry(self, found: Found) -> CacheEntry | None:
        """Return the path's entry, if it was made with settings that still apply."""
        entry = None if found.path == STDIN else self._entries.get(found.relative_to(self._folder))
        if not entry or self._restoring:
            return None
        # Nothing shows that a companion has arrived, so naming the file has it read again.
        if found.named and not (entry.status.placed or (self._is_sweep and not self._has_labels)):
            return None
        applies = (
            entry.settings == self._settings
            or (self._is_sweep and entry.settings == self._sweep_settings)
            or (not found.named and entry.settings == self._no_reader_settings)
        )
        return entry if applies and self._same_companions(found, entry.status) else None

    def _same_companions(self, found: Found, status: FileStatus) -> bool:
        try:
            for name, digest in status.depends_on.items():
                file = self.companions.load(Path(found.path).parent, name)
                if not file or self.companions.digest(file.data) != digest:
                    return False
        except ReadError:
            return False
        return True

    @cached_property
    def _no_reader_settings(self) -> str:
        """The settings with the installed packages, any of which may bring a new reader."""
        installed: list[str] = []
        for folder in filter(None, sys.path):
            with suppress(OSError):
                installed += (each.name for each in Path(folder).glob("*.dist-info"))
        return _hash(self._settings, sorted(set(installed)))


def _hash(*things: object) -> str:
    return contents.digest_of(ascii(things).encode())[:16]
