"""How series moved: differences, steps and judgements, and the findings and changes they make."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from typing import Any, Literal

from benchbook.names import short_hash
from benchbook.records import WITHIN, Better, Scope
from benchbook.results.rows import NoteRow
from benchbook.units import counted, first_few, format_change, format_value

Status = Literal["open", "accepted", "lasting", "reverted"]

RETIRED = "it is retired"
"""The `excuse` of a step whose series is no longer measured."""
ANOTHER_VERSION = "another version"
"""The `method` of a difference between two versions of a benchmark."""


class Outcome(StrEnum):
    """Every verdict of `check`, `compare` and `changes`, the most severe first.

    The `verdict` field of a result holds the plain string.
    """

    REGRESSION = "regression"
    OVER_BUDGET = "over budget"
    SUSPECT = "suspect"
    OPEN = "open"
    ACCEPTED = "accepted"
    WORSE = "worse"
    BETTER = "better"
    DIFFERENT = "different"
    """Changed, for a counter with no better direction."""
    ADDED = "added"
    REMOVED = "removed"
    TOO_FEW_SAMPLES = "too few samples"
    SAME = "same"
    TOO_LITTLE_HISTORY = "too little history"
    NO_DIRECTION = "no direction"
    FAILED = "failed"
    SKIPPED = "skipped"
    VANISHED = "vanished"


SEVERITY: dict[str, int] = {outcome: rank for rank, outcome in enumerate(Outcome)}
"""Each verdict's rank. The lowest is the most severe."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """One thing that moved, or held still, along with a result. It is not proof of a cause."""

    kind: Literal["scope", "appeared", "vanished", "moved", "still", "metadata"]
    name: str
    before: float | str | None
    after: float | str | None
    share: float | None = None
    """How much of the difference a scope accounts for, where 1 is all. Below 0, it moved back."""
    counter: tuple[str, str, str, str] | None = None
    """For evidence from another counter: its library, profiler, name and dimension."""
    unit: str | None = None
    """A scope's unit, if the shares pass 100% and so the text gives amounts instead."""

    @property
    def remark(self) -> str:
        """The text that follows the name in a sentence, such as "held still"."""
        match self.kind, self.before, self.after:
            case "scope", _, _ if self.unit is None:
                return f"accounts for {self._part}"
            case "scope", _, _:
                return f"moved back ({self._part})" if (self.share or 0) < 0 else self._part
            case "appeared" | "vanished", _, _:
                return f"{self.kind} ({self._part})" if self._part else self.kind
            case "moved", float(before), float(after):
                return format_change(before, after)
            case "still", _, _:
                return "held still"
        return f"{self.before or '(none)'} to {self.after or '(none)'}"

    @property
    def _part(self) -> str:
        """A scope's amount or share as text, or "" if it has neither."""
        if self.unit is not None:
            amount = float(self.after or 0) - float(self.before or 0)
            return f"{'+' if amount > 0 else ''}{format_value(amount, self.unit)}"
        if not self.share:
            return ""
        return "all of it" if self.share > 1.005 else f"{self.share:.0%} of it"

    def __str__(self) -> str:
        return f"{self.name} {self.remark}"


@dataclass(frozen=True, slots=True)
class Move:
    """Two values of one series. A missing value is None."""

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
    def series_key(self) -> tuple[Any, ...]:
        """What the moves of one series have in common."""
        return self.suite, self.benchmark, self.scope, self.counter_key, self.machine

    @property
    def size(self) -> str:
        """The change as text, or "" if a value is missing."""
        if self.before is None or self.after is None:
            return ""
        return format_change(self.before, self.after)

    @property
    def magnitude(self) -> float:
        """The size of the change, for ranking. A halving is as large as a doubling."""
        if self.ratio:
            return max(self.ratio, 1 / self.ratio)
        return 1 if None in (self.before, self.after) or self.before == self.after else float("inf")

    @property
    def explanation(self) -> str:
        """The evidence in `why`, as one line of text."""
        parts: list[str] = []
        for is_still, group in groupby(self.why, lambda each: each.kind == "still"):
            names = [each.name if is_still else str(each) for each in group]
            parts += [f"{' and '.join(names)} held still"] if is_still else names
        return "; ".join(parts)

    def readable(self, value: float | None) -> str:
        """Format a value in this series' unit. None becomes ""."""
        return "" if value is None else format_value(value, self.unit)


@dataclass(frozen=True, slots=True)
class Difference(Move):
    """One series' result in a comparison."""

    verdict: str
    low: float | None = None
    """With `high`, the ratio's 95% interval."""
    high: float | None = None
    p: float | None = None
    """The p-value, corrected for the number of comparisons."""
    method: str = ""


@dataclass(frozen=True, slots=True)
class Step(Move):
    """A lasting move of one series, somewhere after `previous_run` and up to `run`."""

    change: str
    """The id of the change that the step is part of."""
    date: datetime
    run: int
    commit: str | None
    previous_run: int
    previous_commit: str | None
    verdict: str
    status: Status
    """Only a step for the worse can be open."""
    reverted_by: str | None
    """The id of the change that undid the step."""
    leads: bool = True
    """True for the benchmark's highest-ranked counter that moved in this direction."""
    commits: int | None = None
    """How many commits its range has, if the book has their graph."""
    unmeasured: int | None = None
    """How many of those have no measurement of this series."""
    runs: int = 1
    """How many runs it took to reach the new level. More than one make it a creep."""
    give_or_take: int = 0
    """How many runs earlier or later it might as well have begun, as far as the noise can tell."""
    share: float | None = None
    """For a scope, the step as a fraction of the whole benchmark."""
    beside: float | None = None
    """The ratio beside the run's other series, if they moved together and that differs."""
    is_common: bool = False
    """True if most of the run's benchmarks took this step together."""
    excuse: str = ""
    """Why it is not open, if it is a lasting step for the worse."""

    @property
    def magnitude(self) -> float:
        """The size of the step, for ranking. That of a scope is its share of the whole."""
        return super(Step, self).magnitude if self.share is None else 1 + abs(self.share)


@dataclass(frozen=True, slots=True)
class Judgement(Move):
    """The gate's verdict on one reading: the value `after`, compared with the level `before`.

    If the verdict is "open", those are the levels of the step that is open.
    """

    run: int
    verdict: str
    since: str | None = None
    """The id of the change where the regression began."""
    budget: float | None = None
    is_open: bool = False
    """True if this series has an open step."""
    is_back: bool = False
    """True if this reading recovered, but the series is noisy and needs a second to confirm it."""
    value: float | None = None
    """What this run measured."""
    beside: float | None = None
    """The ratio beside the run's other series, if they moved together and that differs."""
    is_common: bool = False
    """True if the verdict is due to a move of the whole run."""
    sensitivity: float | None = None
    """The smallest step that the gate could confirm in this series, as a fraction."""
    is_too_noisy: bool = False
    """True if the noise would hide a step of 50%."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One regression or gain, as a person would count it: a family's moves in one direction.

    If whole runs moved together, it is that common move instead.
    """

    lead: "Step | Judgement"
    """The main counter of the benchmark that moved most, or of a typical one for a common move."""
    echoes: "tuple[Step | Judgement, ...]"
    """The other counters, parameters and machines that moved with it."""
    status: str
    """The lead's status as a step, or its verdict as a judgement."""
    change: str | None
    """The id of the change that it belongs to, which `note` takes."""
    is_common: bool
    name: str
    """The lead's name or, for a common move, such as "all 59 benchmarks"."""

    @property
    def moves(self) -> "tuple[Step | Judgement, ...]":
        return self.lead, *self.echoes

    @property
    def ratio(self) -> float | None:
        return self.lead.ratio

    @property
    def size(self) -> str:
        return self.lead.size

    @property
    def remarks(self) -> list[str]:
        """What qualifies the size, apart from the evidence."""
        lead = self.lead
        is_creep = isinstance(lead, Step) and lead.runs > 1
        found = [f"a creep over {lead.runs:,} runs"] if isinstance(lead, Step) and is_creep else []
        if self.is_common:
            return [*found, f"the {'commits' if is_creep else 'commit'} or the runner"]
        if isinstance(lead, Step) and lead.give_or_take:
            found.append(f"give or take {counted(lead.give_or_take, 'run')}")
        if lead.beside:
            size = "" if lead.beside == lead.ratio else f"{format_change(1, lead.beside)} "
            found.append(f"{size}beside the others")
        return found

    @property
    def also(self) -> str:
        """The echoes in a few words, such as "cpu time, gemm/64 +9%, on pi5"."""
        return describe_echoes(self.lead, () if self.is_common else self.echoes)

    @property
    def explanation(self) -> str:
        """The remarks and, unless the move is common, the lead's evidence, as one line."""
        why = "" if self.is_common else self.lead.explanation
        return "; ".join(filter(None, [*self.remarks, why]))

    @property
    def title(self) -> str:
        """Text such as "all 59 benchmarks +21%: the commit or the runner"."""
        return ": ".join(filter(None, [f"{self.name} {self.size}", "; ".join(self.remarks)]))


@dataclass(frozen=True, slots=True)
class Change:
    """The findings over one range of commits, and their steps. The most severe are first."""

    id: str
    date: datetime
    commit: str | None
    message: str
    status: Status
    steps: tuple[Step, ...]
    notes: tuple[NoteRow, ...]
    previous_commit: str | None = None
    """The range is after this commit and up to `commit`. It covers that of every finding.

    A creep that ends beside sudden steps has its own, unless it is more urgent than they are.
    """
    commits: int | None = None
    unmeasured: int | None = None
    runs: int = 1
    """How many runs are in the range. More than one make it a creep."""
    give_or_take: int = 0
    """How many runs earlier or later it might be, by its most certain step."""
    findings: tuple[Finding, ...] = ()

    @property
    def title(self) -> str:
        """The commit and its subject if the range is one commit, and otherwise the range."""
        if self.give_or_take:
            return f"near {self.id} ({describe_range(self)})"
        if not (extent := describe_range(self)):
            return f"{self.id} {self.message}".strip()
        return f"{short_hash(self.previous_commit)}..{self.id} ({extent})"


def describe_echoes(lead: Move, echoes: Iterable[Move]) -> str:
    """Return the first few of the benchmarks, machines and counters that moved with a lead."""
    named: dict[str, str] = {}
    subject = ""
    for each in echoes:
        if each.name != lead.name:
            named.setdefault(each.name, f"{each.name} {each.size}")
            subject = f"{lead.name} "
        elif each.machine != lead.machine:
            named.setdefault(each.machine, f"{subject}{each.size} on {each.machine}")
        else:
            named.setdefault(each.counter, each.counter)
    return first_few(list(named.values()), 3)


def describe_range(extent: Change | Step) -> str:
    """Return text such as "3 commits, 2 not measured", or "" if it may be just one commit."""
    parts = [f"a creep over {extent.runs:,} runs"] if extent.runs > 1 else []
    if extent.give_or_take:
        parts.append(f"give or take {counted(extent.give_or_take, 'run')}")
    if (extent.commits or 1) > 1:
        parts += f"{extent.commits:,} commits", f"{extent.unmeasured:,} not measured"
    return ", ".join(parts)
