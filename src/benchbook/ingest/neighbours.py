"""Files that share their companions, as thousands of asv's results share one index."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from benchbook.reading import File
from benchbook.records import Hints
from benchbook.store.sources import digest_of

_Beside = Callable[[Path, str], File | None]


class Neighbours:
    """Loads and hashes a companion once for the files of a folder, within one command."""

    def __init__(self) -> None:
        self._beside = lru_cache(maxsize=8)(_beside)
        self.digest = lru_cache(maxsize=8)(digest_of)

    def load(self, path: Path, hints: Hints) -> File:
        file = _Sharing.load(path, hints)
        file.beside = self._beside
        return file

    def digest_at(self, folder: Path, relative: str) -> str | None:
        other = self._beside(folder, relative)
        return self.digest(other.data) if other else None


class _Sharing(File):
    beside: _Beside

    def companion(self, relative: str) -> File | None:
        if other := self.path and self.beside(self.path.parent, relative):
            self.companions[relative] = other.data
        return other or None


def _beside(folder: Path, relative: str) -> File | None:
    return File(b"", folder / "any").companion(relative)
