"""`report`: one self-contained page about two sides, as HTML or as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import geometric_mean
from typing import Literal, NamedTuple

import numpy as np

from benchbook.analysis.changes import all_steps
from benchbook.analysis.compare import comparison, paired_machines
from benchbook.analysis.context import Context, direction
from benchbook.analysis.findings import group_into_changes
from benchbook.analysis.index import indexes, main_series
from benchbook.config import Config
from benchbook.query.run_names import RunName
from benchbook.query.selection import Filters, select
from benchbook.query.view import View
from benchbook.render import charts
from benchbook.render.environment import make_environment
from benchbook.render.model import grouped
from benchbook.render.timeline import Timeline
from benchbook.results import (
    ANOTHER_VERSION,
    Change,
    Comparison,
    CounterRow,
    Difference,
    Move,
    Outcome,
    RunRow,
    Step,
)
from benchbook.results.moves import describe_echoes
from benchbook.results.verdicts import describe_runs
from benchbook.stats.gate import DEFAULT_THRESHOLD
from benchbook.stats.segments import Ints, distinct
from benchbook.tabular import markdown_text

_MAX_ENTRIES = 30
_BEFORE, _AFTER = 20, 10
"""How many runs a chart shows beyond the two sides."""
_BARS = "\u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"
_MAX_BARS = 40


class Figure(NamedTuple):
    chart: charts.Chart
    sides: Sequence[tuple[int, int]]
    """Where the two sides are on it."""
    bars: str
    """The last line's values as block characters, for Markdown."""


class Entry(NamedTuple):
    """A family's gain or regression."""

    lead: Difference
    echoes: Sequence[Difference]
    changes: Sequence[Change]
    """Where the lead's history steps that way, between the sides."""
    figure: Figure

    @property
    def also(self) -> str:
        return describe_echoes(self.lead, self.echoes)

    @property
    def why(self) -> str:
        return self.explained.explanation

    @property
    def explained(self) -> Move:
        """The lead or, if the sides could not tell it, its first step, which has the evidence."""
        steps = (s for e in self.changes for s in e.steps if s.series_key == self.lead.series_key)
        return self.lead if self.lead.why else next(steps, self.lead)


class Overall(NamedTuple):
    """The index on one machine, where above 1 is worse."""

    machine: str
    ratio: float
    benchmarks: int
    figure: Figure | None


def report(
    view: View,
    config: Config,
    a: RunName,
    b: RunName,
    format: Literal["html", "markdown"],
    filters: Filters,
) -> str:
    """Return the text of a report on B against A."""
    compared = comparison(view, config, a, b, filters)
    model = _Report(view, config, compared, filters)
    environment = make_environment(config).overlay(autoescape=format == "html", bytecode_cache=None)
    environment.filters["text"] = markdown_text
    template = environment.get_template(f"report.{'html' if format == 'html' else 'md'}.jinja")
    entries = {each: model.entries(each) for each in (Outcome.WORSE, Outcome.BETTER)}
    shown = [each for listed in entries.values() for each in listed[:_MAX_ENTRIES]]
    return template.render(
        config=config,
        charts=charts,
        a=_title(a),
        b=_title(b),
        sides=list(map(describe_runs, (compared.a, compared.b))),
        compared=compared,
        is_comparable=any(
            None not in (e.before, e.after) and e.method != ANOTHER_VERSION for e in compared
        ),
        overall=list(model.overall()),
        sections={"Regressions": entries[Outcome.WORSE], "Gains": entries[Outcome.BETTER]},
        most=_MAX_ENTRIES,
        absent=model.absent(),
        counters=_mentioned(view, shown),
    )


def _title(name: RunName) -> str:
    return name if isinstance(name, str) else f"run {getattr(name, 'id', name)}"


def _mentioned(view: View, entries: Sequence[Entry]) -> list[CounterRow]:
    """Return the definitions of the counters that these entries name."""
    keys = {each.lead.counter_key for each in entries}
    keys |= {why.counter for each in entries for why in each.explained.why if why.counter}
    keys |= {m.counter_key for e in entries for m in e.echoes if m.counter in e.also}
    found = (each for each in view.counters_with_data() if each.key in keys)
    return sorted(found, key=lambda each: (each.name.casefold(), each.key))


class _Report:
    def __init__(self, view: View, config: Config, compared: Comparison, filters: Filters) -> None:
        self._compared = compared
        # The machine that each of side B's is compared with.
        pairs = paired_machines(compared.a, compared.b) if compared.a and compared.b else {}
        self._old_machine = {new: old for old, new in pairs.items()}
        homes = (view.branches.base(run) for run in compared.b)
        context = Context.of_machines(view, config, {r.machine for r in (*compared.a, *compared.b)})
        self._context = context = context.for_branch(next(homes, view.branches.main))
        self._table, self._timeline = context.table, Timeline(context.table)
        self._chosen = {each.benchmark for each in select(view, filters).series}
        self._is_scope_named = filters.get("scope") is not None
        self._indices: dict[tuple[object, ...], int] = {
            (s.benchmark.suite, s.benchmark.name, *s.key[1:]): index
            for index, s in enumerate(self._table.all_series)
        }
        self._changes = group_into_changes(context, (each.step for each in all_steps(context)))

    def _positions(self, runs: Sequence[RunRow], machine: str) -> list[int]:
        return [self._table.run_position[run.id] for run in runs if run.machine == machine]

    def _ends(self, machine: str) -> tuple[list[int], list[int]]:
        """Return the positions of each side's runs, for one of side B's machines."""
        old = self._old_machine.get(machine, machine)
        return self._positions(self._compared.a, old), self._positions(self._compared.b, machine)

    def overall(self) -> Iterator[Overall]:
        """Yield the site's index if a history has both sides, or else the mean of their ratios."""
        chained = indexes(self._context, self._chosen)
        for machine, rows in sorted(grouped(self._compared, lambda e: e.machine).items()):
            old, new = self._ends(machine)
            index, costs = chained.get(machine), list(self._costs(rows))
            is_own = self._old_machine.get(machine) == machine
            if index and is_own and old and new and self._table.in_history[[*old, *new]].all():
                start, end = index.at(old[-1]), index.at(new[-1])
                if start and end and costs:
                    track = charts.Track(machine, index.run_positions, index.values / start)
                    yield Overall(
                        machine, end / start, len(costs), self._figure([track], "", old, new)
                    )
            elif costs:
                yield Overall(machine, geometric_mean(costs), len(costs), None)

    def _costs(self, rows: Sequence[Difference]) -> Iterator[float]:
        """Yield the ratio of each benchmark's main counter, turned so that above 1 is worse."""
        usable = (
            e for e in rows if e.ratio and (e.before or 0) > 0 and e.method != ANOTHER_VERSION
        )
        for own in grouped(usable, lambda each: (each.suite, each.benchmark)).values():
            by_index = {self._indices[each.series_key]: each for each in own}
            series = self._table.all_series[min(by_index)]
            main = main_series(self._context, series.benchmark, series.machine) or [min(by_index)]
            moves = [by_index[index] for index in main if index in by_index]
            if moves and moves[0].better != "unknown":
                ratio = sum(e.after or 0 for e in moves) / sum(e.before or 0 for e in moves)
                yield ratio if moves[0].better == "lower" else 1 / ratio

    def entries(self, verdict: Outcome) -> list[Entry]:
        """Return each family that moved this way, the largest first.

        Two sides alone may not tell, where the history between them has a lasting step.
        """
        moved, parts = [], []
        for each in sorted(self._compared, key=lambda each: self._indices[each.series_key]):
            if each.before is None or each.after is None:
                continue
            is_unsure = each.verdict == Outcome.TOO_FEW_SAMPLES
            is_that_way = direction(each.better, each.before, each.after) == verdict
            is_large = each.magnitude > 1 + DEFAULT_THRESHOLD
            if each.verdict != verdict and not (
                is_unsure and is_that_way and is_large and self._steps(each, verdict)
            ):
                continue
            index = self._indices[each.series_key]
            if self._context.is_gated(index, self._is_scope_named):
                moved.append(each)
            elif self._context.is_gated(index, True) and self._moves_its_whole(each, verdict):
                parts.append(each)
        # A scope speaks for a benchmark whose own figures cannot tell.
        told = {(each.suite, each.benchmark, each.machine) for each in moved}
        moved += [e for e in parts if (e.suite, e.benchmark, e.machine) not in told]
        found = []
        for moves in grouped(moved, lambda each: (each.suite, each.family)).values():
            main = (own[0] for own in grouped(moves, lambda e: (e.benchmark, e.machine)).values())
            lead = max(main, key=lambda each: (each.verdict == verdict, each.magnitude))
            echoes = tuple(each for each in moves if each is not lead)
            found.append(Entry(lead, echoes, self._steps(lead, verdict), self._history(lead)))
        return sorted(found, key=lambda each: -each.lead.magnitude)

    def _moves_its_whole(self, part: Difference, verdict: Outcome) -> bool:
        steps = (step for each in self._steps(part, verdict) for step in each.steps)
        own = (each for each in steps if each.series_key == part.series_key)
        return any(each.magnitude > 1 + DEFAULT_THRESHOLD for each in own)

    def _steps(self, move: Difference, verdict: Outcome) -> list[Change]:
        """Return the changes between the sides at which this series steps that way, and stays."""
        old, new = self._ends(move.machine)
        if not (old and new and self._old_machine.get(move.machine) == move.machine):
            return []
        position, series = (
            self._table.run_position,
            self._table.all_series[self._indices[move.series_key]],
        )
        about = {each.note.id for each in self._context.notes if each.is_about(series)}
        return [
            replace(_around(change, step), notes=tuple(e for e in change.notes if e.id in about))
            for change in self._changes
            for step in change.steps
            if step.series_key == move.series_key and step.verdict == verdict
            if old[-1] < position[step.run] <= new[-1] and step.status != "reverted"
        ]

    def _history(self, move: Difference) -> Figure:
        old, new = self._ends(move.machine)
        tracks = []
        for machine in dict.fromkeys([self._old_machine[move.machine], move.machine]):
            index, table = self._indices[(*move.series_key[:-1], machine)], self._table
            own = table.rows_in_runs(index, sorted({*old, *new}))
            rows = distinct(np.concatenate([table.history(index), own]))
            columns = (table.run[rows].astype(np.int64), table.value[rows])
            tracks.append(charts.Track(machine, *columns, table.version[rows].astype(np.int64)))
        return self._figure(tracks, move.unit, old, new)

    def _figure(
        self, tracks: Sequence[charts.Track], unit: str, old: Sequence[int], new: Sequence[int]
    ) -> Figure:
        """Chart these lines from a little before the sides to a little after them."""

        def near(track: charts.Track) -> charts.Track:
            ends: Ints = track.run_positions.searchsorted([min(*old, *new), max(*old, *new) + 1])
            span = slice(max(ends[0] - _BEFORE, 0), ends[1] + _AFTER)
            versions = None if track.versions is None else track.versions[span]
            return charts.Track(
                track.machine, track.run_positions[span], track.values[span], versions
            )

        shown = list(map(near, tracks))
        chart = charts.chart(self._timeline, shown, unit)
        sides = [chart.curves[0].place(old[-1]), chart.curves[-1].place(new[-1])]
        _, values = self._timeline.medians(shown[-1].run_positions, shown[-1].values)
        return Figure(chart, sides, _bars(values.tolist()) if len(shown) == 1 else "")

    def absent(self) -> dict[str, list[str]]:
        """Return the benchmarks that have no figures to compare, by the reason."""
        compared = self._compared
        both = {e.benchmark for e in compared if e.before is not None and e.after is not None}
        chosen = {each.name for each in self._chosen}
        failed = {name for run in compared.b for name in run.failed if name in chosen} - both

        def names(verdict: Outcome) -> set[str]:
            return {each.benchmark for each in compared if each.verdict == verdict} - both - failed

        found = {
            "Failed": failed | {e.benchmark for e in compared if e.verdict == Outcome.FAILED},
            "Added": names(Outcome.ADDED),
            "Removed": names(Outcome.REMOVED),
            "Rewritten": {each.benchmark for each in compared if each.method == ANOTHER_VERSION},
        }
        return {title: sorted(own) for title, own in found.items() if own}


def _bars(values: Sequence[float]) -> str:
    """Return values as block characters. Noise is not magnified."""
    bars = [float(np.median(each)) for each in np.array_split(values, min(len(values), _MAX_BARS))]
    low, high = min(bars) / 2, max(bars) / 2
    span = max(high - low, abs(high) / 5) or 1
    return "".join(_BARS[round((each / 2 - low) / span * 7)] for each in bars)


def _around(change: Change, step: Step) -> Change:
    """Return the change with the step's own range, if only one of the two is a creep."""
    if (change.runs > 1) == (step.runs > 1):
        return change
    fields = ("previous_commit", "commits", "unmeasured", "runs", "give_or_take")
    return replace(change, **{name: getattr(step, name) for name in fields})
