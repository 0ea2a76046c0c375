"""Writes a site into its folder: only the files that changed, and none that benchbook does not own.

New files go in first, while no page links to them. Changed files wait in a staging folder and move
in together, and stale files go last. So a build that is interrupted leaves a site that works.
"""

# With tens of thousands of files, pathlib would cost more than the writing.
# ruff: noqa: PTH105, PTH123, PTH202

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchbook.config import SITE_MANIFEST
from benchbook.errors import Error
from benchbook.parallel import parallel_map, split_evenly, worker_count

_STAGING = ".benchbook-partial"
_WHOLE_SITE = "#"
"""The manifest's entry for the digest of the whole site."""
_FIRST_PAGE = "index.html"
_SHARES = 127
"""A prime, so that no pattern among the jobs falls into a few shares."""


class Job(NamedTuple):
    """Some files of the site, and the function that makes them."""

    addresses: Sequence[str]
    make: Callable[[], Iterable[bytes]]
    inputs: str = ""
    """A digest of all that the files are made from. Without one, they are made in every build."""
    reads_book: bool = False
    batch: int | None = None
    """Jobs with the same number are run together, since they render the same fragments."""


class _Entry(NamedTuple):
    """What the manifest records of a file."""

    inputs: str = ""
    size: int | None = None


@contextmanager
def build_lock(path: Path) -> Iterator[None]:
    """Lock the folder, so that `serve` and `build` take turns. The system frees it on a kill."""
    with ExitStack() as stack:
        # Windows has no such lock, and a folder that cannot be made is reported later.
        with suppress(ImportError, OSError):
            import fcntl

            path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


class OutputFolder:
    """A site's folder, with the manifest of the last build."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._staging = path / _STAGING
        with self._explaining_errors():
            self._manifest = self._read_manifest()
        self._digest = self._manifest.pop(_WHOLE_SITE, _Entry()).inputs
        self._intact = {
            address
            for address, entry in self._manifest.items()
            if entry.size is not None and entry.size == self._size(address)
        }

    def is_current(self, digest: str) -> bool:
        """True if the last build had this digest, and its files are all intact."""
        return digest == self._digest and len(self._intact) == len(self._manifest)

    def write(self, jobs: Sequence[Job], digest: str) -> None:
        """Run the jobs that are out of date, and remove the files that no job makes."""
        inputs = {address: job.inputs for job in jobs for address in job.addresses}
        due = [job for job in jobs if not self._is_done(job)]
        with self._explaining_errors():
            self._check_ownership()
            shutil.rmtree(self._staging, ignore_errors=True)
            self._staging.mkdir()
            try:
                # Listed first, so that the next build knows the files of an interrupted one.
                started = {address: _Entry() for job in due for address in job.addresses}
                self._write_manifest(self._manifest | started)
                sizes = {address: each.size for address, each in self._manifest.items()}
                sizes |= self._write_files(due)
                for address in self._manifest.keys() - inputs.keys():
                    self._remove(address)
                entries = {a: _Entry(each, sizes[a]) for a, each in inputs.items()}
                self._write_manifest(entries | {_WHOLE_SITE: _Entry(digest)})
            finally:
                shutil.rmtree(self._staging, ignore_errors=True)

    def _is_done(self, job: Job) -> bool:
        return bool(job.inputs) and all(
            address in self._intact and self._manifest[address].inputs == job.inputs
            for address in job.addresses
        )

    def _size(self, address: str) -> int | None:
        try:
            return os.path.getsize(f"{self._path}/{address}")
        except (OSError, ValueError):
            return None

    def _write_files(self, jobs: Sequence[Job]) -> dict[str, int]:
        """Run the jobs, and return the sizes of their files by address."""
        for parent in {address.rpartition("/")[0] for job in jobs for address in job.addresses}:
            (self._path / parent).mkdir(parents=True, exist_ok=True)

        def run(share: Iterable[Job]) -> dict[str, int]:
            files = (each for job in share for each in zip(job.addresses, job.make(), strict=True))
            return {address: self._write_file(address, data) for address, data in files}

        # Workers cannot share the database's connection, so they get the jobs that need none.
        shared = [job for job in jobs if not job.reads_book]
        workers = worker_count(sum(len(job.addresses) for job in shared))
        batches = defaultdict(list)
        for job in shared:
            batches[job.batch].append(job)
        shares = [*split_evenly(batches.pop(None, []), _SHARES), *batches.values()]
        with parallel_map(run, shares, workers, joins=True) as done:
            sizes = run(job for job in jobs if job.reads_book)
            for each in done:
                sizes |= each
        waiting = {f"{self._staging}/{each.name}" for each in self._staging.iterdir()}
        for address in sorted(sizes, key=_FIRST_PAGE.__eq__):
            if (staged := self._staged(address)) in waiting:
                os.replace(staged, f"{self._path}/{address}")
        return sizes

    def _write_file(self, address: str, data: bytes) -> int:
        """Stage a file unless it is unchanged, and move a new one in at once. Return its size."""
        path, size = f"{self._path}/{address}", self._size(address)
        if size != len(data) or _read(path) != data:
            _write(staged := self._staged(address), data)
            if size is None and address != _FIRST_PAGE:
                os.replace(staged, path)
        return len(data)

    def _staged(self, address: str) -> str:
        return f"{self._staging}/{address.replace('/', ' ')}.new"

    def _remove(self, address: str) -> None:
        path = self._path / address
        if not path.resolve().is_relative_to(self._path.resolve()):
            return
        path.unlink(missing_ok=True)
        for parent in PurePosixPath(address).parents[:-1]:
            folder = self._path / parent
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def _read_manifest(self) -> dict[str, _Entry]:
        if not (path := self._path / SITE_MANIFEST).exists():
            return {}
        entries = {}
        for line in filter(None, path.read_text("ascii", errors="replace").splitlines()):
            address, inputs, size, *_ = *line.split(" "), "", ""
            entries[address] = _Entry(inputs, int(size) if size.isdecimal() else None)
        return entries

    def _write_manifest(self, entries: Mapping[str, _Entry]) -> None:
        lines = (
            f"{address} {inputs} {'' if size is None else size}".rstrip() + "\n"
            for address, (inputs, size) in sorted(entries.items())
        )
        (self._staging / SITE_MANIFEST).write_bytes("".join(lines).encode())
        (self._staging / SITE_MANIFEST).replace(self._path / SITE_MANIFEST)

    def _check_ownership(self) -> None:
        """Refuse a folder that holds other files and no manifest."""
        self._path.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in self._path.iterdir()}
        # A fresh gh-pages checkout has dot files and CNAME.
        if SITE_MANIFEST not in names and any(n[0] != "." and n != "CNAME" for n in names):
            raise Error(
                f"{self._path} has files that benchbook did not write; choose an empty --out"
            )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Error(f"{self._path}: {error.strerror}; choose another --out") from None


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)
