"""Reading a kept source again, from the book's own copy and never from where the file lay."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from sqlalchemy import Connection

from benchbook.errors import NotFoundError, ReadError
from benchbook.ingest.discover import STDIN
from benchbook.ingest.labels import name_benchmarks
from benchbook.ingest.parse import Contents, identify, read_items
from benchbook.readers import File, Format
from benchbook.records import Labels, Source
from benchbook.store import sources
from benchbook.store.measurements import PackedRun
from benchbook.store.renames import Rename, Renames
from benchbook.store.sources import StoredSource

_NEVER = datetime.min.replace(tzinfo=UTC)


class Reread(NamedTuple):
    source: StoredSource
    format: Format
    contents: Contents

    def run(self, part: str) -> PackedRun:
        """With the labels that the file states, and its benchmarks named as they were then."""
        if part not in self.contents.runs:
            remedy = "remove the run, and ingest the file again"
            raise ReadError("today's reader does not find the stored run in it", remedy)
        defaults = Labels(suite=self.source.default_suite)
        return name_benchmarks(
            self.contents.runs[part], self.source.labels, defaults, self.source.path, warnings=[]
        )


class Rereader:
    """Readers look beside a file for its companions, so those are laid out in a folder."""

    def __init__(self, scratch: Path, project: Path) -> None:
        # Deep enough that no reader's `../..` leaves it.
        self._root = scratch.joinpath(*"____")
        self._project = project
        self._laid_out: object = None
        self._last: Reread | None = None

    @classmethod
    @contextmanager
    def of(cls, project: Path) -> Iterator[Self]:
        """`project` is the folder that the sources' paths count from."""
        with TemporaryDirectory(prefix="benchbook-") as scratch:
            yield cls(Path(scratch), project)

    def read(self, connection: Connection, source: StoredSource) -> Reread:
        """A history file is read once for all its runs."""
        if not self._last or self._last.source is not source:
            self._last = self._read(connection, source)
        return self._last

    def _read(self, connection: Connection, source: StoredSource) -> Reread:
        from benchbook.formats import format_named

        try:
            format = format_named(source.format)
        except NotFoundError:
            cause = f"there is no reader for {source.format!r}"
            raise ReadError(cause, "install the package that has it") from None
        data = sources.content(connection, source.digest)
        path = None if source.path == STDIN else self._lay_out(connection, source)
        file = File(data, path, source.hints)
        as_given = Source(source.path, source.format, data, {}, source.labels, source.hints)
        return Reread(source, format, identify(read_items(format, file), format, file, as_given))

    def _lay_out(self, connection: Connection, source: StoredSource) -> Path:
        path = self._project / source.path
        if self._laid_out != (path.parent, source.companions):
            self._laid_out = None
            shutil.rmtree(self._root, ignore_errors=True)
            try:
                for name, digest in source.companions.items():
                    copy = self._within(path.parent / name)
                    for folder in (self._within(path.parent), copy.parent):
                        folder.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(sources.content(connection, digest))
            except OSError as error:
                cause = f"its companions cannot be unpacked ({error.strerror})"
                raise ReadError(cause, "make room in the temporary folder") from None
            self._laid_out = (path.parent, source.companions)
        return self._within(path)

    def _within(self, path: Path) -> Path:
        """However many `..` a path has, it ends up inside."""
        return self._root.joinpath(*Path(os.path.normpath(path)).parts[1:])


def joined(runs: Sequence[PackedRun]) -> PackedRun:
    """The results of several files, as one run's. The first file's word on a failure stands."""
    return PackedRun(
        [each for run in runs for each in run.series],
        [each for run in runs for each in run.rows],
        failures=[each for run in reversed(runs) for each in run.failures],
    )


class Replay:
    """Puts runs together again as they were stored, each file among the renames of its day."""

    def __init__(self, log: Sequence[Rename]) -> None:
        self._log = log
        self._between = cache(lambda start, end, day: Renames(log[start:end], day))

    def run(self, files: Sequence[tuple[StoredSource, PackedRun]]) -> PackedRun:
        # Joined first, two files with a name each would seem one run that has both names.
        turns = [(self._made_before(source.ingested), source, run) for source, run in files]
        if len({made for made, _, _ in turns}) == 1:
            return self._between(0, None, files[0][0].ingested).run(joined([r for _, r in files]))
        whole, done = joined([]), 0
        for made, source, run in sorted(turns, key=lambda turn: turn[0]):
            earlier = self._between(done, made, _NEVER).run(whole)
            whole, done = joined([earlier, self._between(0, made, source.ingested).run(run)]), made
        return self._between(done, None, _NEVER).run(whole)

    def _made_before(self, moment: datetime) -> int:
        return len(list(takewhile(lambda rename: rename.made <= moment, self._log)))
