"""The model that pages are rendered from: the book's runs, series, families and verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

from benchbook.analysis.all_verdicts import AllVerdicts
from benchbook.analysis.context import Context
from benchbook.analysis.findings import findings_of_run, group_into_changes
from benchbook.analysis.judgements import judgement
from benchbook.analysis.replay import OUTCOMES
from benchbook.analysis.steps import SeriesStep
from benchbook.config import Config
from benchbook.names import natural_key
from benchbook.query.series import Series
from benchbook.query.table import load_table
from benchbook.query.view import View
from benchbook.readers.screening import masked
from benchbook.records import Benchmark
from benchbook.results import SEVERITY, Finding, Judgement, Outcome, RunRow, Step
from benchbook.store import notes, read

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
    length: int
    retired: bool


class Family(NamedTuple):
    """The benchmarks that share a suite and a family name, and so share a page."""

    benchmarks: Sequence[Benchmark]
    lines: Sequence[Line]
    shown: Line | None
    """The line that represents the family: preferably a main counter's that is still measured."""

    @property
    def name(self) -> str:
        return self.benchmarks[0].family

    @property
    def suite(self) -> str:
        return self.benchmarks[0].suite

    @property
    def retired(self) -> bool:
        return bool(self.lines) and all(line.retired for line in self.lines)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Group items by key, in the order in which each key first appears."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def load_context(view: View, config: Config) -> Context:
    """Load every run and series, with email addresses in metadata masked."""
    runs = list(map(_mask_emails, view.branches.ordered))
    series = sorted(view.series(view.benchmarks), key=lambda each: each.order)
    return Context(load_table(view, runs, series), config, notes.notes(view.connection))


class Site:
    """The whole book, arranged for pages.

    Everything is sorted by name or identity, so the order of ingesting does not affect the output.
    """

    def __init__(self, view: View, context: Context, verdicts: AllVerdicts) -> None:
        self.context, self.verdicts, self.steps = context, verdicts, verdicts.steps
        self.config, self.table, self.runs = context.config, context.table, context.table.runs
        self.branches = view.branches
        self.failures = read.failures(view.connection)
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
        self.lines = list(filter(None, map(self._line, range(len(self.table.all_series)))))
        self.families = self._families(view.benchmarks.values())

    def _line(self, position: int) -> Line | None:
        if not len(rows := self.table.display_rows(position)):
            return None
        retired = self.context.is_retired(self.table.run_of(rows[-1]))
        return Line(position, self.table.all_series[position], int(rows[-1]), len(rows), retired)

    def _families(self, benchmarks: Iterable[Benchmark]) -> list[Family]:
        ordered = sorted(
            benchmarks, key=lambda b: tuple(map(natural_key, (b.suite, b.family, b.name)))
        )
        lines = grouped(self.lines, lambda line: _family(line.series.benchmark))
        return [
            Family(members, lines.get(key, ()), self._representative(lines.get(key, ())))
            for key, members in grouped(ordered, _family).items()
        ]

    def _representative(self, lines: Sequence[Line]) -> Line | None:
        def rank(line: Line) -> tuple[object, ...]:
            position = self.table.run[line.latest]
            day = self.runs[position].order[0].toordinal()
            return line.retired, not self.table.in_history[position], line.series.rank[:3], -day

        return min(lines, key=rank, default=None)

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The number of measurements in each run, by the run's id."""
        return {
            run.id: len(self.table.rows_of_run(position)) for position, run in enumerate(self.runs)
        }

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
        rows = (line.latest for line in self.lines if not line.retired)
        on_main = (row for row in rows if self.table.in_history[self.table.run[row]])
        return self.findings(
            row for row in on_main if self.verdict(row) in ("suspect", "over budget")
        )

    def findings(self, rows: Iterable[int]) -> list[Finding]:
        """Return the findings among these flagged rows. A row of a step has that step's size."""
        return findings_of_run(self.context, map(self._judgement, rows))

    def _judgement(self, row: int) -> Judgement:
        step, reading = self.step_at(row), self.verdicts.readings[row]
        context = self.context.for_branch(self.table.bases[self.table.run[row]])
        return judgement(context, reading, [step._replace(fails_at=row)] if step else [])

    def step_at(self, row: int) -> SeriesStep | None:
        """Return the step for the worse that a flagged row is part of, if any."""
        label = self.branches.label(self.table.run_of(row))
        for each in reversed(self.steps_of.get(int(self.table.series[row]), ())):
            is_same_branch = self.branches.label(self.table.run_of(each.row)) == label
            if row in each.flagged and each.step.verdict == Outcome.WORSE and is_same_branch:
                return each
        return None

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
