"""benchbook's own format, for every tool that has no reader. These types are its schema."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from benchbook import records
from benchbook.dates import parse_date
from benchbook.definitions import CounterDefinition
from benchbook.errors import ReadError
from benchbook.readers import File, Format, Item, as_text, shaped, slashed_benchmark
from benchbook.readers.documents import documents
from benchbook.units import Unit, parse_unit, usual_direction

Name = Annotated[str, Meta(min_length=1)]
Scalar = str | int | float | bool

_STATISTICS = ("median", "mean", "stddev", "min", "max", "count")
_UNSTATED = (None,) * len(_STATISTICS)
_figures = attrgetter(*_STATISTICS)


class Measurement(msgspec.Struct, forbid_unknown_fields=True):
    """One counter of one scope of one benchmark. Give `samples`, `value`, `median` or `mean`."""

    benchmark: Name
    counter: Name = "value"
    unit: str = ""
    samples: list[float | None] = []
    intervals: Annotated[bool, Meta(description="The samples are successive intervals")] = False
    value: float | None = None
    median: float | None = None
    mean: float | None = None
    stddev: float | None = None
    min: float | None = None
    max: float | None = None
    count: int | None = None
    scope: list[Name] = []
    details: dict[str, Scalar] = {}
    suite: str = ""
    family: Name | None = None
    parameters: dict[str, Scalar] | None = None
    profiler: Name = "custom"
    library: str = ""
    version: str | None = None


class Run(msgspec.Struct, forbid_unknown_fields=True):
    """One execution. `failed` and `skipped` map a benchmark's name to the reason."""

    measurements: list[Measurement]
    name: Name | None = None
    machine: Name | None = None
    date: Annotated[str, Meta(description="ISO 8601; UTC unless it has a zone")] | None = None
    commit: Name | None = None
    commit_date: str | None = None
    branch: Name | None = None
    suite: str = ""
    meta: dict[str, Scalar] = {}
    failed: dict[Name, str] = {}
    skipped: dict[Name, str] = {}


class Counter(CounterDefinition, frozen=True, tag=False, tag_field=None):
    """What a counter means. An empty profiler or library stands for any."""


class Results(msgspec.Struct, forbid_unknown_fields=True):
    """A benchbook result file."""

    benchbook: Literal[1]
    runs: list[Run]
    counters: list[Counter] = []
    schema: str = msgspec.field(default="", name="$schema")


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **msgspec.json.schema(Results)}


def recognises(file: File) -> bool:
    return file.has(r'"benchbook"\s*:\s*"?\d')


def read(file: File) -> Iterator[Item]:
    for document in documents(file.text):
        version = document.value.get("benchbook")
        if type(version) is int and version > 1:
            raise ReadError(f"this is version {version} of the format", "upgrade benchbook")
        results = shaped(document.value, Results)
        yield from (CounterDefinition(**msgspec.structs.asdict(each)) for each in results.counters)
        # Popped, so that the decoded JSON is freed before the records are made.
        contents = [json.dumps(each, sort_keys=True) for each in document.value.pop("runs")]
        for run, content in zip(results.runs, contents, strict=True):
            yield from _run(run, content)


def _run(run: Run, content: str) -> Iterator[Item]:
    measurements = []
    for entry in run.measurements:
        found = _measurement(entry, run)
        measurements += found
        if not found:
            cause = f"{entry.counter!r} of {entry.benchmark!r} has no value and was left out"
            yield records.Problem(cause, "give it samples, or list the benchmark as failed")
    failures = tuple(
        records.Failure(slashed_benchmark(name, run.suite), message, skipped)
        for skipped, reasons in ((False, run.failed), (True, run.skipped))
        for name, message in reasons.items()
    )
    labels = records.Labels(
        run=run.name,
        machine=run.machine,
        date=_date(run.date),
        commit=run.commit,
        commit_date=_date(run.commit_date),
        branch=run.branch,
        meta=as_text(run.meta),
    )
    yield records.Run(content, tuple(measurements), labels, failures)


def _measurement(entry: Measurement, run: Run) -> list[records.Measurement]:
    figures = _figures(entry)
    return records.measure(
        _benchmark(entry, entry.suite or run.suite),
        *_counter(entry.library, entry.profiler, entry.counter, entry.unit),
        samples=entry.samples,
        stated=None if figures == _UNSTATED else dict(zip(_STATISTICS, figures, strict=True)),
        figure=entry.value,
        scope=tuple(entry.scope),
        details=as_text(entry.details) if entry.details else None,
        version=entry.version,
        intervals=entry.intervals and bool(entry.samples),
        failed=entry.benchmark in run.failed,
    )


def _benchmark(entry: Measurement, suite: str) -> records.Benchmark:
    guess, given = slashed_benchmark(entry.benchmark, suite), entry.parameters
    if not entry.family and given is None:
        return guess
    parameters = guess.parameters if given is None else tuple(as_text(given).items())
    return records.Benchmark(entry.benchmark, entry.family or guess.family, parameters, suite)


@lru_cache(maxsize=1024)
def _counter(library: str, profiler: str, name: str, spelling: str) -> tuple[records.Counter, Unit]:
    unit, owner = parse_unit(spelling), records.Profiler(library, profiler)
    return records.Counter(owner, name, unit.base, better=usual_direction(unit.base)), unit


def _date(text: str | None) -> datetime | None:
    try:
        return parse_date(text) if text else None
    except ValueError as error:
        raise ReadError(str(error), "write it as 2025-04-03 or 2025-04-03T12:00:00Z") from None


FORMATS = (Format("benchbook", recognises, read),)

if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
