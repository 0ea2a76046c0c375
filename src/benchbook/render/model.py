"""The whole book, arranged the way that pages look at it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, TypeVar

from benchbook.config import Config
from benchbook.judging import changes
from benchbook.judging.checking import gravity
from benchbook.judging.replay import judgement
from benchbook.judging.study import Study
from benchbook.judging.survey import WORDS, Survey
from benchbook.listings import RunRow
from benchbook.matching import natural
from benchbook.query.series import Series
from benchbook.query.table import load_table
from benchbook.query.view import View
from benchbook.reading.addresses import masked
from benchbook.records import Benchmark
from benchbook.store import notes, reads
from benchbook.verdicts import Judgement, Step

T = TypeVar("T")
K = TypeVar("K")

_COLOURS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A series that has a sound measurement."""

    position: int
    series: Series
    latest: int
    """The row of its newest measurement, on the main branch if it has any there."""
    length: int
    retired: bool


class Family(NamedTuple):
    benchmarks: Sequence[Benchmark]
    lines: Sequence[Line]
    shown: Line | None
    """The line that stands for it: a main counter's, and one that is still measured."""

    @property
    def name(self) -> str:
        return self.benchmarks[0].family

    @property
    def suite(self) -> str:
        return self.benchmarks[0].suite

    @property
    def retired(self) -> bool:
        return bool(self.lines) and all(line.retired for line in self.lines)


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Groups in the order of their first members."""
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def whole_study(view: View, config: Config) -> Study:
    runs = list(map(_without_addresses, view.runs))
    series = sorted(view.series(view.benchmarks), key=lambda each: each.order)
    return Study(load_table(view, config, runs, series), config, notes.notes(view.connection))


class Site:
    """Everything is sorted by name or identity, so that the order of ingesting leaves no trace."""

    def __init__(self, view: View, study: Study, survey: Survey) -> None:
        self.study, self.survey, self.steps = study, survey, survey.steps
        self.config, self.table, self.runs = study.config, study.table, study.table.runs
        self.failures = reads.failures(view.connection)
        self.changes = list(changes.events(study, (step for _, step in self.steps)))
        self.previous = self.table.previous()
        by_age = grouped(self.runs, lambda run: run.machine)
        self.machines = {name: by_age[name] for name in sorted(by_age, key=natural)}
        # By seniority, so that a new machine changes no other's colour.
        self.colours = {name: position % _COLOURS for position, name in enumerate(by_age)}
        self.lines = list(filter(None, map(self._line, range(len(self.table.all_series)))))
        self.families = self._families(view.benchmarks.values())

    def _line(self, position: int) -> Line | None:
        if not len(rows := self.table.shown(position)):
            return None
        retired = self.is_retired(self.table.run_of(rows[-1]))
        return Line(position, self.table.all_series[position], int(rows[-1]), len(rows), retired)

    def is_retired(self, last: RunRow) -> bool:
        """Whether what was last measured in this run has been left behind."""
        return self._newest.order[0] - last.order[0] > timedelta(self.config.site.retire_after)

    @cached_property
    def _newest(self) -> RunRow:
        main = (run for run in reversed(self.runs) if self.config.is_main(run.branch))
        return next(main, self.runs[-1])

    def _families(self, benchmarks: Iterable[Benchmark]) -> list[Family]:
        ordered = sorted(benchmarks, key=lambda b: tuple(map(natural, (b.suite, b.family, b.name))))
        lines = grouped(self.lines, lambda line: _family(line.series.benchmark))
        return [
            Family(members, lines.get(key, ()), self._shown(lines.get(key, ())))
            for key, members in grouped(ordered, _family).items()
        ]

    def _shown(self, lines: Sequence[Line]) -> Line | None:
        def rank(line: Line) -> tuple[object, ...]:
            place = self.table.run[line.latest]
            day = self.runs[place].order[0].toordinal()
            return line.retired, not self.table.on_main[place], line.series.rank[:3], -day

        return min(lines, key=rank, default=None)

    @cached_property
    def sizes(self) -> dict[int, int]:
        """How many measurements each run has, by its id."""
        return {run.id: len(self.table.of_run(place)) for place, run in enumerate(self.runs)}

    @cached_property
    def failing(self) -> set[int]:
        """The ids of the runs that failed the gate."""
        places = self.table.run[self.survey.codes <= WORDS.index("over budget")]
        return {self.runs[place].id for place in set(places.tolist())}

    @property
    def current_machines(self) -> list[str]:
        return [name for name, runs in self.machines.items() if not self.is_retired(runs[-1])]

    @cached_property
    def steps_in(self) -> dict[int, list[Step]]:
        """By the id of the first run at their new level."""
        return grouped((step for each in self.changes for step in each.steps), lambda s: s.run)

    @cached_property
    def findings(self) -> list[Judgement]:
        """What the gate says of the main branch's newest readings, where that is not good."""
        rows = (line.latest for line in self.lines if not line.retired)
        on_main = (row for row in rows if self.table.on_main[self.table.run[row]])
        return self.judgements(row for row in on_main if self.verdict(row) != "accepted")

    def judgements(self, rows: Iterable[int]) -> list[Judgement]:
        """For each benchmark and machine that has a finding among these rows, the gravest."""
        readings, table = self.survey.readings, self.table
        remarked = sorted(filter(readings.__contains__, rows), key=self.survey.codes.__getitem__)
        place = attrgetter("benchmark", "machine")
        groups = grouped(remarked, lambda row: place(table.all_series[table.series[row]]))
        return sorted(
            (judgement(self.study, self.survey.reading(g[0])) for g in groups.values()), key=gravity
        )

    def verdict(self, row: int) -> str:
        return SHOWN_VERDICTS[int(self.survey.codes[row])]

    def run(self, id: int) -> RunRow:
        return self.runs[self.table.place[id]]


SHOWN_VERDICTS = [*(w if WORDS.index(w) <= WORDS.index("better") else "" for w in WORDS), ""]
"""By code. Pages pass over those that are no news."""


def _without_addresses(run: RunRow) -> RunRow:
    """Those in files were masked on reading. This is for what git and `--meta` said."""
    if "@" not in "".join(run.meta.values()):
        return run
    return replace(run, meta={key: masked(value) for key, value in run.meta.items()})


def _family(benchmark: Benchmark) -> tuple[str, str]:
    return benchmark.suite, benchmark.family
