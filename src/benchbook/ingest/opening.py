"""Choosing the reader for a file, and running it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from benchbook import formats
from benchbook.definitions import Definition
from benchbook.errors import Error, ReadError
from benchbook.ingest.finding import Found
from benchbook.ingest.identity import part_identities
from benchbook.reading import File, Format, Item
from benchbook.records import Note, Problem, Profiler, Run, Source
from benchbook.store.packing import PackedRun, pack_run

# What a folder's damaged file must end in to be an error. Others are empty logs, images and so on.
_RESULT_SUFFIXES = (".json", ".json.gz")


@contextmanager
def _guarded() -> Iterator[None]:
    """A fault in one reader, perhaps another package's, must not stop the other files."""
    try:
        yield
    except (Error, UnicodeEncodeError):
        raise
    except RecursionError:
        raise ReadError("the file is nested too deeply", "check that it is a result") from None
    except Exception as error:
        raise ReadError(f"a reader failed with {error!r}", "report it with this file") from error


@_guarded()
def choose_format(file: File, found: Found, name: str | None) -> Format | None:
    """The reader for a file; None if it is not meant for us; an error if it is and has none."""
    if name:
        format = formats.format_named(name)
        if found.named or format.recognises(file):
            return format
    elif recognised := formats.recognise(file):
        return recognised
    if formats.is_companion(file):
        return None
    expected = found.named or found.path.endswith(_RESULT_SUFFIXES)
    if expected and (damage := formats.damage(file)):
        raise damage
    if found.named:
        remedy = "name it with --as, or convert it to a CSV table or to benchbook's JSON"
        raise ReadError("the format is unknown", remedy)
    return None


class Contents(NamedTuple):
    runs: dict[str, PackedRun]
    """By the identity of what the file gives to each."""
    definitions: list[Definition]
    notes: list[Note]
    warnings: list[Problem]


@_guarded()
def read(format: Format, file: File) -> list[Item]:
    """A file with only warnings is refused."""
    items = [
        each
        for each in format.read(file)
        if not isinstance(each, Run) or each.measurements or each.failures
    ]
    warnings = [each for each in items if isinstance(each, Problem)]
    # An emptied definitions file withdraws what it said.
    if len(warnings) == len(items) and (warnings or format.origin != "user"):
        first = warnings[0] if warnings else Problem("the file holds no results")
        raise ReadError(first.cause, first.remedy or "check that the benchmarks ran", first.line)
    return items


def identified(items: Sequence[Item], source: Source) -> Contents:
    runs = [each for each in items if isinstance(each, Run)]
    return Contents(
        dict(zip(part_identities(runs, source), map(pack_run, runs), strict=True)),
        [each for each in items if not isinstance(each, Run | Note | Problem)],
        [each for each in items if isinstance(each, Note)],
        [each for each in items if isinstance(each, Problem)],
    )


@_guarded()
def other_tools(format: Format, file: File, items: Iterable[Item]) -> list[Problem]:
    """A log can hold the output of several tools, and `format` gave only its own items."""
    if file.begins_as_json:
        return []
    # The companions that other readers ask for are not this file's.
    ours, file = _profilers(items), File(file.data, file.path, file.hints)
    return [
        Problem(f"it also holds {other.name} results", f"ingest it again with --as {other.name}")
        for other in formats.known_formats().values()
        if other is not format and other.recognises(file) and _adds_to(ours, other, file)
    ]


def _adds_to(ours: set[Profiler], other: Format, file: File) -> bool:
    """Whether the other reader finds the results of a library's profiler that we lack."""
    try:
        items = read(other, file)
    except ReadError:
        return False
    return any(profiler.library for profiler in _profilers(items) - ours)


def _profilers(items: Iterable[Item]) -> set[Profiler]:
    runs = (each for each in items if isinstance(each, Run))
    return {each.counter.profiler for run in runs for each in run.measurements}
