"""From a file's bytes to its identified runs. For a large batch, workers do that ahead of need."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from benchbook import formats
from benchbook.config import Config
from benchbook.errors import Error, ReadError
from benchbook.ingest.finding import STDIN, Found
from benchbook.ingest.loading import Loaded, options_for
from benchbook.ingest.neighbours import Neighbours
from benchbook.ingest.opening import Contents, choose_format, identified, other_tools, read
from benchbook.ingest.options import Options
from benchbook.reading import File
from benchbook.records import Problem, Source
from benchbook.store.sources import compress, digest_of
from benchbook.workers import ahead, cores

_BATCH_FILES = 25
_BATCH_BYTES = 500_000
_LARGEST_AHEAD = 8_000_000
"""Several larger files at once would cost too much memory."""
_UNPACKED = 10
"""About how many times its size a gzip file holds."""


class Parsed(NamedTuple):
    format: str
    contents: Contents
    others: list[Problem]
    """What to say, if it is new, of other tools' results in it."""
    companions: dict[str, str]
    """Their digests."""
    compressed: bytes | None = None


def source_of(found: Found, file: File, format: str, options: Options, config: Config) -> Source:
    # A file that was compressed later is still the same file.
    path = found.relative_to(config.folder).removesuffix(".gz")
    return Source(path, format, file.data, file.companions, options.labels, file.hints)


class Parser:
    def __init__(self, config: Config, options: Options, neighbours: Neighbours) -> None:
        self._config = config
        self._options = options
        self._neighbours = neighbours
        self._expected: dict[str, None] = {}
        self._early: Iterator[tuple[str, str, Parsed | None]] = iter(())

    @contextmanager
    def expecting(self, files: Sequence[Found]) -> Iterator[None]:
        """These are likely to be asked for, in this order."""
        batches = list(_batches(files)) if (count := cores(len(files))) > 1 else []
        self._expected = dict.fromkeys(found.path for batch in batches for found in batch)
        formats.known_formats()
        with ahead(self._parse_batch, batches, count) as results:
            self._early = chain.from_iterable(results)
            yield

    def parsed(self, loaded: Loaded) -> Parsed | None:
        """None if the file is not meant for us."""
        found, file = loaded.found, loaded.file
        if found.path in self._expected:
            _, digest, early = next(each for each in self._early if each[0] == found.path)
            if early and digest == loaded.digest and self._has_companions(file, early):
                return early
        return self._parse(found, file, loaded.options)

    def _has_companions(self, file: File, parsed: Parsed) -> bool:
        for name in parsed.companions:
            file.companion(name)
        return self._companions(file) == parsed.companions

    def _companions(self, file: File) -> dict[str, str]:
        return {name: self._neighbours.digest(data) for name, data in file.companions.items()}

    def _parse(self, found: Found, file: File, options: Options) -> Parsed | None:
        if not (format := choose_format(file, found, options.format)):
            return None
        items = read(format, file)
        contents = identified(items, source_of(found, file, format.name, options, self._config))
        if options.labels.run and len(contents.runs) > 1:
            raise ReadError(f"the file holds {len(contents.runs)} runs", "ingest it without --run")
        others = other_tools(format, file, items) if contents.runs and not options.format else []
        return Parsed(format.name, contents, others, self._companions(file))

    def _parse_batch(self, batch: Sequence[Found]) -> list[tuple[str, str, Parsed | None]]:
        # Compressing after each file would empty the processor's caches, and cost a sixth more.
        early = list(map(self._parse_early, batch))
        return [
            (found.path, digest_of(data), parsed and parsed._replace(compressed=compress(data)))
            for found, (data, parsed) in zip(batch, early, strict=True)
        ]

    def _parse_early(self, found: Found) -> tuple[bytes, Parsed | None]:
        """A file that is refused here is parsed again in its turn, and then explained."""
        with suppress(Error, UnicodeEncodeError):
            options = options_for(found, self._options, self._config)
            file = self._neighbours.load(Path(found.path), options.hints)
            return file.data, self._parse(found, file, options)
        return b"", None


def _batches(files: Sequence[Found]) -> Iterator[list[Found]]:
    batch: list[Found] = []
    room = _BATCH_BYTES
    for found in files:
        try:
            size = Path(found.path).stat().st_size
        except (OSError, ValueError):
            continue
        size *= _UNPACKED if found.path.endswith(".gz") else 1
        # A pipe has no size, and can be read only once.
        if 0 < size <= _LARGEST_AHEAD and found.path != STDIN:
            batch.append(found)
            room -= size
        if room <= 0 or len(batch) == _BATCH_FILES:
            yield batch
            batch, room = [], _BATCH_BYTES
    yield from [batch] if batch else []
