"""Finding the files to read."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchbook.config import SITE_MANIFEST, Config, Source
from benchbook.patterns import PathPattern
from benchbook.reading import File
from benchbook.records import Hints, Problem

STDIN = Path("-")


@dataclass(frozen=True, slots=True)
class Found:
    path: Path
    named: bool
    """A file named outright must be read or refused; one in a folder may be unrelated."""
    data: bytes | None = None
    """What a program gave in place of a file. It counts as standard input."""

    @property
    def shown(self) -> str:
        """The path as the user would write it."""
        if self.path == STDIN:
            return "<stdin>"
        inside = self.path.is_absolute() and self.path.is_relative_to(Path.cwd())
        return _printable(str(self.path.relative_to(Path.cwd()) if inside else self.path))

    @property
    def places(self) -> tuple[Path, Path]:
        """The absolute path with its links kept, and with them followed."""
        return Path(os.path.normpath(self.path.absolute())), self.path.resolve()

    @property
    def modified(self) -> datetime:
        if self.path == STDIN:
            return datetime.now(UTC)
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)

    def load(self, hints: Hints) -> File:
        if self.path == STDIN:
            return File(sys.stdin.buffer.read() if self.data is None else self.data, None, hints)
        return File.load(self.path, hints)

    def relative_to(self, folder: Path) -> str:
        """The same wherever the project lies, and whether or not the file is compressed."""
        if self.path == STDIN:
            return str(STDIN)
        place = next((each for each in self.places if each.is_relative_to(folder)), self.places[0])
        try:
            place = Path(os.path.relpath(place, folder))
        except ValueError:
            place = place.relative_to(place.anchor)  # On another drive.
        return _printable(place.as_posix().removesuffix(".gz"))

    def source_in(self, config: Config) -> tuple[Source | None, dict[str, str]]:
        """The first of the config's sources that covers this file, and its path's fields."""
        for source in config.sources if self.path != STDIN else ():
            for place in self.places:
                if (fields := source.pattern.match(place)) is not None:
                    return source, fields
        return None, {}


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def find_files(paths: Sequence[str | bytes] | None, config: Config) -> Iterator[Found | Problem]:
    """The files at these paths, or for None, those of the config's sources."""
    for given in paths or ():
        if isinstance(given, bytes):
            yield Found(STDIN, named=True, data=given)
        elif (path := Path(given)) != STDIN and path.is_dir():
            yield from _walk(path)
        else:
            yield Found(path, named=True)
    if paths is None:
        yield from _of_sources(config)


def _of_sources(config: Config) -> Iterator[Found | Problem]:
    for source in config.sources:
        root, matched = source.pattern.root, False
        for each in find_files([str(root)], config) if root.is_dir() or root.is_file() else ():
            if isinstance(each, Problem) or source.pattern.match(each.path) is not None:
                matched = True
                yield each
            elif _is_stray(each, source, config):
                cause = f"its path does not fit the source {source.path}, so it was not read"
                yield Problem(cause, "rename it, or add a source", file=each.shown)
        if not matched:
            yield Problem("no file matches this source", "check its path", file=source.path)


def _is_stray(found: Found, source: Source, config: Config) -> bool:
    """Whether it is named like the source's files, in a folder that no source expects."""
    name = PathPattern.parse(Path(source.path).name, found.path.parent)
    in_fields = "{" in str(Path(source.path).parent) and "." in Path(source.path).name
    return in_fields and name.match(found.places[1]) is not None and not found.source_in(config)[0]


def _is_walked(path: Path, top: Path) -> bool:
    """git-annex and DVC link to files in hidden folders, which the walk does not enter."""
    inside = path.is_relative_to(top)
    return inside and not any(part.startswith(".") for part in path.relative_to(top).parts)


def _walk(root: Path) -> Iterator[Found | Problem]:
    errors: list[OSError] = []
    top, seen = root.resolve(), set()

    def is_own(path: Path) -> bool:
        """A link such as `latest` only repeats what the walk finds under its proper name."""
        repeats = path.is_symlink() and _is_walked(path.resolve(), top)
        return not (path.name.startswith(".") or repeats)

    for folder, folders, names in os.walk(root, onerror=errors.append, followlinks=True):
        real = Path(folder).resolve()
        # A built site holds thousands of files, and none is a result.
        if SITE_MANIFEST in names or real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_own(Path(folder, name)))
        paths = (Path(folder, name) for name in sorted(names))
        yield from (Found(path, named=False) for path in paths if path.is_file() and is_own(path))
    for error in errors:
        cause = str(error.strerror).lower()
        yield Problem(cause, "check its permissions", severity="error", file=error.filename)
