"""What a book answers with: frozen rows, and lists of them that turn into data frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, overload

from benchbook.definitions import Member, Origin
from benchbook.errors import Error
from benchbook.records import Better, Counter, Problem, Profiler, Scope

if TYPE_CHECKING:
    import pandas
    from _typeshed import DataclassInstance

Row = TypeVar("Row", bound="DataclassInstance")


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
        """The run's place in any series."""
        return self.commit_date or self.date, self.date, self.identity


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
    """What a counter's definition says for one device."""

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
    """Whether its values come from its formula."""
    variants: tuple[Variant, ...]
    main: bool
    origin: Origin | None
    """Whose formula, or else description, this is."""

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
    """Not frozen like the others, which would make each of millions five times as slow to make."""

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
    """What the definition multiplied the file's figures by."""


class Listing(list[Row]):
    """A list of rows that knows its columns even when it is empty."""

    def __init__(self, row_type: type[Row], rows: Iterable[Row] = ()) -> None:
        super().__init__(rows)
        self._fields = [field.name for field in fields(row_type)]

    @property
    def columns(self) -> list[str]:
        return [name.removesuffix("_") for name in self._fields]

    def cells(self) -> Iterable[list[Any]]:
        return ([getattr(row, name) for name in self._fields] for row in self)

    def to_pandas(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ImportError:
            raise Error("to_pandas() needs pandas; run `pip install pandas`") from None
        return pandas.DataFrame(list(self.cells()), columns=self.columns)


class History(Sequence[MeasurementRow]):
    """The measurements of one counter of one benchmark, in the order of the series.

    Most questions want only the values, so the rows are made when they are first asked for.
    """

    def __init__(
        self, runs: Sequence[RunRow], values: list[float], row: Callable[[RunRow], MeasurementRow]
    ) -> None:
        self._runs, self._values, self._row = runs, values, row
        first = row(runs[0])
        self.suite, self.benchmark, self.scope = first.suite, first.benchmark, first.scope
        self.counter, self.unit = first.counter, first.unit

    @property
    def values(self) -> list[float]:
        return list(self._values)

    @property
    def dates(self) -> list[datetime]:
        return [run.date for run in self._runs]

    @property
    def commits(self) -> list[str | None]:
        return [run.commit for run in self._runs]

    @property
    def columns(self) -> list[str]:
        return Listing(MeasurementRow).columns

    def cells(self) -> Iterable[list[Any]]:
        return self._rows.cells()

    def to_pandas(self) -> "pandas.DataFrame":
        return self._rows.to_pandas()

    @cached_property
    def _rows(self) -> Listing[MeasurementRow]:
        return Listing(MeasurementRow, map(self._row, self._runs))

    @overload
    def __getitem__(self, index: int) -> MeasurementRow: ...
    @overload
    def __getitem__(self, index: slice) -> list[MeasurementRow]: ...
    def __getitem__(self, index: int | slice) -> MeasurementRow | list[MeasurementRow]:
        return self._rows[index]

    def __iter__(self) -> Iterator[MeasurementRow]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._runs)

    def __eq__(self, other: object) -> bool:
        return self._rows == (other._rows if isinstance(other, History) else other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return repr(self._rows)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_rows": self._rows, "_row": None}


@dataclass(frozen=True, slots=True)
class IngestReport:
    runs: Listing[RunRow]
    """The runs that were added, or joined by a new file."""
    measurements: int
    definitions: int
    """How many were added, changed or dropped."""
    notes: int
    """How many were added or dropped."""
    problems: list[Problem]
    skipped: Mapping[str, tuple[int, ...]]
    """For each file that held nothing new, the ids of the runs that it is already stored as."""
    unrelated: list[str]
    """The files in folders that are in no known format."""
    removed: Mapping[str, int]
    """For each file with runs that were removed from the book, how many were left out."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


@dataclass(frozen=True, slots=True)
class Renamed:
    names: Mapping[str, str]
    """The new name of each benchmark, counter or machine, by its old one."""
    merged: int
    """How many of them joined one that already had the new name."""
    runs: int
    """How many runs changed."""
    left: int
    """How many results keep the old name, because their run has the new one too."""
    notes: int
    """How many notes followed."""
