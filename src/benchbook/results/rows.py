"""The rows of a book's listings."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NoReturn

from benchbook.definitions import Member, Origin
from benchbook.records import UNCOMMITTED, Better, Counter, Profiler, Scope


class FrozenDict(dict[str, str]):
    """A read-only, hashable dict. A book caches rows and hands the same ones out again."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a book's results are read-only; change a copy, such as dict(row.meta)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


@dataclass(frozen=True, slots=True)
class RunRow:
    id: int
    name: str | None
    machine: str
    date: datetime
    commit: str | None
    commit_date: datetime | None
    branch: str | None
    meta: Mapping[str, str]
    failed: Mapping[str, str]
    """The reason for each failed benchmark, by its name."""
    skipped: Mapping[str, str]
    identity: str

    @property
    def order(self) -> tuple[datetime, datetime, str]:
        """The key that sorts runs within any series."""
        return self.commit_date or self.date, self.date, self.identity

    @property
    def is_edited(self) -> bool:
        """True if its code had uncommitted changes."""
        return UNCOMMITTED.items() <= self.meta.items()


@dataclass(frozen=True, slots=True)
class BenchmarkRow:
    suite: str
    name: str
    family: str
    parameters: Mapping[str, str]
    counters: tuple[str, ...]
    machines: tuple[str, ...]
    description: str


@dataclass(frozen=True, slots=True)
class ProfilerRow:
    name: str
    library: str
    description: str
    bases: tuple[str, ...]
    members: tuple[Member, ...]
    header: str | None
    listing: str | None


@dataclass(frozen=True, slots=True)
class Variant:
    """The parts of a counter's definition that are specific to one device."""

    device: str
    code: int | None
    encoding: str | None
    formula: str | None


@dataclass(frozen=True, slots=True)
class CounterRow:
    name: str
    profiler: str
    library: str
    dimension: str
    unit: str
    description: str
    better: Better
    class_: str
    interpolation: str
    multiplier: float
    scale: float
    """What stored values are multiplied by: the multiplier, and the defined unit's factor."""
    category: str | None
    device: str | None
    counter_set: str | None
    aliases: tuple[str, ...]
    code: int | None
    encoding: str | None
    formula: str | None
    computed: bool
    """True if the counter's values are computed from its formula."""
    variants: tuple[Variant, ...]
    main: bool
    origin: Origin | None
    """Where the formula, or else the description, was defined."""
    relative_tolerance: float | None = None
    absolute_tolerance: float | None = None
    evidence: bool = False
    assumed: tuple[str, ...] = ()
    """Which of `class` and `interpolation` no definition states, so that they are defaults."""
    exact: bool = False

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.library, self.profiler, self.name, self.dimension

    @property
    def identity(self) -> Counter:
        return Counter(Profiler(self.library, self.profiler), self.name, self.dimension)

    @property
    def documented(self) -> bool:
        return bool(self.description)


@dataclass(slots=True)
class MeasurementRow:
    """One measurement. Not frozen, since that makes creating millions five times as slow."""

    run: int
    machine: str
    date: datetime
    commit: str | None
    commit_date: datetime | None
    branch: str | None
    suite: str
    benchmark: str
    scope: Scope
    library: str
    profiler: str
    counter: str
    unit: str
    value: float
    mean: float | None
    samples: tuple[float, ...]
    stated: Mapping[str, float]
    details: Mapping[str, str]
    version: str | None
    failed: bool
    derived: bool
    family: str
    parameters: Mapping[str, str]
    dimension: str
    scale: float
    """The factor that the counter's definition applied to the file's values."""


@dataclass(frozen=True, slots=True)
class NoteRow:
    id: str
    commit: str | None
    run: str | None
    benchmark: str | None
    counter: str | None
    machine: str | None
    text: str
    accept: bool
    runs: tuple[int, ...]
    """The ids of the runs that the note is attached to."""


@dataclass(frozen=True, slots=True)
class IndexRow:
    """A machine's index at one commit, or at a run that has none."""

    machine: str
    run: int
    date: datetime
    """The commit's date, if it is known."""
    commit: str | None
    value: float
    """It is 1 in the machine's first row, and more is worse."""
    benchmarks: int
    """How many benchmarks it covers."""


@dataclass(frozen=True, slots=True)
class NoiseRow:
    """What a series usually reads now, and how much it varies."""

    suite: str
    benchmark: str
    family: str
    parameters: Mapping[str, str]
    scope: Scope
    counter: str
    unit: str
    machine: str
    noise: float | None
    """The deviation from run to run, as a fraction. None if the history is too short."""
    level: float
    low: float
    """With `high`, the range of all but the lowest and highest tenth, since the last step."""
    high: float
    readings: int
