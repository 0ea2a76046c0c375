"""What readers hand to the store: frozen records in base units, with no ids."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from math import isfinite
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from benchbook.units import Unit

Better = Literal["lower", "higher", "unknown"]
Scope = tuple[str, ...]
WITHIN = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
"""What joins a scope's parts for people, since names hold slashes."""


class Profiler(Struct, frozen=True, cache_hash=True):
    """A class that takes measurements. Two libraries may use one class name."""

    library: str
    name: str


class Counter(Struct, frozen=True, cache_hash=True):
    """A quantity, identified by its profiler, its name and its dimension."""

    profiler: Profiler
    name: str
    dimension: str = ""
    """The base unit that the tool states, or empty."""
    unit: str | None = None
    """A unit for a counter with no dimension, which some of the tool's files reveal."""
    better: Better = "unknown"
    """The file's word for this one series, which holds where no definition has one."""


class Benchmark(Struct, frozen=True, cache_hash=True):
    """What was measured. An empty name asks `ingest` to find one."""

    name: str
    family: str
    parameters: tuple[tuple[str, str], ...] = ()
    suite: str = ""


class Measurement(Struct, frozen=True):
    """One counter of one scope of one benchmark in one run."""

    benchmark: Benchmark
    counter: Counter
    value: float
    samples: tuple[float, ...] = ()
    stated: Mapping[str, float] = {}
    """The file's own statistics: mean, median, stddev, min, max, q1, q3, count and others."""
    scope: Scope = ()
    details: Mapping[str, str] = {}
    version: str | None = None
    failed: bool = False
    intervals: bool = False
    """The samples are readings of successive intervals. A delta counter's value is their total."""
    scaled_by: float | None = None
    """A definition's scale that the figures already include, as exported ones do."""


class Failure(Struct, frozen=True):
    """A benchmark that failed, or was skipped, in a run."""

    benchmark: Benchmark
    message: str = ""
    skipped: bool = False


class Labels(Struct, frozen=True, kw_only=True):
    """What one authority (an option, a path, a file, the config, CI) says about a run."""

    run: str | None = None
    machine: str | None = None
    date: datetime | None = None
    commit: str | None = None
    commit_date: datetime | None = None
    branch: str | None = None
    suite: str | None = None
    benchmark: str | None = None
    meta: Mapping[str, str] = {}


class Hints(Struct, frozen=True, kw_only=True):
    """What the user tells a reader about a file that does not say it."""

    events: tuple[str, ...] = ()
    """The event in each Ethos-U slot, from slot 0."""
    device: str | None = None
    """The device that a catalogue describes, or that an Ethos-U log's event numbers belong to."""
    classes: tuple[str, ...] = ()
    """Globs for the classes to take from Doxygen's XML."""
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None


class Run(Struct, frozen=True):
    """One execution."""

    content: str
    """The text that tells this run from others. It enters the run's identity, so a reader
    must keep giving the same text for the same file."""
    measurements: tuple[Measurement, ...]
    labels: Labels = Labels()
    failures: tuple[Failure, ...] = ()


class Source(Struct, frozen=True):
    """An ingested file, with all that is needed to read it again."""

    path: str
    format: str
    data: bytes
    companions: Mapping[str, bytes]
    options: Labels
    hints: Hints


class Note(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A person's word on a commit or a run. Globs can narrow it to some of the series there."""

    commit: str | None = None
    run: str | None = None
    """The start of a run's identity, which outlives its id."""
    benchmark: str | None = None
    counter: str | None = None
    machine: str | None = None
    text: str = ""
    accept: bool = False
    """The change there was meant, so it is not open."""

    def __post_init__(self) -> None:
        if bool(self.commit) == bool(self.run):
            raise ValueError("a note needs either a commit or a run")
        if not (self.text or self.accept):
            raise ValueError("a note needs a text, or accept = true")

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(astuple(self)).encode()).hexdigest()[:10]


class Problem(Struct, frozen=True):
    """Something the user should know about a file. After an error, none of the file is stored."""

    cause: str
    remedy: str = ""
    line: int | None = None
    severity: Literal["warning", "error"] = "warning"
    file: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        advice = f"; {self.remedy}" if self.remedy else ""
        return f"{place}: {self.severity}: {self.cause}{advice}"


_NON_FINITE: ContextVar[list[tuple[Benchmark, Counter]]] = ContextVar("non_finite")


@contextmanager
def noting_non_finite() -> Iterator[list[tuple[Benchmark, Counter]]]:
    """Collects the series from which `measure` leaves out a NaN or an infinity."""
    token = _NON_FINITE.set([])
    try:
        yield _NON_FINITE.get()
    finally:
        _NON_FINITE.reset(token)


def median(figures: Iterable[float]) -> float:
    """The standard one is slower, and overflows between two huge figures."""
    ordered = sorted(figures)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return float(low if low == high else low / 2 + high / 2)


def measure(
    benchmark: Benchmark,
    counter: Counter,
    unit: Unit,
    *,
    samples: Iterable[float | None] = (),
    stated: Mapping[str, float | None] | None = None,
    figure: float | None = None,
    scope: Scope = (),
    details: Mapping[str, str] | None = None,
    version: str | None = None,
    failed: bool = False,
    intervals: bool = False,
) -> list[Measurement]:
    """The measurement for figures given in `unit`, in a list that is empty if none is a number.

    The value is the median of the samples, else the stated median, the stated mean or `figure`.
    """
    stated = stated or {}
    # Without a call for each, since a history has millions.
    times, over = unit.times, unit.over
    given = [raw * times / over for raw in samples if raw is not None]
    kept = tuple(given if isfinite(sum(given)) else filter(isfinite, given))
    known = {}
    for name, raw in stated.items():
        if raw is not None and isfinite(x := raw if name == "count" else raw * times / over):
            known[name] = x
    single = None if figure is None else figure * times / over
    value = median(kept) if kept else known.get("median", known.get("mean", single))
    if value is None or not isfinite(value):
        if given or {stated.get("median"), stated.get("mean"), figure} != {None}:
            _NON_FINITE.get([]).append((benchmark, counter))
        return []
    if len(kept) < len(given):
        _NON_FINITE.get([]).append((benchmark, counter))
    return [
        Measurement(
            benchmark, counter, value, kept, known, scope, details or {}, version, failed, intervals
        )
    ]
