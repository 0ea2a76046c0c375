"""What analysis answers with: comparisons, changes, the gate's verdict, and their evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from statistics import geometric_mean
from typing import Literal

from benchbook.listings import Listing, RunRow
from benchbook.records import WITHIN, Better, Scope
from benchbook.units import format_change, format_value

Direction = Literal["worse", "better", "different"]
"""`different` is for a counter with no better direction."""
Outcome = Literal[Direction, "added", "removed", "too few samples", "same"]
Status = Literal["open", "accepted", "lasting", "reverted"]
Gone = Literal["failed", "skipped", "vanished"]
Finding = Literal[
    "regression",
    "over budget",
    "suspect",
    "open",
    "accepted",
    "better",
    "same",
    "too little history",
    "no direction",
]
ANOTHER_VERSION = "another version"


@dataclass(frozen=True, slots=True)
class Evidence:
    """One thing that moved, or held still, along with a result. It is not proof of a cause."""

    kind: Literal["scope", "appeared", "vanished", "moved", "still", "metadata"]
    name: str
    before: float | str | None
    after: float | str | None
    share: float | None = None
    """How much of the difference a scope accounts for, where 1 is all."""
    counter: tuple[str, str, str, str] | None = None
    """Another counter's library, profiler, name and dimension."""

    @property
    def remark(self) -> str:
        """What follows the name in a sentence."""
        share = f"{self.share:.0%} of it" if self.share else ""
        match self.kind, self.before, self.after:
            case "scope", _, _:
                return f"accounts for {share}"
            case "appeared" | "vanished", _, _:
                return f"{self.kind} ({share})" if share else self.kind
            case "moved", float(before), float(after):
                return format_change(before, after)
            case "still", _, _:
                return "held still"
        return f"{self.before or '(none)'} to {self.after or '(none)'}"

    def __str__(self) -> str:
        return f"{self.name} {self.remark}"


@dataclass(frozen=True, slots=True)
class Move:
    """Two values of one series. Either is None where there is none."""

    suite: str
    benchmark: str
    family: str
    scope: Scope
    library: str
    profiler: str
    counter: str
    dimension: str
    unit: str
    better: Better
    machine: str
    before: float | None
    after: float | None
    ratio: float | None
    """After over before, if both are positive or both negative."""
    why: tuple[Evidence, ...]

    @property
    def name(self) -> str:
        return WITHIN.join([self.benchmark, *self.scope])

    @property
    def counter_key(self) -> tuple[str, str, str, str]:
        return self.library, self.profiler, self.counter, self.dimension

    @property
    def size(self) -> str:
        if self.before is None or self.after is None:
            return ""
        return format_change(self.before, self.after)

    @property
    def magnitude(self) -> float:
        """For ranking: a halving is as large as a doubling."""
        if self.ratio:
            return max(self.ratio, 1 / self.ratio)
        return 1 if None in (self.before, self.after) or self.before == self.after else float("inf")

    @property
    def explanation(self) -> str:
        parts: list[str] = []
        for is_still, group in groupby(self.why, lambda each: each.kind == "still"):
            names = [each.name if is_still else str(each) for each in group]
            parts += [f"{' and '.join(names)} held still"] if is_still else names
        return "; ".join(parts)

    def readable(self, value: float | None) -> str:
        return "" if value is None else format_value(value, self.unit)


@dataclass(frozen=True, slots=True)
class Difference(Move):
    verdict: Outcome
    low: float | None = None
    """With `high`, the ratio's 95% interval."""
    high: float | None = None
    p: float | None = None
    """Corrected for the number of comparisons."""
    method: str = ""


class Comparison(Listing[Difference]):
    def __init__(self, rows: Iterable[Difference], a: Sequence[RunRow], b: Sequence[RunRow]):
        super().__init__(Difference, rows)
        self.a, self.b = a, b
        """The runs that each side's values come from."""

    @property
    def geometric_means(self) -> dict[str, float]:
        """Of each counter's ratios. Scopes count only where the whole was not measured."""
        ratios: dict[str, list[float]] = {}
        for row in self._summarised():
            ratios.setdefault(row.counter, []).append(row.ratio or 1)
        return {counter: geometric_mean(each) for counter, each in sorted(ratios.items())}

    @property
    def geometric_mean(self) -> float | None:
        """Over all counters with a direction, each turned so that above 1 is worse."""
        costs = [
            (row.ratio or 1) ** (1 if row.better == "lower" else -1)
            for row in self._summarised()
            if row.better != "unknown"
        ]
        return geometric_mean(costs) if costs else None

    def _summarised(self) -> list[Difference]:
        # Between negative values a ratio runs backwards, and another version is other work.
        rows = (r for r in self if r.ratio and (r.before or 0) > 0 and r.method != ANOTHER_VERSION)
        keyed = [((r.suite, r.benchmark, r.counter, r.machine), r) for r in rows]
        wholes = {key for key, row in keyed if not row.scope}
        return [row for key, row in keyed if not row.scope or key not in wholes]


@dataclass(frozen=True, slots=True)
class Step(Move):
    """A lasting move of one series, somewhere after `previous_run` and up to `run`."""

    change: str
    """The id of the change that it is part of."""
    date: datetime
    run: int
    commit: str | None
    previous_run: int
    previous_commit: str | None
    verdict: Direction
    status: Status
    """Only a step for the worse can be open."""
    reverted_by: str | None
    """The id of the change that undid it."""
    leads: bool = True
    """It is of its benchmark's foremost counter that moved this way. The others echo it."""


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
    """The ids of the runs that it is attached to."""


@dataclass(frozen=True, slots=True)
class Change:
    """The steps at one commit, or in one run that has none. The gravest leading one is first."""

    id: str
    date: datetime
    commit: str | None
    message: str
    status: Status
    steps: tuple[Step, ...]
    notes: tuple[NoteRow, ...]


@dataclass(frozen=True, slots=True)
class Judgement(Move):
    """The gate's word on one reading: `after`, held against the level `before`."""

    run: int
    verdict: Finding
    since: str | None = None
    """Where a regression began, as a change's id."""
    budget: float | None = None
    is_open: bool = False
    """An earlier regression of this series is neither reverted nor accepted."""
    is_back: bool = False
    """This reading undoes it, but the series is noisy, so it takes a second to close it."""


@dataclass(frozen=True, slots=True)
class Absence:
    """A benchmark that gave no result."""

    suite: str
    benchmark: str
    machine: str
    verdict: Gone
    message: str = ""


@dataclass(frozen=True, slots=True)
class Verdict:
    runs: Sequence[RunRow]
    results: Listing[Judgement]
    """The gravest first."""
    absences: Listing[Absence]
    strict: bool
    warnings: Sequence[str]

    @property
    def failed(self) -> bool:
        return bool(self.regressions or (self.strict and self.open))

    @property
    def judged(self) -> int:
        return len(self.results) - len(self.having("too little history", "no direction"))

    @property
    def regressions(self) -> Listing[Judgement]:
        return self.having("regression", "over budget")

    @property
    def suspects(self) -> Listing[Judgement]:
        return self.having("suspect")

    @property
    def open(self) -> Listing[Judgement]:
        return Listing(Judgement, (row for row in self.results if row.is_open))

    @property
    def counts(self) -> Mapping[str, int]:
        """How many series and benchmarks got each verdict."""
        found: dict[str, int] = {}
        for verdict in [*(r.verdict for r in self.results), *(r.verdict for r in self.absences)]:
            found[verdict] = found.get(verdict, 0) + 1
        return found

    def having(self, *verdicts: Finding) -> Listing[Judgement]:
        return Listing(Judgement, (row for row in self.results if row.verdict in verdicts))
