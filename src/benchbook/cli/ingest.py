"""`ingest`: stores files, and prints a report of what was stored."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

import benchbook
from benchbook.cli.options import book_options, ingest_options
from benchbook.cli.output import say
from benchbook.errors import Error
from benchbook.units import counted

if TYPE_CHECKING:
    from benchbook.records import Problem
    from benchbook.results import IngestReport

T = TypeVar("T")

_MAX_IDS = 20
_MAX_SHOWN = 3


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@ingest_options
@click.option("--dry-run", is_flag=True, help="Say what would be stored, and store nothing.")
@click.option("--restore", is_flag=True, help="Store runs again even if they were removed.")
@book_options
def ingest(paths: tuple[str, ...], db: str, config: str | None, **options: Any) -> None:
    """Store result files, folders, gzip files or - (standard input), or merge other books.

    With no PATH, it reads the config's sources. Formats are recognised by content.
    """
    if options["dry_run"] and "://" not in db and not Path(db).exists():
        db = ":memory:"
    with benchbook.open(db, config=config) as book:
        if not (paths or book.config.sources or options["repo"] or book.config.repo):
            raise Error("there is nothing to ingest; give a path, or [[sources]] in the config")
        report = book.ingest(*paths, progress=with_progress_bar, **options)
    summarise(report, "Would store" if options["dry_run"] else "Stored")
    sys.exit(2 if report.errors else 0)


def with_progress_bar(files: Sequence[T]) -> Iterable[T]:
    """Wrap the files in a progress bar if stderr is a terminal."""
    return _draw_progress(files) if sys.stderr.isatty() else files


def _draw_progress(files: Sequence[T]) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress

    # No auto-refresh: its thread would prevent forking workers.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task, every = bar.add_task("Ingesting", total=len(files)), len(files) // 200 + 1
        for done, file in enumerate(files):
            bar.update(task, completed=done, refresh=done % every == 0)
            yield file


def print_problems(problems: Iterable["Problem"]) -> None:
    """Print every error, but only the first few warnings with the same cause."""
    # One warning repeated for a thousand files should not bury the other problems.
    times: Counter[str] = Counter()
    for problem in problems:
        times[problem.cause] += problem.severity == "warning"
        if times[problem.cause] <= _MAX_SHOWN or problem.severity == "error":
            say(str(problem))
    say(
        *(
            f"and {n - _MAX_SHOWN:,} more times: {cause}"
            for cause, n in times.items()
            if n > _MAX_SHOWN
        )
    )


def summarise(report: "IngestReport", verb: str) -> None:
    """Print an ingest's problems, what it skipped and what it stored."""
    print_problems(report.problems)
    say(*_remarks(report.remarks))
    if report.unrelated:
        names = ", ".join(report.unrelated[:_MAX_SHOWN]) + (
            ", ..." if len(report.unrelated) > _MAX_SHOWN else ""
        )
        say(f"Skipped {counted(len(report.unrelated), 'file')} in no known format: {names}")
    if repeats := {path: ids for path, ids in report.skipped.items() if ids}:
        say(_already_stored(repeats))
    for move in dict.fromkeys(report.moved.values()):
        ids = [str(id) for id, own in report.moved.items() if own == move]
        listed = ", ".join(ids[:_MAX_IDS]) + (", ..." if len(ids) > _MAX_IDS else "")
        say(f"By the commit graph, {counted(len(ids), 'run')} {move}: {listed}")
    if report.removed:
        runs = counted(sum(report.removed.values()), "removed run")
        say(f"Left out {runs}. To bring removed runs back, ingest their files with --restore.")
    say(f"{verb} {describe_counts(report) or 'nothing new'}.")


def _remarks(remarks: Mapping[str, str]) -> Iterator[str]:
    """Yield one line for all the files that were read in one way."""
    paths = defaultdict(list)
    for path, text in remarks.items():
        paths[text].append(path)
    for text, (first, *others) in paths.items():
        more = f" and {counted(len(others), 'other file')}" if others else ""
        yield f"{first}{more}: {text}"


def describe_counts(report: "IngestReport") -> str:
    """Return text such as "2 runs with 10 measurements and 1 note", or "" for nothing."""
    stored = []
    if report.runs:
        runs, measurements = len(report.runs), report.measurements
        stored.append(f"{counted(runs, 'run')} with {counted(measurements, 'measurement')}")
    if report.definitions:
        stored.append(counted(report.definitions, "definition"))
    if report.notes:
        stored.append(counted(report.notes, "note"))
    return " and ".join(stored)


def _already_stored(repeats: Mapping[str, Sequence[int]]) -> str:
    (path, ids), *others = repeats.items()
    what = f"{len(repeats):,} files are" if others else f"{path} is"
    runs = counted(len(ids), "run") if len(ids) > 1 else f"run {ids[0]}"
    message = f"{what} already stored{'' if others else f' as {runs}'}."
    if any(len(run_ids) > 1 for run_ids in repeats.values()):
        # A file of several runs has its own commits, so the advice below does not apply.
        return message
    return f"{message} To store results again, give another commit (--repo, --commit) or --date."


COMMANDS = (ingest,)
