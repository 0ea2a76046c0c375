"""Parses a source again from the book's stored copy, never from its original path."""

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
    """A stored source, parsed again."""

    source: StoredSource
    format: Format
    contents: Contents

    def run(self, part: str) -> PackedRun:
        """Return one part, with the file's own labels, and benchmarks named as at its ingest."""
        if part not in self.contents.runs:
            remedy = "remove the run, and ingest the file again"
            raise ReadError("the current reader does not find the stored run in it", remedy)
        defaults = Labels(suite=self.source.default_suite)
        return name_benchmarks(
            self.contents.runs[part], self.source.labels, defaults, self.source.path, warnings=[]
        )


class Rereader:
    """Parses stored sources. Companions go in a scratch folder, where readers look for them."""

    def __init__(self, scratch: Path, project: Path) -> None:
        # Deep enough that no reader's `../..` leaves it.
        self._root = scratch.joinpath(*"____")
        self._project = project
        self._unpacked: object = None
        self._last: Reread | None = None

    @classmethod
    @contextmanager
    def of(cls, project: Path) -> Iterator[Self]:
        """Open a rereader. `project` is the folder that the sources' paths are relative to."""
        with TemporaryDirectory(prefix="benchbook-") as scratch:
            yield cls(Path(scratch), project)

    def read(self, connection: Connection, source: StoredSource) -> Reread:
        """Parse a source. The last result is cached, since one file can hold many runs."""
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
        path = None if source.path == STDIN else self._unpack(connection, source)
        file = File(data, path, source.hints)
        as_given = Source(source.path, source.format, data, {}, source.labels, source.hints)
        return Reread(source, format, identify(read_items(format, file), format, file, as_given))

    def _unpack(self, connection: Connection, source: StoredSource) -> Path:
        """Write the source's companions to the scratch folder, and return its own path there."""
        path = self._project / source.path
        if self._unpacked != (path.parent, source.companions):
            self._unpacked = None
            shutil.rmtree(self._root, ignore_errors=True)
            try:
                for name, digest in source.companions.items():
                    copy = self._scratch_path(path.parent / name)
                    for folder in (self._scratch_path(path.parent), copy.parent):
                        folder.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(sources.content(connection, digest))
            except OSError as error:
                cause = f"its companions cannot be unpacked ({error.strerror})"
                raise ReadError(cause, "make room in the temporary folder") from None
            self._unpacked = (path.parent, source.companions)
        return self._scratch_path(path)

    def _scratch_path(self, path: Path) -> Path:
        """Map a path into the scratch folder. No number of `..` can escape it."""
        return self._root.joinpath(*Path(os.path.normpath(path)).parts[1:])


def join_runs(runs: Sequence[PackedRun]) -> PackedRun:
    """Combine several files' results into one run. For a repeated failure, the first file wins."""
    return PackedRun(
        [each for run in runs for each in run.series],
        [each for run in runs for each in run.rows],
        failures=[each for run in reversed(runs) for each in run.failures],
    )


class RenameReplayer:
    """Rebuilds runs from their files, replaying ingests and renames in their original order."""

    def __init__(self, log: Sequence[Rename]) -> None:
        self._log = log
        self._renames_between = cache(
            lambda start, end, ingested: Renames(log[start:end], ingested)
        )

    def run(self, files: Sequence[tuple[StoredSource, PackedRun]]) -> PackedRun:
        """Return the files' results as one run, under the current names."""
        # If joined before renaming, an old-name and a new-name file would look like a name clash.
        entries = [(self._renames_before(source.ingested), source, run) for source, run in files]
        if len({position for position, _, _ in entries}) == 1:
            renames = self._renames_between(0, None, files[0][0].ingested)
            return renames.run(join_runs([run for _, run in files]))
        combined, applied = join_runs([]), 0
        for position, source, run in sorted(entries, key=lambda entry: entry[0]):
            earlier = self._renames_between(applied, position, _NEVER).run(combined)
            added = self._renames_between(0, position, source.ingested).run(run)
            combined, applied = join_runs([earlier, added]), position
        return self._renames_between(applied, None, _NEVER).run(combined)

    def _renames_before(self, moment: datetime) -> int:
        """Return how many renames at the start of the log were made by `moment`."""
        return len(list(takewhile(lambda rename: rename.made <= moment, self._log)))
