"""Settling a run's labels, and the names of benchmarks that its file leaves open."""

import re
from collections.abc import Generator
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import TypeVar, cast

from msgspec.structs import replace

from benchbook.dates import parse_date
from benchbook.errors import ReadError
from benchbook.ingest.options import first_wins
from benchbook.ingest.surroundings import Surroundings
from benchbook.reading import across_suites, slashed_benchmark
from benchbook.records import Benchmark, Labels, Problem
from benchbook.store.packing import PackedRun

T = TypeVar("T")

_DATES_AND_RUN_NUMBERS = re.compile(
    r"\d{4}[-_.]?[01]\d[-_.]?[0-3]\d(?:[T_-]?\d\d[-:]?\d\d(?:[-:]?\d\d)?Z?)?"
    r"|(?<![a-z])run[-_ ]?\d+|[-_. ]\d{1,3}$",
    re.IGNORECASE,
)


def settle_labels(
    stated: Labels, given: Labels, defaults: Labels, surroundings: Surroundings, modified: datetime
) -> Generator[Problem, None, Labels]:
    """First wins: options and path pattern, the file, the config, the repository or CI."""
    machine = "default"
    if surroundings.is_runner(stated.machine):
        stated, machine = replace(stated, machine=None), str(surroundings.hosted_runner)
    labels = first_wins(said_of(stated, given), defaults)
    around = surroundings.labels(labels.commit)
    if not labels.date:
        remedy = "give --date, or put {date} in the source's path"
        yield Problem("the file has no date, so the time it was last modified stands in", remedy)
    if not labels.commit and labels.date and around.commit_date:
        if around.commit_date - labels.date > timedelta(days=1):
            yield Problem("the file is older than the commit that it was given", "give --commit")
    elif labels.commit and around.commit:
        # A short hash becomes the full one.
        labels = replace(labels, commit=around.commit)
    return first_wins(labels, around, Labels(machine=machine, date=modified))


def collect(work: Generator[Problem, None, T], problems: list[Problem]) -> T:
    """Run one of the functions here to its end, and add its warnings to a list."""
    while True:
        try:
            problems.append(next(work))
        except StopIteration as end:
            return cast("T", end.value)


def said_of(stated: Labels, given: Labels) -> Labels:
    """What the options and the file say together."""
    if given.date and stated.date and given.date == parse_date(stated.date.date()):
        # A bare day agrees with the file, whose time of day still orders that day's runs.
        given = replace(given, date=None)
    return first_wins(given, stated)


def name_benchmarks(
    run: PackedRun, given: Labels, defaults: Labels, path: str
) -> Generator[Problem, None, PackedRun]:
    """Apply the suite, and name the benchmark if the file does not or the user overrides it."""
    benchmarks = run.benchmarks
    names = {benchmark.name for benchmark in benchmarks}
    new_name = given.benchmark
    if "" in names and not new_name:
        new_name = _name_from(path)
        yield Problem(f"the file names no benchmark, so {new_name!r} stands in", "give --benchmark")
    elif new_name and len(names) > 1 and "" not in names:
        yield Problem(f"the file names several benchmarks, so {new_name!r} was not used")
    if "\N{REPLACEMENT CHARACTER}" in "".join(names):
        yield Problem("a benchmark's name has bytes that are not UTF-8", "save the file as UTF-8")

    if not new_name and given.suite is None and not defaults.suite:
        return run
    apart = across_suites(benchmarks) if given.suite is not None else {}

    def renamed(old: Benchmark) -> Benchmark:
        suite = given.suite if given.suite is not None else old.suite or defaults.suite or ""
        if new_name and (not old.name or len(names) == 1):
            return slashed_benchmark(new_name, suite)
        return replace(apart.get(old, old), suite=suite)

    new = {old: renamed(old) for old in benchmarks}
    if all(old == benchmark for old, benchmark in new.items()):
        return run
    return replace(
        run,
        series=[(new[benchmark], scope, counter) for benchmark, scope, counter in run.series],
        failures=tuple(replace(f, benchmark=new[f.benchmark]) for f in run.failures),
    )


def _name_from(path: str) -> str:
    if path == "-":
        raise ReadError("the log names no benchmark", "give --benchmark")
    stem = PurePosixPath(path).stem
    return (
        re.sub(r"([-_. ])[-_. ]+", r"\1", _DATES_AND_RUN_NUMBERS.sub("", stem)).strip("-_. ")
        or stem
    )
