"""Knowing a file that holds nothing new without reading it, or at least without parsing it."""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.errors import ReadError
from benchbook.ingest.finding import STDIN, Found
from benchbook.ingest.options import Options
from benchbook.records import Hints
from benchbook.store import sightings, sources
from benchbook.store.sightings import Outcome, Sighting
from benchbook.store.writes import Writer

if TYPE_CHECKING:
    from benchbook.ingest.neighbours import Neighbours

_SECOND = 10**9


def stamp_of(status: os.stat_result) -> str | None:
    """What changes whenever the file does. None if it could still change within the same tick."""
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    # FAT counts in two seconds. Where there are fractions, a tick is a few milliseconds.
    tick = _SECOND // 10 if status.st_mtime_ns % _SECOND or changed % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - changed) <= tick:
        return None
    # A moved folder or link can put another file here, unpacked in the same tick as the last.
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Memory:
    """What came of each path before, under the options and sources of this command."""

    def __init__(self, writer: Writer, config: Config, options: Options, sweeping: bool) -> None:
        self._learned = False
        self._writer = writer
        self._folder = config.folder
        self._restoring = options.restore
        self._sweeping = sweeping
        entries = [(each.path, each.format, each.labels, each.hints) for each in config.sources]
        self._terms = _hash(options.labels, options.hints, options.format, entries)
        self._swept = _hash(self._terms, "under any labels")
        self._unsaved: dict[str, Sighting] = {}

    def has_seen(self, found: Found) -> bool:
        """Whether anything has come of its path before, under whatever options."""
        return found.path != STDIN and found.relative_to(self._folder) in self._seen

    def by_stamp(self, found: Found, stamp: str | None) -> Outcome | None:
        seen = self._sighting(found)
        return seen.outcome if seen and stamp and seen.stamp == stamp else None

    def by_digest(
        self, found: Found, stamp: str | None, digest: str, hints: Hints
    ) -> Outcome | None:
        seen = self._sighting(found)
        if seen and seen.digest == digest:
            seen = seen._replace(stamp=stamp)
        elif (outcome := self.swept(found, digest, hints)) and self._holds(found, outcome):
            seen = Sighting(self._swept, stamp, digest, outcome)
        else:
            return None
        self._unsaved[found.relative_to(self._folder)] = seen
        return seen.outcome

    def swept(self, found: Found, digest: str, hints: Hints) -> Outcome | None:
        """The config's sources pass over a file that was stored with options of its own."""
        if not self._sweeping:
            return None
        path = found.relative_to(self._folder).removesuffix(".gz")
        parts = self._earlier.get((path, digest), ())
        parts = [each for each in parts if msgspec.convert(each.options, Hints) == hints]
        runs = tuple(each.run_id for each in parts if each.run_id)
        if not parts or (self._restoring and len(runs) < len(parts)):
            return None
        return Outcome(runs, len(parts) - len(runs), depends_on=parts[-1].companions)

    def learn(
        self, found: Found, stamp: str | None, digest: str, outcome: Outcome, swept: bool = False
    ) -> None:
        if found.path != STDIN:
            unread = outcome.unrelated or outcome.companion
            terms = self._swept if swept else self._unread if unread else self._terms
            path = found.relative_to(self._folder)
            self._unsaved[path] = new = Sighting(terms, stamp, digest, outcome)
            old = self._seen.get(path)
            self._learned |= not old or old._replace(stamp=stamp) != new

    def save(self, connection: Connection) -> None:
        sightings.note(connection, self._unsaved)
        self._unsaved.clear()

    @property
    def is_worth_saving(self) -> bool:
        """New times alone, as in a fresh checkout, are no reason to change the book."""
        return self._learned and bool(self._unsaved)

    def _sighting(self, found: Found) -> Sighting | None:
        seen = None if found.path == STDIN else self._seen.get(found.relative_to(self._folder))
        if not seen or self._restoring:
            return None
        # Nothing shows that a companion has arrived, so naming the file has it read again.
        if found.named and not (self._sweeping or seen.outcome.placed):
            return None
        applies = (
            seen.terms == self._terms
            or (self._sweeping and seen.terms == self._swept)
            or (not found.named and seen.terms == self._unread)
        )
        return seen if applies and self._holds(found, seen.outcome) else None

    def _holds(self, found: Found, outcome: Outcome) -> bool:
        return not outcome.depends_on or self._beside_it(found, outcome.depends_on)

    def _beside_it(self, found: Found, digests: Mapping[str, str]) -> bool:
        at = partial(self.neighbours.digest_at, Path(found.path).parent)
        with suppress(ReadError):
            return all(at(name) == digest for name, digest in digests.items())
        return False

    @cached_property
    def neighbours(self) -> "Neighbours":
        from benchbook.ingest.neighbours import Neighbours

        return Neighbours()

    @cached_property
    def _seen(self) -> dict[str, Sighting]:
        with self._writer.reading() as connection:
            return sightings.sightings(connection)

    @cached_property
    def _earlier(self) -> dict[tuple[str, str], list[sources.Earlier]]:
        with self._writer.reading() as connection:
            return sources.earlier(connection)

    @cached_property
    def _unread(self) -> str:
        """A newer benchbook, or another package, may bring a reader for a file that had none."""
        installed: list[str] = []
        for folder in filter(None, sys.path):
            with suppress(OSError):
                installed += (each.name for each in Path(folder).glob("*.dist-info"))
        return _hash(self._terms, sorted(set(installed)))


def _hash(*things: object) -> str:
    return sources.digest_of(ascii(things).encode())[:16]
