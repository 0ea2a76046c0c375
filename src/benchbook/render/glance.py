"""History at a glance: charts of machines' indexes, and heat maps of benchmarks by commit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from benchbook.analysis.index import Index, main_series
from benchbook.query.table import RowIndices
from benchbook.records import Benchmark
from benchbook.render import charts
from benchbook.render.model import Line, Site, grouped
from benchbook.results import Change, Finding, RunRow, Step
from benchbook.stats.detector import MIN_LEVEL_POINTS
from benchbook.stats.gate import DEFAULT_THRESHOLD
from benchbook.stats.levels import WINDOW
from benchbook.stats.segments import Floats, Ints, distinct, row_medians

HEAT_BOUNDS = (1.05, 1.15, 1.5, 3)
"""A cell takes a stronger colour at each of these ratios."""
_LOG_BOUNDS = np.log(HEAT_BOUNDS)
_CELLS = (
    *(f"better s{strength}" for strength in (4, 3, 2, 1)),
    "same",
    *(f"worse s{strength}" for strength in (1, 2, 3, 4)),
    "failed",
    "",
)
"""The CSS classes of cells."""
_MACHINES_IN_A_CHART = 8
_MARKED_CHANGES = 12
_HEAT_COLUMNS = 80
_HEAT_CANDIDATES = 300
"""Only this many series, those with the widest ranges, are searched for their largest moves."""


class Event(NamedTuple):
    """A change, marked on one machine's line by its largest finding there."""

    x: int
    y: int
    change: Change
    finding: Finding
    step: Step


class IndexChart(NamedTuple):
    chart: charts.Chart
    events: Sequence[Event]
    starts: Mapping[str, RunRow]
    """The run at which each machine's line starts."""


def companions(site: Site, indexes: Mapping[str, Index]) -> list[list[str]]:
    """Group the machines that have commits in common, and so can share a chart.

    The group with the most runs is first.
    """
    groups: list[tuple[set[int], list[str]]] = []
    for machine in (name for name in site.machines if name in indexes):
        slots = set(site.timeline.slots[indexes[machine].run_positions].tolist())
        has_room = (each for each in groups if len(each[1]) < _MACHINES_IN_A_CHART)
        if group := next((each for each in has_room if not slots.isdisjoint(each[0])), None):
            group[0].update(slots)
            group[1].append(machine)
        elif len(slots) > 1:
            groups.append((slots, [machine]))
    found = (machines for _, machines in groups)
    return sorted(found, key=lambda names: -sum(len(indexes[each].values) for each in names))


def index_chart(
    site: Site,
    indexes: Mapping[str, Index],
    machines: Sequence[str],
    changes: Iterable[Change] = (),
) -> IndexChart:
    """Chart some machines' indexes, with the open and the largest of the changes marked."""
    tracks = [charts.Track(name, *indexes[name][:2]) for name in machines]
    chart = charts.ratio_chart(site.timeline, tracks)
    curves = {each.machine: each for each in chart.curves}

    def is_marked(step: Step) -> bool:
        series = site.table.all_series[index := site.series_of(step)]
        is_large = step.status == "open" or step.magnitude > 1 + DEFAULT_THRESHOLD
        return is_large and index in main_series(site.context, series.benchmark, series.machine)

    events = []
    for change in (each for each in changes if each.status != "reverted"):
        moves = ((f, s) for f in change.findings for s in f.moves if isinstance(s, Step))
        counted = (each for each in moves if each[1].machine in curves and is_marked(each[1]))
        for [(finding, step), *_] in grouped(counted, lambda each: each[1].machine).values():
            place = curves[step.machine].place(site.table.run_position[step.run])
            events.append(Event(*place, change, finding, step))
    events.sort(key=lambda each: (each.step.status != "open", -each.step.magnitude))
    starts = {name: site.runs[indexes[name].run_positions[0]] for name in machines}
    return IndexChart(chart, events[: _MARKED_CHANGES * len(machines)][::-1], starts)


@dataclass(frozen=True)
class HeatRow:
    line: Line
    cells: Ints
    """Indices into `_CELLS`."""
    ratio: float
    """The level in the last few commits over that in the first few."""
    column: int
    move: float
    """With `column`, the logarithm and the place of its largest move. Up is worse."""

    @cached_property
    def paths(self) -> dict[str, str]:
        """By CSS class, the path through the cells of that colour. A cell is one unit wide."""
        paths, start = defaultdict[str, str](str), 0
        for kind, cells in groupby(self.cells.tolist()):
            paths[_CELLS[kind]] += f"M{start} 0h{(width := len(list(cells)))}"
            start += width
        return {name: path for name, path in paths.items() if name}


class HeatMap(NamedTuple):
    rows: Sequence[HeatRow]
    left_out: int
    columns: Sequence[RunRow]
    """For each commit, a run of one of the machines."""
    x_ticks: Sequence[charts.Tick]
    tags: Sequence[charts.Tick]


def heat_maps(site: Site, groups: Iterable[Sequence[str]], most: int) -> list[HeatMap]:
    """Map, for each group of machines, the benchmarks that moved most in its newest commits.

    Those whose largest moves share a commit lie together.
    """
    return [found for machines in groups if (found := _heat_map(site, machines, most))]


def _heat_map(site: Site, machines: Sequence[str], most: int) -> HeatMap | None:
    table, timeline = site.table, site.timeline
    found = (main_series(site.context, *key) for key in table.siblings if key[1] in machines)
    lines = [site.line_at[series[0]] for series in found if len(series) == 1]
    lines = [line for line in lines if not line.retired or site.outage(line)] or lines
    start, spreads = len(site.runs), {}
    for line in lines:
        history = table.newest_version(line.position)
        values: list[float] = table.value[history[-_HEAT_COLUMNS:]].tolist()
        spreads[line] = max(values) / min(values) if min(values) > 0 else 1
        start = min(start, int(table.run[history[0]]))
    positions = [
        position
        for position, run in enumerate(site.runs)
        if position >= start and run.machine in machines and table.in_history[position]
    ]
    slots = distinct(timeline.slots[positions])[-_HEAT_COLUMNS:]
    if len(slots) < 3:
        return None
    runs = {int(timeline.slots[position]): site.runs[position] for position in positions}
    failed = defaultdict(list)
    for position in positions:
        if (slot := int(timeline.slots[position])) >= slots[0]:
            run = site.runs[position]
            for each in (e for e in site.failures.get(run.id, ()) if not e.skipped):
                failed[each.benchmark, run.machine].append(slot)
    candidates = sorted(lines, key=spreads.__getitem__, reverse=True)[:_HEAT_CANDIDATES]
    rows = _heat_rows(site, candidates, slots, failed)
    if len({row.line.series.benchmark for row in rows}) < 2:
        return None
    rows.sort(key=lambda row: -abs(row.move))
    xs = ((np.arange(len(slots)) + 0.5) * charts.WIDTH / len(slots)).round().astype(np.int64)
    return HeatMap(
        sorted(rows[:most], key=lambda row: (row.column, -row.move)),
        len(lines) - len(rows[:most]),
        [runs[slot] for slot in slots.tolist()],
        charts.x_ticks(timeline, slots, xs),
        charts.tags(timeline, slots, xs),
    )


def _heat_rows(
    site: Site,
    lines: Sequence[Line],
    slots: Ints,
    failed: Mapping[tuple[Benchmark, str], list[int]],
) -> list[HeatRow]:
    """Return the rows of those lines that have values in two of the slots or more."""
    table, is_shown = site.table, site.timeline.slots >= slots[0]
    alike, found = defaultdict[bytes, dict[Line, RowIndices]](dict), dict[Line, HeatRow]()
    for line in lines:
        rows = table.newest_version(line.position)
        rows = rows[is_shown[table.run[rows]] & (table.value[rows] > 0)]
        alike[table.run[rows].tobytes()][line] = rows
    # Those with the same runs are worked on together, with a row each.
    for group in alike.values():
        rows = np.array(list(group.values()))
        at, costs = site.timeline.medians(table.run[rows[0]].astype(int), np.log(table.value[rows]))
        if len(at) < 2:
            continue
        few = min(len(at) // 5, WINDOW) or 1
        # The level at each end does not reach across a step.
        stepped = [_stepped_columns(site, line, at) for line in group]
        lefts = np.arange(len(at)) < [[min([few, *own])] for own in stepped]
        rights = np.arange(len(at)) >= [[max([len(at) - few, *own])] for own in stepped]
        costs = (costs - row_medians(np.where(lefts, costs, np.nan))[:, None]).clip(-700, 700)
        ratios = np.exp(row_medians(np.where(rights, costs, np.nan)))
        costs *= [[site.context.tolerance(line.position).sign] for line in group]
        columns = slots.searchsorted(at)
        cells = np.full((len(group), len(slots)), _CELLS.index(""))
        for own, line in zip(cells, group, strict=True):
            if failures := failed.get((line.series.benchmark, line.series.machine)):
                own[slots.searchsorted(failures)] = _CELLS.index("failed")
        strengths = _LOG_BOUNDS.searchsorted(np.abs(costs), "right")
        cells[:, columns] = _CELLS.index("same") + np.where(costs > 0, strengths, -strengths)
        cuts, moves = _largest_moves(costs)
        places = np.where(np.abs(moves) > _LOG_BOUNDS[0], columns[cuts], len(slots))
        figures = (each.tolist() for each in (ratios, places, moves))
        found |= {row.line: row for row in map(HeatRow, group, cells, *figures)}
    return [found[line] for line in lines if line in found]


def _stepped_columns(site: Site, line: Line, slots: Ints) -> list[int]:
    """Return the indices of those slots, after the first, at which a line steps."""
    rows = [each.row for each in site.steps_of.get(line.position, ())]
    positions = site.table.run[rows]
    found = slots.searchsorted(site.timeline.slots[positions[site.table.in_history[positions]]])
    return [each for each in found.tolist() if 0 < each < len(slots)]


def _largest_moves(costs: Floats) -> tuple[Ints, Floats]:
    """Return the cut that best divides each row into two levels, and the move between them."""
    counts = np.arange(1, size := costs.shape[1])
    sums = np.cumsum(costs - costs.mean(axis=1, keepdims=True), axis=1)[:, :-1]
    # A lone spike at either end is no level.
    is_long = np.minimum(counts, counts[::-1]) >= min(size // 4, MIN_LEVEL_POINTS)
    cuts = 1 + np.argmax(is_long * (1 + sums**2 / (counts * counts[::-1])), axis=1)
    is_after = np.arange(size) >= cuts[:, None]
    before, after = (row_medians(np.where(e, costs, np.nan)) for e in (~is_after, is_after))
    return cuts, after - before
