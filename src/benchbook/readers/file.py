"""A file as a reader sees it, and what a reader is."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from benchbook.definitions import Definition, Origin
from benchbook.errors import ReadError
from benchbook.readers.decoding import check_size, clean_text, drained, unpacked
from benchbook.records import Hints, Note, Problem, Run

Item = Run | Definition | Note | Problem


class File:
    """The bytes of one file, unpacked, with a view of them as clean text."""

    def __init__(self, data: bytes, path: Path | None = None, hints: Hints | None = None) -> None:
        self.data = unpacked(data)
        self.path = path
        self.hints = hints or Hints()
        self.companions: dict[str, bytes] = {}
        """The files that the reader asked for, which are kept with this one."""

    @classmethod
    def load(cls, path: Path, hints: Hints | None = None) -> Self:
        try:
            with path.open("rb", buffering=0) as stream:
                # A pipe or a device has no size.
                check_size(size := os.fstat(stream.fileno()).st_size)
                return cls(stream.read() if size else drained(stream), path, hints)
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            raise ReadError(cause, "check the path and its permissions") from None

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(".gz") if self.path else ""

    @cached_property
    def text(self) -> str:
        return clean_text(self.data)

    @property
    def begins_as_json(self) -> bool:
        return self.has(r'\A\s*(?:\[\s*)?\{\s*"')

    def has(self, *patterns: str) -> bool:
        """Whether the text holds every one of these regular expressions."""
        return all(re.search(pattern, self.text, re.MULTILINE) for pattern in patterns)

    def companion(self, relative: str) -> "File | None":
        """Another file that this one depends on, by its path from this one's folder."""
        for name in (relative, f"{relative}.gz"):
            if self.path and (path := self.path.parent / name).is_file():
                other = File.load(path)
                self.companions[relative] = other.data
                return other
        return None


@dataclass(frozen=True, slots=True)
class Format:
    """A reader. `read` yields runs, definitions and warnings, or refuses with `ReadError`."""

    name: str
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterable[Item]]
    accompanies: Callable[[File], bool] = lambda file: False
    """Whether the file is one that lies beside this tool's results and holds none itself."""
    fallback: bool = False
    """Its signs are so general that the other formats are asked first."""
    origin: Origin = "result"
    """Whose word its definitions are."""
