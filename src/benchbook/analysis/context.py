"""The input to all analysis: a table of measurements, with the config's rules and the notes."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import timedelta
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import asdict

from benchbook.analysis.trailers import trailer_notes
from benchbook.config import Config, Rule, Subject, effective_rule
from benchbook.names import same_commit, short_hash
from benchbook.query.loading import load_table
from benchbook.query.series import Series
from benchbook.query.table import RowIndices, Table
from benchbook.query.view import View
from benchbook.records import Benchmark, Better, Note
from benchbook.results import Evidence, NoteRow, Outcome, RunRow
from benchbook.stats.gate import DEFAULT_THRESHOLD, Tolerance
from benchbook.stats.segments import Ints, Mask
from benchbook.store.analysis_cache import AnalysisCache
from benchbook.store.notes import notes as stored_notes

MIN_CHANGE = 0.01
"""The smallest change that is reported, unless a rule sets a threshold or the counter is exact."""
_LEAST_CACHED, _RUN_COST = 20_000, 100
"""Work on fewer rows is too quick to be worth storing. A run costs as much as so many rows."""


class AttachedNote(NamedTuple):
    """A note, with the positions of the runs that it is attached to."""

    note: Note
    run_positions: frozenset[int]

    def is_about(self, series: Series) -> bool:
        """True if the note's benchmark, counter and machine filters match the series."""
        return subject(series).matches(self.note.benchmark, self.note.counter, self.note.machine)


class Context:
    """A table, with the effective rule of each series and the notes attached to its runs."""

    def __init__(
        self,
        table: Table,
        config: Config,
        notes: Sequence[Note],
        cache: AnalysisCache | None = None,
    ) -> None:
        self.table = table
        self.cache = cache or AnalysisCache()
        self.config = config
        self.trailers = [AttachedNote(*each) for each in trailer_notes(table.branches) if each[1]]
        self.notes = attach_notes(notes, table.runs) + self.trailers
        self.rules: list[Rule] = [
            effective_rule(config.rules, subject(s)) for s in table.all_series
        ]
        self._accepting = [each for each in self.notes if each.note.accept]
        self.has_acceptances = bool(self._accepting)
        self.has_scopes = any(each.scope for each in table.all_series)
        self._by_branch = {table.branch: self}
        self._totals: dict[tuple[Any, ...], float] = {}

    @classmethod
    def of(cls, view: View, config: Config, series: Iterable[Series]) -> Self:
        """Load a context with these series and every run."""
        table = load_table(view, view.branches.ordered, sorted(series, key=lambda each: each.order))
        return cls(table, config, stored_notes(view.connection))

    @classmethod
    def of_machines(
        cls, view: View, config: Config, machines: Container[str], runs: Sequence[RunRow] = ()
    ) -> Self:
        """Load every series of these machines, since the gate judges each beside the others.

        `runs` stand in for the view's own. The context uses the cache, and so needs the view open.
        """
        series = [each for each in view.all_series if each.machine in machines]
        series.sort(key=lambda each: each.order)
        is_large = len(view.runs) * (len(series) + _RUN_COST) >= _LEAST_CACHED
        cache = view.cache if is_large else None
        table = load_table(view, runs or view.branches.ordered, series, stored=cache)
        return cls(table, config, stored_notes(view.connection), cache)

    @classmethod
    def with_siblings(cls, view: View, config: Config, chosen: Sequence[Series]) -> Self:
        """Load these series and, for evidence, all others of the same benchmark and machine."""
        wanted = {(each.benchmark, each.machine) for each in chosen}
        benchmarks = {benchmark for benchmark, _ in wanted}
        series = view.series({id: b for id, b in view.benchmarks.items() if b in benchmarks})
        return cls.of(view, config, (s for s in series if (s.benchmark, s.machine) in wanted))

    def for_branch(self, branch: str) -> "Context":
        """Return the same context, with another branch as the history."""
        if branch not in self._by_branch:
            self._by_branch[branch] = other = copy(self)
            other.table = self.table.for_branch(branch)
        return self._by_branch[branch]

    @property
    def cached_branch(self) -> str:
        """The name that this branch's analysis is stored under. Other bases share one name."""
        return self.table.branch if self.table.branch in self.table.branches.long_lived else ""

    @cached_property
    def index(self) -> dict[Any, int]:
        """Each series' index in the table, by the series' key."""
        return {series.key: index for index, series in enumerate(self.table.all_series)}

    def better(self, series: int) -> Better:
        """Return a series' better direction, from its rule or else its counter."""
        return self.rules[series].better or self.table.all_series[series].counter.better

    @cached_property
    def _judged_whole(self) -> set[tuple[Benchmark, str]]:
        """The (benchmark, machine) pairs that have an unscoped series with a better direction."""
        series = enumerate(self.table.all_series)
        return {
            (s.benchmark, s.machine)
            for i, s in series
            if not (s.scope or s.counter.evidence) and self.better(i) != "unknown"
        }

    def is_gated(self, index: int, is_named: bool = False) -> bool:
        """True if the gate judges this series.

        A scope is judged only if a filter or rule names it, or its benchmark cannot be judged.
        A counter that is defined as evidence is judged only if a rule gives it a limit.
        """
        series, rule = self.table.all_series[index], self.rules[index]
        if series.counter.evidence and rule.threshold is None and not rule.budget:
            return False
        is_evidence_only = series.scope and (series.benchmark, series.machine) in self._judged_whole
        return not rule.ignore and (not is_evidence_only or is_named or rule.scope is not None)

    def is_searched(self, index: int) -> bool:
        """True if the series' steps are listed.

        Nearly exact counts of scopes step at almost every commit, as code moves between functions.
        """
        if self.table.all_series[index].counter.evidence or self.floor(index) is not None:
            return self.is_gated(index)
        return not self.rules[index].ignore

    def threshold(self, index: int) -> float | None:
        """Return the least move that counts, as a fraction: a rule's, else the counter's own."""
        given = self.rules[index].threshold
        return self.table.all_series[index].counter.relative_tolerance if given is None else given

    def floor(self, index: int) -> float | None:
        """Return the largest amount that is no move of a nearly exact count. None for others."""
        counter = self.table.all_series[index].counter
        if counter.relative_tolerance is None and counter.absolute_tolerance is None:
            return None
        return (counter.absolute_tolerance or 0) if self.rules[index].threshold is None else 0

    def over_budget(self, rows: RowIndices) -> Mask:
        """Return a mask of those rows of one series that break its budget."""
        index, values = int(self.table.series[rows[0]]), self.table.value[rows]
        if not (budget := self.rules[index].budget):
            return np.zeros(len(rows), bool)
        return values < budget.value if self.better(index) == "higher" else values > budget.value

    @cached_property
    def gated(self) -> list[int]:
        """The series that the gate judges."""
        return list(filter(self.is_gated, range(len(self.rules))))

    @cached_property
    def workloads(self) -> Ints:
        """A number for each series, which the same series of other machines shares."""
        numbers: dict[Any, int] = {}
        keys = (each.key[:3] for each in self.table.all_series)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)

    def tolerance(self, index: int) -> Tolerance:
        """Return how the gate judges a series."""
        return self._tolerances[index]

    @cached_property
    def _tolerances(self) -> list[Tolerance]:
        found, tolerance = [], cache(Tolerance)
        leaders: dict[tuple[Benchmark, str], int] = {}
        for index, series in enumerate(self.table.all_series):
            given, unit = self.threshold(index), series.counter.unit
            threshold = DEFAULT_THRESHOLD if given is None else given
            is_clocked = unit == "s" or unit.endswith("/s")
            is_whole = not (series.scope or series.counter.evidence)
            is_timed = is_clocked and is_whole and self.better(index) != "unknown"
            # A benchmark has one vote, by its first timed counter.
            votes = (
                is_timed and leaders.setdefault((series.benchmark, series.machine), index) == index
            )
            found.append(
                tolerance(
                    sign=-1 if self.better(index) == "higher" else 1,
                    threshold=threshold,
                    # A time that repeats itself was rounded, and is not exact.
                    exact_threshold=threshold if is_clocked else given or 0,
                    timed=is_timed,
                    # Other times, such as the system's, can really be zero.
                    is_time=votes and unit == "s",
                    votes=votes,
                    floor=self.floor(index),
                )
            )
        return found

    def timed_benchmarks(self, position: int) -> int:
        """Return how many of a run's benchmarks take part in finding its common move."""
        series = self.table.series[self.table.rows_of_run(position)].tolist()
        return sum(self.tolerance(each).votes for each in series)

    def share(self, row: int, difference: float) -> float | None:
        """Return a scope's move as a fraction of its whole benchmark in the same run.

        It is None for a whole benchmark, a scope that a rule names, and what does not add up.
        """
        table, index = self.table, int(self.table.series[row])
        series = table.all_series[index]
        adds_up = not (series.recipe or series.counter.unit.endswith(("/s", "%")))
        if not (series.scope and adds_up) or self.rules[index].scope is not None:
            return None
        key = (series.benchmark, series.machine, series.counter.key, int(table.run[row]))
        if key not in self._totals:
            values = {
                other.scope: float(table.value[rows[0]])
                for each in table.siblings[key[:2]]
                if (other := table.all_series[each]).counter.key == key[2]
                and len(rows := table.rows_in_runs(each, [key[3]]))
            }
            self._totals[key] = sum(
                value
                for scope, value in values.items()
                if not any(scope[:depth] in values for depth in range(len(scope)))
            )
        return difference / self._totals[key] if self._totals[key] else None

    def joint_shares(self, differences: Mapping[int, float]) -> dict[int, float]:
        """Return, by a scope's row, the share of all such moves in its benchmark and run."""
        table, totals, keys = self.table, defaultdict[Any, float](float), {}
        for row, difference in differences.items():
            if (share := self.share(row, difference)) is not None:
                series = table.all_series[table.series[row]]
                keys[row] = key = series.benchmark, series.counter.key, table.run[row], share > 0
                totals[key] += abs(share)
        return {row: totals[key] for row, key in keys.items()}

    def is_retired(self, last: RunRow, now: RunRow | None = None) -> bool:
        """True if `last` is more than `retire_after` days older than `now`, or the newest run."""
        age = (now or self.table.newest_run).order[0] - last.order[0]
        return age > timedelta(self.config.site.retire_after)

    def is_accepted(self, previous: int, span: RowIndices) -> bool:
        """True if a note accepts a change after the row `previous`, up to the end of `span`."""
        if not self._accepting:
            return False
        table = self.table
        index = int(table.series[previous])
        run_positions = table.run[span].tolist()
        for each in self._accepting:
            if not each.is_about(table.all_series[index]):
                continue
            if each.run_positions.intersection(run_positions):
                return True
            # The commit may be one that only another machine has measured.
            between = any(
                table.run[previous] < p < run_positions[0] and table.in_history[p]
                for p in each.run_positions
            )
            if (
                each.note.commit
                and between
                and not len(table.rows_in_runs(index, sorted(each.run_positions)))
            ):
                return True
        return False

    def accepts(self, row: int) -> bool:
        """True if an accepting note is attached to this row's own run."""
        if not self._accepting:
            return False
        series, position = self.table.all_series[self.table.series[row]], self.table.run[row]
        return any(
            position in each.run_positions and each.is_about(series) for each in self._accepting
        )

    def move_fields(
        self, index: int, before: float | None, after: float | None, why: tuple[Evidence, ...] = ()
    ) -> dict[str, Any]:
        """Return the keyword arguments for a `Move` of this series."""
        series = self.table.all_series[index]
        benchmark, counter = series.benchmark, series.counter
        ratio = after / before if before and after else 0
        return {
            "suite": benchmark.suite,
            "benchmark": benchmark.name,
            "family": benchmark.family,
            "scope": series.scope,
            "library": counter.library,
            "profiler": counter.profiler,
            "counter": counter.name,
            "dimension": counter.dimension,
            "unit": counter.unit,
            "better": self.better(index),
            "machine": series.machine,
            "before": before,
            "after": after,
            "ratio": ratio if 1e-300 < ratio < 1e300 else None,
            "why": why,
        }


def subject(series: Series) -> Subject:
    """Return the names of a series that rules and notes match against."""
    counter = series.counter
    names = (counter.name, *counter.aliases)
    return Subject(series.benchmark, series.scope, names, counter.unit, series.machine)


def direction(better: Better, before: float, after: float) -> Outcome:
    """Return whether a change is better, worse or, with no better direction, just different."""
    if better == "unknown":
        return Outcome.DIFFERENT
    return Outcome.BETTER if (after < before) == (better == "lower") else Outcome.WORSE


def change_id(run: RunRow) -> str:
    """Return the id of a change that begins at this run. The id also works as the run's name."""
    return short_hash(run.commit or run.identity)


def attach_notes(notes: Sequence[Note], runs: Sequence[RunRow]) -> list[AttachedNote]:
    return [AttachedNote(note, frozenset(_noted_runs(note, runs))) for note in notes]


def _noted_runs(note: Note, runs: Sequence[RunRow]) -> Iterator[int]:
    """Yield the positions of the runs that a note is attached to."""
    for position, run in enumerate(runs):
        if run.identity.startswith(note.run) if note.run else same_commit(run.commit, note.commit):
            yield position


def note_row(attached: AttachedNote, runs: Sequence[RunRow]) -> NoteRow:
    ids = tuple(runs[position].id for position in sorted(attached.run_positions))
    return NoteRow(attached.note.id, **asdict(attached.note), runs=ids)
