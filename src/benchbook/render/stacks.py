"""A benchmark's scopes over its history, stacked by scope and by operator type."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from benchbook.analysis.scopes import Tree, tree
from benchbook.query.series import Series
from benchbook.query.view import View
from benchbook.records import WITHIN, Scope
from benchbook.render import charts
from benchbook.render.model import Family, Line, Site, grouped
from benchbook.results import RunRow
from benchbook.stats.segments import Ints

Details = Mapping[int, Mapping[str, str]]
"""The details of each scope's newest measurement, by its series' index."""

_COMMITS = 40
_LAYERS = 8
_BREAKDOWNS = 12


class Layer(NamedTuple):
    name: str
    """It is "" for the rest of the whole."""
    bars: Sequence[tuple[int, int, float]]
    """The top, the height and the value at each commit."""


class Stack(NamedTuple):
    chart: charts.Chart
    columns: Sequence[RunRow]
    layers: Sequence[Layer]


class Breakdown(NamedTuple):
    """The scopes of one benchmark on one machine, by its first counter that adds up."""

    series: Series
    whole: float
    operators: Mapping[str, tuple[float, int]]
    """Each type's total and number of scopes. Like `whole`, it is of the newest commit."""
    by_scope: Stack
    by_operator: Stack | None


def load_details(view: View, site: Site) -> Details:
    scoped = (line for line in site.lines if line.series.scope)
    lines = (line for line in scoped if site.table.has_details[site.table.run[line.latest]])
    found = {}
    for run, own in grouped(lines, lambda line: site.table.run_of(line.latest).id).items():
        positions = {line.series.id: line.position for line in own}
        for row in view.measurements([site.run(run)], [line.series for line in own]):
            found[positions[row.series_id]] = row.details
    return found


def breakdowns(site: Site, details: Details, family: Family) -> list[Breakdown]:
    def found() -> Iterator[Breakdown]:
        groups = grouped(family.lines, lambda line: (line.series.benchmark, line.series.machine))
        for lines in sorted(groups.values(), key=lambda own: all(line.retired for line in own)):
            scoped = dict.fromkeys(line.series.counter.key for line in lines if line.series.scope)
            by_counter = grouped(lines, lambda line: line.series.counter.key)
            candidates = (_breakdown(site, details, by_counter[key]) for key in scoped)
            yield from islice(filter(None, candidates), 1)

    return list(islice(found(), _BREAKDOWNS))


def _breakdown(site: Site, details: Details, lines: Sequence[Line]) -> Breakdown | None:
    values = defaultdict[int, dict[Scope, float]](dict)
    runs: dict[int, RunRow] = {}
    for line in lines:
        own = charts.track(site.table, line.position)
        slots, medians = site.timeline.medians(own.run_positions, own.values)
        for slot, value in zip(
            slots[-_COMMITS:].tolist(), medians[-_COMMITS:].tolist(), strict=True
        ):
            values[slot][line.series.scope] = value
        if line.series.scope:
            last = own.run_positions[-10 * _COMMITS :].tolist()
            runs |= {int(site.timeline.slots[p]): site.runs[p] for p in last}
    shown = sorted(runs.keys() & values.keys())[-_COMMITS:]
    series = lines[0].series
    described = {line.series.scope: details.get(line.position, {}) for line in lines}
    trees = [tree(series.counter, values[slot], described) for slot in shown]
    if not trees[-1].parts():
        return None
    wholes = [(each.whole.value or 0) * each.adds_up for each in trees]

    def stack(columns: Sequence[Mapping[str, float]]) -> Stack:
        chart, layers = _stacked(site, np.array(shown), columns, wholes, series.counter.unit)
        return Stack(chart, [runs[slot] for slot in shown], layers)

    operators = [{name: total for name, (total, _) in e.operators().items()} for e in trees]
    by_operator = stack(operators) if operators[-1] else None
    return Breakdown(series, wholes[-1], trees[-1].operators(), stack(_parts(trees)), by_operator)


def _parts(trees: Sequence[Tree]) -> list[dict[str, float]]:
    """Return the parts of each tree. Where it can, it is divided as the newest is."""
    newest = {each.scope for each in trees[-1].parts()}
    known = {each.scope for each in trees[-1].whole.walk()}
    found = []
    for each in trees:
        nodes = [n for n in each.whole.walk() if n.scope in newest and n.share is not None]
        gone = [n for n in each.parts() if known.isdisjoint(inner.scope for inner in n.walk())]
        found.append({WITHIN.join(n.scope): (n.value or 0) * n.part for n in (*nodes, *gone)})
    return found


def _stacked(
    site: Site,
    slots: Ints,
    columns: Sequence[Mapping[str, float]],
    wholes: Sequence[float],
    unit: str,
) -> tuple[charts.Chart, list[Layer]]:
    names = sorted({name for column in columns for name in column})
    # The newest commit counts as much as all the others.
    weighted = [*columns, *[columns[-1]] * len(columns)]
    names.sort(key=lambda name: -sum(column.get(name, 0) for column in weighted))
    names = names[:_LAYERS]
    values = np.array([[column.get(name, 0.0) for column in columns] for name in names])
    rest = np.maximum(np.array(wholes) - values.sum(axis=0), 0)
    if (rest > 1e-3 * np.array(wholes)).any():
        names, values = [*names, ""], np.vstack([values, rest])
    edges = np.vstack([np.zeros(len(slots)), values.cumsum(axis=0)])
    scale = charts.linear_scale(edges.ravel(), unit)
    ys = scale.y(edges)
    xs = ((np.arange(len(slots)) + 0.5) * charts.WIDTH / len(slots)).round().astype(np.int64)
    layers = [
        Layer(name, list(zip(top.tolist(), (bottom - top).tolist(), own.tolist(), strict=True)))
        for name, bottom, top, own in zip(names, ys, ys[1:], values, strict=False)
    ]
    return charts.frame(site.timeline, slots, xs, scale), layers
