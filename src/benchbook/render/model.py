"""The model that pages are rendered from: the book's runs, series, families and verdicts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.absences import Outage, outages
from benchbook.analysis.all_verdicts import AllVerdicts
from benchbook.analysis.context import Context
from benchbook.analysis.findings import findings_of_run, group_into_changes
from benchbook.analysis.index import Index, indexes
from benchbook.analysis.judgements import judgement
from benchbook.analysis.noise import Usual, usual
from benchbook.analysis.readings import OUTCOMES, Reading
from benchbook.analysis.repeats import last_counted, repeats_around
from benchbook.analysis.standing import Standing, standing
from benchbook.analysis.steps import SeriesStep
from benchbook.config import Config
from benchbook.names import natural_key
from benchbook.query.series import Series
from benchbook.query.view import View
from benchbook.readers.screening import masked
from benchbook.records import Benchmark, median
from benchbook.render.timeline import Timeline
from benchbook.results import SEVERITY, Finding, Judgement, Move, Outcome, RunRow, Step

T = TypeVar("T")
K = TypeVar("K")

_COLOURS = 10
_SHOWN = (*OUTCOMES[: SEVERITY[Outcome.ACCEPTED] + 1], Outcome.BETTER, Outcome.FAILED)
SHOWN_VERDICTS = [*(each.value if each in _SHOWN else "" for each in OUTCOMES), ""]
"""The verdict to display for each code, or "" for verdicts that pages do not show."""


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A series that has at least one valid measurement."""

    position: int
    series: Series
    latest: int
    """The row of its newest measurement, on the main branch if it has any there."""
    value: float
    """The median of the runs of its newest commit, as `compare` takes it."""
    length: int
    retired: bool


class Family(NamedTuple):
    """The benchmarks that share a suite and a family name, and so share a page."""

    benchmarks: Sequence[Benchmark]
    lines: Sequence[Line]
    shown: Line | None
    """The line that represents the family: preferably a main counter's that is still measured."""
    outages: Sequence[Outage]
    """What failed or was skipped when it last ran, the failures first."""
    retired: bool

    @property
    def name(self) -> str:
        return self.benchmarks[0].family

    @property
    def suite(self) -> str:
        return self.benchmarks[0].suite

    @property
    def is_failing(self) -> bool:
        return any(not each.failure.skipped for each in self.outages)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Group items by key, in the order in which each key first appears."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def load_context(view: View, config: Config) -> Context:
    """Load every run and series, with email addresses in metadata masked."""
    runs = list(map(_mask_emails, view.branches.ordered))
    return Context.of_machines(view, config, {run.machine for run in runs}, runs)


class Site:
    """The whole book, arranged for pages.

    Everything is sorted by name or identity, so the order of ingesting does not affect the output.
    """

    def __init__(self, view: View, context: Context, verdicts: AllVerdicts) -> None:
        self.context, self.verdicts, self.steps = context, verdicts, verdicts.steps
        self.config, self.table, self.runs = context.config, context.table, context.table.runs
        self.branches = view.branches
        self.failures = view.failures
        by_branch = grouped(
            (each.step for each in self.steps), lambda step: self.branches.label(self.run(step.run))
        )
        self.changes = group_into_changes(context, by_branch.pop(None, []))
        self.branch_changes = {
            branch: group_into_changes(context, by_branch[branch])
            for branch in self.branches.long_lived
            if branch in by_branch
        }
        """The changes of each other long-lived branch, since it left the main branch."""
        self.open_changes = [each for each in self.changes if each.status == "open"]
        self.steps_of = grouped(self.steps, lambda each: each.series)
        self.previous = self.table.previous()
        by_age = grouped(self.runs, lambda run: run.machine)
        self.machines = {name: by_age[name] for name in sorted(by_age, key=natural_key)}
        # Oldest machine first, so that adding a machine changes no other's colour.
        self.colours = {name: position % _COLOURS for position, name in enumerate(by_age)}
        self.timeline = Timeline(self.table)
        self.lines = list(self._lines())
        self.line_at = {line.position: line for line in self.lines}
        self.outages = outages(context, self.failures)
        self.families = self._families(view.benchmarks.values())

    def _lines(self) -> Iterator[Line]:
        table, slots = self.table, self.timeline.slots
        keys = [(run.machine, slot) for run, slot in zip(self.runs, slots.tolist(), strict=True)]
        repeats, is_retired = Counter(keys), cache(lambda p: self.context.is_retired(self.runs[p]))
        for position, series in enumerate(table.all_series):
            if len(rows := table.display_rows(position)):
                run, value = table.run.item(latest := rows.item(-1)), table.value.item(latest)
                if repeats[keys[run]] > 1:
                    own = table.newest_version(position)
                    value = median(table.value[own[slots[table.run[own]] == slots[run]]].tolist())
                yield Line(position, series, latest, value, len(rows), is_retired(run))

    def _families(self, benchmarks: Iterable[Benchmark]) -> list[Family]:
        ordered = sorted(
            benchmarks, key=lambda b: tuple(map(natural_key, (b.suite, b.family, b.name)))
        )
        lines = grouped(self.lines, lambda line: _family(line.series.benchmark))
        by_kind = sorted(self.outages.values(), key=lambda each: each.failure.skipped)
        absent = grouped(by_kind, lambda each: _family(each.failure.benchmark))
        attempted = {
            _family(each.benchmark)
            for id, failures in self.failures.items()
            if not self.context.is_retired(self.run(id))
            for each in failures
        }
        return [
            Family(
                members,
                own := lines.get(key, ()),
                self._representative(own),
                absent.get(key, ()),
                key not in attempted and all(line.retired for line in own),
            )
            for key, members in grouped(ordered, _family).items()
        ]

    def _representative(self, lines: Sequence[Line]) -> Line | None:
        def rank(line: Line) -> tuple[object, ...]:
            position = self.table.run[line.latest]
            day = self.runs[position].order[0].toordinal()
            return line.retired, not self.table.in_history[position], line.series.rank[:3], -day

        return min(lines, key=rank, default=None)

    def worst(self, family: Family) -> Line | None:
        """Return the line that most needs attention, or else the one that represents the family."""

        def rank(line: Line) -> tuple[int, bool, float]:
            outage, word = self.outage(line), self.verdict(line.latest)
            steps = self.open_steps(line)
            is_main = self.table.in_history[self.table.run[line.latest]] and not line.retired
            troubles = (
                outage and not outage.failure.skipped,
                is_main and word == "over budget",
                steps,
                is_main and word == "suspect",
                line is family.shown,
                True,
            )
            size = max((each.magnitude for each in steps), default=1)
            return [*map(bool, troubles)].index(True), bool(line.series.scope), -size

        groups = grouped(family.lines, lambda line: (line.series.benchmark, line.series.machine))
        # Each benchmark is spoken for by its foremost counter in trouble.
        leads = (min(lines, key=lambda line: rank(line)[0]) for lines in groups.values())
        return min(leads, key=rank, default=None)

    def outage(self, line: Line) -> Outage | None:
        return self.outages.get((line.series.benchmark, line.series.machine))

    def open_steps(self, line: Line) -> list[Step]:
        return [e.step for e in self._main_steps.get(line.position, ()) if e.step.status == "open"]

    def standing(self, line: Line) -> Standing | None:
        return standing(self.context, line.position, self._main_steps)

    def usual(self, line: Line) -> Usual | None:
        return usual(self.context, line.position, self._main_steps.get(line.position, ()))

    @cached_property
    def _main_steps(self) -> dict[int, list[SeriesStep]]:
        steps = (each for each in self.steps if self.table.in_history[self.table.run[each.row]])
        return grouped(steps, lambda each: each.series)

    @cached_property
    def failing_now(self) -> list[Outage]:
        """The failures that no later result has ended, the newest first."""
        failed = (each for each in self.outages.values() if not each.failure.skipped)
        return sorted(failed, key=lambda each: -self.table.run_position[each.runs[-1].id])

    @cached_property
    def indexes(self) -> dict[str, Index]:
        return indexes(self.context)

    def series_of(self, move: Move) -> int:
        return self._moved_series[move.series_key]

    @cached_property
    def _moved_series(self) -> dict[object, int]:
        return {
            (each.benchmark.suite, each.benchmark.name, *each.key[1:]): index
            for index, each in enumerate(self.table.all_series)
        }

    @cached_property
    def repeats(self) -> dict[int, int]:
        """By id, a number from 2 for each run that its labels do not tell from an earlier one."""
        seen, found = Counter[object](), {}
        for run in self.runs:
            seen[key := (run.machine, run.name, run.commit, int(run.date.timestamp()))] += 1
            if seen[key] > 1:
                found[run.id] = seen[key]
        return found

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The number of measurements in each run, by the run's id."""
        return {run.id: self.table.size_of_run(position) for position, run in enumerate(self.runs)}

    @cached_property
    def failing(self) -> set[int]:
        """The ids of the runs that failed the gate."""
        run_positions = self.table.run[self.verdicts.codes <= SEVERITY[Outcome.OVER_BUDGET]]
        return {self.runs[position].id for position in set(run_positions.tolist())}

    @property
    def current_machines(self) -> list[str]:
        return [
            name for name, runs in self.machines.items() if not self.context.is_retired(runs[-1])
        ]

    @cached_property
    def steps_in(self) -> dict[int, list[Step]]:
        """The steps, by the id of the first run at the new level."""
        found = chain(self.changes, *self.branch_changes.values())
        return grouped((step for each in found for step in each.steps), lambda step: step.run)

    @cached_property
    def alerts(self) -> list[Finding]:
        """The suspects and broken budgets in the main branch's newest readings."""
        rows = (self._judged_row(line) for line in self.lines if not line.retired)
        on_main = (row for row in rows if self.table.in_history[self.table.run[row]])
        return self.findings(
            row for row in on_main if self.verdict(row) in ("suspect", "over budget")
        )

    def _judged_row(self, line: Line) -> int:
        """Return a line's newest row, unless most of its commit's repeats broke a budget."""
        if not self.context.rules[line.position].budget:
            return line.latest
        rows = self.table.newest_version(line.position)
        rows = rows[repeats_around(self.table, rows, len(rows) - 1)]
        return int(rows[last_counted(self.table, rows, self.context.over_budget(rows))])

    def findings(self, rows: Iterable[int]) -> list[Finding]:
        """Return the findings among these flagged rows. A row of a step has that step's size."""
        return findings_of_run(self.context, map(self._judgement, rows))

    def brief_findings(self, rows: Sequence[int]) -> list[Finding]:
        """Like `findings`, but only the leads have evidence. A slow runner flags dozens of rows."""
        judged = {row: self._judgement(row, explains=False) for row in rows}
        row_of = {id(each): row for row, each in judged.items()}
        return [
            replace(each, lead=(lead := self._judgement(row_of[id(each.lead)])), change=lead.since)
            for each in findings_of_run(self.context, judged.values())
        ]

    def _judgement(self, row: int, explains: bool = True) -> Judgement:
        step, reading = self.step_at(row), self.reading(row)
        context = self.context.for_branch(self.table.bases[self.table.run[row]])
        return judgement(context, reading, [step._replace(fails_at=row)] if step else [], explains)

    def reading(self, row: int) -> Reading:
        """Return the reading of a flagged row."""
        return self.verdicts.readings[self.table.bases[self.table.run.item(row)]][row]

    @cached_property
    def is_flagged(self) -> NDArray[np.bool_]:
        """For each row, True if it has a reading and a verdict to display."""
        found, bases = np.zeros(len(self.table.run), bool), np.array(self.table.bases, object)
        for branch, readings in self.verdicts.readings.items():
            rows = readings.rows
            rows = rows[(bases == branch)[self.table.run[rows]]]
            found[rows] = np.array(list(map(bool, SHOWN_VERDICTS)))[self.verdicts.codes[rows]]
        return found

    def step_at(self, row: int) -> SeriesStep | None:
        """Return the step for the worse that a flagged row is part of, if any."""
        return self._step_at.get(row)

    @cached_property
    def _step_at(self) -> dict[int, SeriesStep]:
        labels, runs = list(map(self.branches.label, self.runs)), self.table.run
        return {
            row: each
            for each in self.steps
            if each.step.verdict == Outcome.WORSE
            for row in each.flagged
            if self.is_flagged[row] and labels[runs.item(row)] == labels[runs.item(each.row)]
        }

    def looks_ahead(self, position: int) -> bool:
        """True if a run is judged by later runs: with skewed dates, a merge base can follow it."""
        base = self.table.bases[position]
        return self.branches.baseline_end(self.runs[position], base) > position

    def verdict(self, row: int) -> str:
        """Return the verdict to display for a row, or ""."""
        return SHOWN_VERDICTS[int(self.verdicts.codes[row])]

    def run(self, id: int) -> RunRow:
        return self.runs[self.table.run_position[id]]


def _mask_emails(run: RunRow) -> RunRow:
    """Mask addresses in metadata from git and `--meta`. Those in files were masked on reading."""
    if "@" not in "".join(run.meta.values()):
        return run
    return replace(run, meta={key: masked(value) for key, value in run.meta.items()})


def _family(benchmark: Benchmark) -> tuple[str, str]:
    return benchmark.suite, benchmark.family
