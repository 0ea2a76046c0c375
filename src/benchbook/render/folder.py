"""Writing a site into its folder: only what changed, and nothing that is not ours.

New files go in first, while no page links to them. Changed ones wait in a folder aside and move
in together, and stale ones go last. So a build that is cut short leaves a site that works.
"""

# With tens of thousands of files, pathlib would cost more than the writing.
# ruff: noqa: PTH105, PTH123, PTH208

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchbook.config import SITE_MANIFEST
from benchbook.errors import Error
from benchbook.workers import ahead, cores, dealt

_ASIDE = ".benchbook-partial"
_STAMP = "#"
_FIRST_PAGE = "index.html"
_ABREAST = 20
_HELD_BYTES = 500_000
_SHARES = 31
"""A prime, so that no pattern among the jobs falls into a few shares."""


class Job(NamedTuple):
    addresses: Sequence[str]
    make: Callable[[], Iterable[bytes]]
    inputs: str = ""
    """A digest of all that the files are made from. Without one, they are made in every build."""
    reads_book: bool = False


@contextmanager
def one_build_at_a_time(path: Path) -> Iterator[None]:
    """`serve` and a `build` may meet in one folder. The system frees the lock if we are killed."""
    with ExitStack() as stack:
        # Windows has no such lock, and a folder that cannot be made is explained later.
        with suppress(ImportError, OSError):
            import fcntl

            path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._aside = path / _ASIDE
        with self._explained():
            self._earlier = self._read_manifest()
            self._stamp = self._earlier.pop(_STAMP, None)
            self._present = self._existing(self._earlier)

    def is_current(self, stamp: str) -> bool:
        return stamp == self._stamp and self._present >= self._earlier.keys()

    def write(self, jobs: Sequence[Job], stamp: str) -> None:
        wanted = {address: job.inputs for job in jobs for address in job.addresses}
        due = [job for job in jobs if not self._is_done(job)]
        with self._explained():
            self._claim()
            shutil.rmtree(self._aside, ignore_errors=True)
            self._aside.mkdir()
            try:
                # Noted first, so that the next build knows the files of one that was cut short.
                self._write_manifest(self._earlier | {a: "" for j in due for a in j.addresses})
                self._write_files(due)
                for address in self._earlier.keys() - wanted.keys():
                    self._remove(address)
                self._write_manifest(wanted | {_STAMP: stamp})
            finally:
                shutil.rmtree(self._aside, ignore_errors=True)

    def _is_done(self, job: Job) -> bool:
        return bool(job.inputs) and all(
            address in self._present and self._earlier.get(address) == job.inputs
            for address in job.addresses
        )

    def _write_files(self, jobs: Sequence[Job]) -> None:
        addresses = [address for job in jobs for address in job.addresses]
        for parent in {address.rpartition("/")[0] for address in addresses}:
            (self._path / parent).mkdir(parents=True, exist_ok=True)
        existing = self._existing(addresses)
        root, waiting = str(self._path), {a: f"{self._aside}/{n}" for n, a in enumerate(addresses)}

        def run(share: Iterable[Job]) -> None:
            for address, data in _made(share):
                if address not in existing or _read(f"{root}/{address}") != data:
                    _write(waiting[address], data)
                    if address not in existing and address != _FIRST_PAGE:
                        os.replace(waiting[address], f"{root}/{address}")

        _share_out(run, jobs)
        for address in sorted(existing | ({_FIRST_PAGE} & waiting.keys()), key=_FIRST_PAGE.__eq__):
            if (path := Path(waiting[address])).exists():
                path.replace(self._path / address)

    def _existing(self, addresses: Iterable[str]) -> set[str]:
        wanted, found = set(addresses), set[str]()
        for parent in {address.rpartition("/")[0] for address in wanted}:
            if (self._path / parent).is_dir():
                names = os.listdir(self._path / parent)
                found.update(f"{parent}/{name}" if parent else name for name in names)
        return found & wanted

    def _remove(self, address: str) -> None:
        path = self._path / address
        if not path.resolve().is_relative_to(self._path.resolve()):
            return
        path.unlink(missing_ok=True)
        for parent in PurePosixPath(address).parents[:-1]:
            folder = self._path / parent
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def _read_manifest(self) -> dict[str, str]:
        if not (path := self._path / SITE_MANIFEST).exists():
            return {}
        lines = path.read_text(encoding="ascii", errors="replace").splitlines()
        return {address: inputs for address, _, inputs in (e.partition(" ") for e in lines if e)}

    def _write_manifest(self, entries: Mapping[str, str]) -> None:
        lines = (f"{address} {inputs}".rstrip() for address, inputs in sorted(entries.items()))
        (self._aside / SITE_MANIFEST).write_bytes("".join(f"{e}\n" for e in lines).encode())
        (self._aside / SITE_MANIFEST).replace(self._path / SITE_MANIFEST)

    def _claim(self) -> None:
        self._path.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in self._path.iterdir()}
        # A fresh gh-pages checkout has dot files and CNAME.
        if SITE_MANIFEST not in names and any(n[0] != "." and n != "CNAME" for n in names):
            raise Error(
                f"{self._path} has files that benchbook did not write; choose an empty --out"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Error(f"{self._path}: {error.strerror}; choose another --out") from None


def _share_out(run: Callable[[Iterable[Job]], None], jobs: Sequence[Job]) -> None:
    """The database's connection cannot be shared, so workers get the jobs that do without."""
    anyones = [job for job in jobs if not job.reads_book]
    count = cores(sum(len(job.addresses) for job in anyones))
    with ahead(run, dealt(anyones, _SHARES), count) as done:
        run(job for job in jobs if job.reads_book)
        deque(done, 0)


def _made(jobs: Iterable[Job]) -> Iterator[tuple[str, bytes]]:
    """Like work is done together, which keeps it in the processor's caches and saves a third.

    So several jobs each make their first file, then their second, and many are made for each
    spell of writing.
    """
    held, size, waiting = [], 0, iter(jobs)
    while abreast := list(islice(waiting, _ABREAST)):
        files = [zip(job.addresses, job.make(), strict=True) for job in abreast]
        for address, data in filter(None, chain.from_iterable(zip_longest(*files))):
            held.append((address, data))
            if (size := size + len(data)) >= _HELD_BYTES:
                yield from held
                held, size = [], 0
    yield from held


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _write(path: str, data: bytes) -> None:
    with open(path, "wb", buffering=0) as file:
        while data:
            data = data[file.write(data) :]
