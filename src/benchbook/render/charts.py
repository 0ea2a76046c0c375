"""The geometry of the charts that need no script, of sparklines, and of a step's small chart.

A chart stretches to its page: `x` is in thousandths of its width, and `y` is in pixels.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import ceil, floor, log10
from sys import float_info
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.lib.stride_tricks import sliding_window_view

from benchbook.query.table import Table
from benchbook.render.timeline import Timeline
from benchbook.results import Judgement, Step
from benchbook.stats.levels import WINDOW
from benchbook.stats.segments import Floats, Ints, distinct
from benchbook.units import format_value, readable_scale

WIDTH, HEIGHT = 1000, 220
TOP, BOTTOM = 22, 196
SMOOTHED_OVER = 9
"""A long, noisy line is drawn faintly, beneath its median over this many commits."""
_LONG = 60
_FAR = 3
"""A budget that is this many times beyond the values is not drawn, since it would flatten them."""
_INSET = 15
_MAX_POINTS = 240
_MAX_MARKS = 45
_TAG_WIDTH = 110
_SPARKLINE_POINTS = 40
_BESIDE_A_STEP = 20
_NUMERALS = np.array([str(number) for number in range(WIDTH + 1)], object)
_STEP_COLOURS = {
    "better": "var(--better,#0f6a36)",
    "suspect": "var(--doubt,#7d5200)",
    "different": "currentColor",
}


class Tick(NamedTuple):
    at: int
    label: str


class Track(NamedTuple):
    """The values that one line is drawn through."""

    machine: str
    run_positions: Ints
    values: Floats
    versions: Ints | None = None
    """The line breaks where these change."""
    is_stepped: bool = False


class Mark(NamedTuple):
    x: int
    y: int
    run_position: int
    value: float


class Curve(NamedTuple):
    machine: str
    path: str
    marks: Sequence[Mark]
    """The points that link to their runs. Empty for a long history."""
    faint: str
    """The path through the measured values, if `path` is their running median."""
    last: float
    """The value at which `path` ends."""
    place: Callable[[int], tuple[int, int]]
    """Returns the point of `path` at a run's position."""


class Chart(NamedTuple):
    unit: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    tags: Sequence[Tick]
    curves: Sequence[Curve] = ()
    rules: Sequence[Tick] = ()
    """Levels to compare with: budgets, or the start of an index."""


class Scale(NamedTuple):
    """A vertical axis."""

    unit: str
    ticks: Sequence[Tick]
    y: Callable[[Floats], Ints]


def track(table: Table, series: int) -> Track:
    rows, own = table.display_rows(series), table.all_series[series]
    positions, versions = table.run[rows].astype(np.int64), table.version[rows].astype(np.int64)
    stepped = own.counter.interpolation == "step"
    return Track(own.machine, positions, table.value[rows], versions, stepped)


def chart(
    timeline: Timeline, tracks: Sequence[Track], unit: str, budgets: Iterable[float] = ()
) -> Chart:
    """Return the chart of one counter on several machines, with their commits evenly spaced."""
    values = np.concatenate([each.values for each in tracks])
    low, high = values.min() / _FAR, values.max() / _FAR
    levels = [each for each in sorted(set(budgets)) if low < each and each / _FAR**2 < high]
    scale = linear_scale(np.append(values, levels), unit)
    labels = (f"budget {format_value(each, unit)}" for each in levels)
    rules = list(map(Tick, scale.y(np.array(levels)).tolist(), labels))
    return _chart(timeline, tracks, scale, smooths=False)._replace(rules=rules)


def ratio_chart(timeline: Timeline, tracks: Sequence[Track]) -> Chart:
    """Return the chart of figures that start at 1. Equal ratios have equal heights.

    A long line starts from the median of its first commits, and not from the luck of one.
    """

    def rebased(own: Track) -> Track:
        _, values = timeline.medians(own.run_positions, own.values)
        start = _smoothed(values)[0] if len(values) > _LONG else 1
        return own._replace(values=own.values / start)

    tracks = list(map(rebased, tracks))
    scale = _ratio_scale(np.concatenate([*(each.values for each in tracks), [1]]))
    rules = [Tick(int(scale.y(np.ones(1))[0]), "")]
    return _chart(timeline, tracks, scale, smooths=True)._replace(rules=rules)


def _chart(timeline: Timeline, tracks: Sequence[Track], scale: Scale, smooths: bool) -> Chart:
    slots = distinct(timeline.slots[np.concatenate([each.run_positions for each in tracks])])
    xs = _evenly(_INSET, WIDTH - _INSET, len(slots))
    xs = xs if len(slots) > 1 else np.array([WIDTH // 2])

    def curve(own: Track) -> Curve:
        at, values = timeline.medians(own.run_positions, own.values)
        x, measured = xs[slots.searchsorted(at)], values
        if is_smoothed := smooths and len(values) > _LONG:
            values = _smoothed(values)
        y, versions = scale.y(values), np.zeros(len(at), np.int64)
        if own.versions is not None:
            versions[at.searchsorted(timeline.slots[own.run_positions])] = own.versions
        edges = [0, *((versions[1:] != versions[:-1]).nonzero()[0] + 1).tolist(), len(at)]
        path = "".join(
            _path(x[start:end], y[start:end], own.is_stepped, len(at))
            for start, end in pairwise(edges)
        )
        marks = []
        if len(own.values) <= _MAX_MARKS:
            across = xs[slots.searchsorted(timeline.slots[own.run_positions])]
            columns = (across, scale.y(own.values), own.run_positions, own.values)
            marks = list(map(Mark, *(each.tolist() for each in columns)))

        def place(position: int) -> tuple[int, int]:
            number = min(int(at.searchsorted(timeline.slots[position])), len(at) - 1)
            return int(x[number]), int(y[number])

        faint = _path(x, scale.y(measured), False, len(at)) if is_smoothed else ""
        return Curve(own.machine, path, marks, faint, float(values[-1]), place)

    return frame(timeline, slots, xs, scale)._replace(curves=list(map(curve, tracks)))


@lru_cache(maxsize=64)
def _evenly(first: int, last: int, count: int) -> Ints:
    return np.linspace(first, last, count).round().astype(np.int64)


def _smoothed(values: Floats) -> Floats:
    padded = np.pad(values, SMOOTHED_OVER // 2, "reflect")
    medians: Floats = np.median(sliding_window_view(padded, SMOOTHED_OVER), axis=1)
    return medians


def frame(timeline: Timeline, slots: Ints, xs: Ints, scale: Scale) -> Chart:
    """Return a chart's axes and tags, given where its slots lie."""
    return Chart(scale.unit, x_ticks(timeline, slots, xs), scale.ticks, tags(timeline, slots, xs))


def tags(timeline: Timeline, slots: Ints, xs: Ints) -> list[Tick]:
    """Return the tags within the chart. Of tags that crowd, the newest is kept."""
    ticks: list[Tick] = []
    # Runs with no commit are no part of the repository's history, whatever their dates.
    has_commits = timeline.run(slots[0]).commit or timeline.run(slots[-1]).commit
    for slot, name in reversed(timeline.tags):
        if slots[0] <= slot <= slots[-1] and (has_commits or slot in slots):
            x = round(float(np.interp(slot, slots, xs)))
            if not ticks or ticks[-1].at - x > _TAG_WIDTH:
                ticks.append(Tick(x, name))
    return ticks


def x_ticks(timeline: Timeline, slots: Ints, xs: Ints) -> tuple[Tick, ...]:
    """Return a few ticks, with the first kind of label that tells them apart."""
    last = len(slots) - 1
    chosen = [round(third * last / 3) for third in range(4)]
    if last < 12:
        chosen = list(range(last, -1, -(ceil(last / 4) or 1)))[::-1]
    runs = list(map(timeline.run, slots[chosen].tolist()))
    moments = [run.order[0].isoformat() for run in runs]
    days, times = [each[:10] for each in moments], [each[11:19] for each in moments]
    names = [(run.commit or "")[:8] or run.name or "" for run in runs]
    options = (days, names, *([times] if len(set(days)) == 1 else []))
    labels = next((each for each in options if len({*each} - {""}) == len(runs)), days)
    return tuple(map(Tick, xs[chosen].tolist(), labels))


def _path(x: Ints, y: Ints, stepped: bool, length: int) -> str:
    """Return the SVG path through these points, which are part of a line of this length."""
    if len(x) == 1:
        # A line of no length shows as a dot.
        return f"M{x[0]} {y[0]}h0"
    points = np.stack([x, y], 1)
    if length > _MAX_POINTS:
        points = points[_outline(y, ceil(2 * length / _MAX_POINTS))]
    if stepped:
        points = np.stack([points[:, 0].repeat(2)[1:], points[:, 1].repeat(2)[:-1]], 1)
    return "M" + " ".join(_NUMERALS[points.ravel()].tolist())


def _outline(y: Ints, size: int) -> Ints:
    """Return the indices of the lowest and highest point of each bucket, and of the two ends."""
    buckets = np.minimum(np.arange(len(y) + -len(y) % size), len(y) - 1).reshape(-1, size)
    each = np.arange(len(buckets))
    extremes = (buckets[each, y[buckets].argmin(1)], buckets[each, y[buckets].argmax(1)])
    return distinct(np.concatenate([*extremes, [0, len(y) - 1]]))


def linear_scale(values: Floats, unit: str) -> Scale:
    divisor, label = readable_scale(float(np.abs(values).max()), unit)
    levels = _round_values(float(values.min()) / divisor, float(values.max()) / divisor)

    def y(figures: Floats) -> Ints:
        return _heights(figures / divisor, levels[0], levels[-1])

    heights = _heights(np.array(levels), levels[0], levels[-1]).tolist()
    return Scale(label, list(map(Tick, heights, (f"{each:.6g}" for each in levels))), y)


def _ratio_scale(values: Floats) -> Scale:
    low, high = min(float(values.min()), 0.99) / 1.01, max(float(values.max()), 1.01) * 1.01

    def y(figures: Floats) -> Ints:
        return _heights(np.log(figures), np.log(low), np.log(high))

    if high < 2.5 * low and high < 2:
        levels = [1 + each for each in _round_values(low - 1, high - 1)]
        labels = [f"{(each - 1) * 100:+.3g}%".replace("+0%", "0%") for each in levels]
    else:
        span = log10(high) - log10(low)
        decades = range(floor(log10(low)), min(ceil(log10(high)), 308) + 1, int(span) // 5 + 1)
        factors = (1, 1.5, 2, 3, 5, 7) if span < 1 else (1, 2, 5) if span < 2.3 else (1,)
        levels = [factor * 10.0**power for power in decades for factor in factors]
        labels = [f"\N{MULTIPLICATION SIGN}{each:g}" for each in levels]
    ticks = zip(y(np.array(levels).clip(low, high)).tolist(), labels, levels, strict=True)
    return Scale("", [Tick(at, label) for at, label, level in ticks if low <= level <= high], y)


def _heights(figures: Floats, low: float, high: float) -> Ints:
    # Halved, since the span between the largest floats overflows.
    share = ((figures / 2 - low / 2) / (high / 2 - low / 2)).clip(0, 1)
    return np.array((BOTTOM - share * (BOTTOM - TOP)).round(), np.int64)


def _round_values(low: float, high: float) -> list[float]:
    """Return round numbers that enclose the values, from zero unless that flattens the curve."""
    size = max(abs(low), abs(high))
    if size < 1e-100:
        return [0, 1]
    if (low > 0 and low < 0.5 * high) or high - low < size * 1e-3:
        low, high = min(low, 0), max(high, 0)
    rough = high / 5 - low / 5
    power = 10.0 ** floor(log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    tick_values = (index * step for index in range(floor(low / step), ceil(high / step) + 1))
    return [max(-float_info.max, min(level, float_info.max)) for level in tick_values]


def sparkline(table: Table, series: int) -> str:
    """Return an SVG path of the newest values in a 240 by 48 box. Noise is not magnified."""
    values = (table.value[table.display_rows(series)[-_SPARKLINE_POINTS:]] / 4).tolist()
    low, high = min(values), max(values)
    middle, span = (low + high) / 2, max(high - low, abs(high) * 0.2) or 1
    return _sparkline_template(len(values)) % tuple(
        [24.5 - 40 * ((each - middle) / span) for each in values]
    )


@cache
def _sparkline_template(points: int) -> str:
    """Return an SVG path with a `%d` for each y coordinate, which rounds it down."""
    xs = (236 - left * 232 // max(points - 1, 1) for left in reversed(range(points)))
    return "M" + " ".join(f"{x} %d" for x in xs) + ("h0" if points == 1 else "")


def beside_step(
    table: Table, series: int, move: Step | Judgement, steps: Iterable[Step]
) -> tuple[list[float], int, int] | None:
    """Return the values around a move, and the indices of its first and last among them.

    They do not go beyond the nearest of the series' other `steps`.
    """
    position = table.run_position[move.run]
    rows = table.valid_rows(series)
    runs = table.run[rows]
    if not (is_shown := table.in_history[runs]).all():
        rows = rows[is_shown | (table.groups[runs] == table.groups[position])]
    ids = [id for each in steps for id in (each.run, each.previous_run)]
    ids = [move.run, move.previous_run if isinstance(move, Step) else move.run, *ids]
    last, before, *others = (
        table.run[rows].searchsorted([table.run_position[id] for id in ids]).tolist()
    )
    if last == len(rows):
        return None
    first = min(before + 1, last)
    left = max([first - _BESIDE_A_STEP, 0, *(end for end in others[::2] if end < first)])
    right = min([last + _BESIDE_A_STEP, *(n + 1 for n in others[1::2] if n >= last)])
    return table.value[rows[left:right]].tolist(), first - left, last - left


def step_chart(
    table: Table, series: int, move: Step | Judgement, steps: Iterable[Step] = ()
) -> Markup:
    """Return a small SVG of a series' readings around a step or a judgement, with its two levels.

    The SVG holds no text and needs no stylesheet, so it can stand in any HTML.
    """
    if move.after is None or not (found := beside_step(table, series, move, steps)):
        return Markup()
    shown, first, last = found
    levels = np.array([move.after if move.before is None else move.before, move.after]) / 4
    values, gap = np.array(shown) / 4, float(np.ptp(levels))
    if gap:
        # One wild run must not flatten the step.
        values = values.clip(levels.min() - 3 * gap, levels.max() + 3 * gap)
    low, high = min(values.min(), levels.min()), max(values.max(), levels.max())
    y, (old, new) = ((46 - 42 * ((e - low) / (high - low or 1))).round() for e in (values, levels))
    margin = max(3, 100 // len(shown))
    x = _evenly(margin, 150 - margin, len(shown))
    # A level is drawn only over the readings that are nearest to the step.
    ends = np.array([first - WINDOW, first - 1, last, last + WINDOW - 1])
    a, b, c, d = np.concatenate([[3], x, [147]])[(ends + 1).clip(0, len(x) + 1)].tolist()
    return Markup(
        '<svg class="step" width="150" height="50" viewBox="0 0 150 50" fill="none" '
        'stroke-linejoin="round" stroke-linecap="round" aria-hidden="true">'
        '<path d="{}" stroke="#8a93a2"/><path d="{}" stroke-width="2" style="stroke:{}"/></svg>'
    ).format(
        _path(x, y.astype(np.int64), False, len(x)),
        f"M{a} {old:.0f}H{b}L{c} {new:.0f}H{d}",
        _STEP_COLOURS.get(move.verdict, "var(--worse,#ad2019)"),
    )
