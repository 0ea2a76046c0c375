"""The geometry of sparklines, and of the static charts that are shown without JavaScript."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import ceil, floor, log10
from sys import float_info
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.query.table import RowIndices, Table
from benchbook.render.model import Line
from benchbook.stats.segments import distinct
from benchbook.units import readable_scale

Floats = NDArray[np.float64]

WIDTH, HEIGHT = 520, 200
LEFT, RIGHT, TOP, BOTTOM = 52, 508, 22, 176
_INSET = 8
_MAX_POINTS = 240
_MAX_MARKS = 30
_TAG_WIDTH = 70
_SPARKLINE_POINTS = 40
_NUMERALS = np.array([str(number) for number in range(WIDTH + 1)], object)


class Tick(NamedTuple):
    at: int
    label: str


class Mark(NamedTuple):
    x: int
    y: int
    row: int


class Curve(NamedTuple):
    machine: str
    path: str
    marks: Sequence[Mark]
    """The points that link to their runs. Empty for a long history."""


class Chart(NamedTuple):
    unit: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    curves: Sequence[Curve]
    tags: Sequence[Tick]


def chart(table: Table, lines: Sequence[Line]) -> Chart:
    """Return the chart of one counter on several machines, with their runs evenly spaced."""
    histories = [table.display_rows(line.position) for line in lines]
    all_rows = np.concatenate(histories)
    run_positions, values = distinct(table.run[all_rows]), table.value[all_rows]
    divisor, unit = readable_scale(float(np.abs(values).max()), lines[0].series.counter.unit)
    tick_values = _tick_values(float(values.min()) / divisor, float(values.max()) / divisor)
    xs = np.linspace(LEFT + _INSET, RIGHT - _INSET, len(run_positions)).round().astype(int)

    def y(scaled: Floats) -> RowIndices:
        # Halved, since the span between the largest floats overflows.
        share = (
            (scaled / 2 - tick_values[0] / 2) / (tick_values[-1] / 2 - tick_values[0] / 2)
        ).clip(0, 1)
        return np.array((BOTTOM - share * (BOTTOM - TOP)).round(), np.intp)

    curves = []
    for line, history in zip(lines, histories, strict=True):
        rows = _downsample(table, history)
        x, heights = (
            xs[np.searchsorted(run_positions, table.run[rows])],
            y(table.value[rows] / divisor),
        )
        stepped = line.series.counter.interpolation == "step"
        versions = table.version[rows]
        edges = [0, *((versions[1:] != versions[:-1]).nonzero()[0] + 1).tolist(), len(rows)]
        pieces = ((x[start:end], heights[start:end]) for start, end in pairwise(edges))
        marks = zip(x.tolist(), heights.tolist(), rows.tolist(), strict=True)
        curves.append(
            Curve(
                line.series.machine,
                "".join(_path(*piece, stepped) for piece in pieces),
                list(map(Mark._make, marks)) if len(rows) <= _MAX_MARKS else [],
            )
        )
    y_ticks = [
        Tick(at, f"{v:.6g}") for at, v in zip(y(np.array(tick_values)), tick_values, strict=True)
    ]
    x_ticks = _date_ticks(table, run_positions.tolist(), xs.tolist())
    return Chart(unit, x_ticks, y_ticks, curves, _tag_ticks(table, run_positions, xs))


def _tag_ticks(table: Table, run_positions: NDArray[np.int32], xs: RowIndices) -> list[Tick]:
    """Return the main branch's tags within the chart. Of tags that crowd, the newest is kept."""
    ticks: list[Tick] = []
    for position, name in reversed(table.branches.tags):
        is_on_main = position % 1 or table.in_history[int(position)]
        if is_on_main and run_positions[0] <= position <= run_positions[-1]:
            x = round(float(np.interp(position, run_positions, xs)))
            if not ticks or ticks[-1].at - x > _TAG_WIDTH:
                ticks.append(Tick(x, name))
    return ticks


def _downsample(table: Table, rows: RowIndices) -> RowIndices:
    """Return the lowest and highest row of each bucket of rows, which draw the same outline."""
    if len(rows) <= _MAX_POINTS:
        return rows
    size = ceil(2 * len(rows) / _MAX_POINTS)
    buckets = np.append(rows, rows[-1:].repeat(-len(rows) % size)).reshape(-1, size)
    values, each = table.value[buckets], np.arange(len(buckets))
    extremes = (buckets[each, values.argmin(1)], buckets[each, values.argmax(1)])
    return distinct(np.concatenate([*extremes, rows[[0, -1]]]))


def _date_ticks(table: Table, run_positions: Sequence[int], xs: Sequence[int]) -> list[Tick]:
    ticks, day = [], None
    for index in sorted({round(third * (len(run_positions) - 1) / 3) for third in range(4)}):
        when = table.runs[run_positions[index]].order[0]
        ticks.append(Tick(xs[index], f"{when:%H:%M}" if when.date() == day else f"{when:%Y-%m-%d}"))
        day = when.date()
    return ticks


def _path(x: RowIndices, y: RowIndices, stepped: bool) -> str:
    """Return the SVG path through these points."""
    if len(x) == 1:
        # A line of no length shows as a dot.
        return f"M{x[0]} {y[0]}h0"
    points = np.stack([x, y], 1)
    if stepped:
        points = np.stack([x.repeat(2)[1:], y.repeat(2)[:-1]], 1)
    return "M" + " ".join(_NUMERALS[points.ravel()].tolist())


def _tick_values(low: float, high: float) -> list[float]:
    """Return round numbers that enclose the values, from zero unless that flattens the curve."""
    size = max(abs(low), abs(high))
    if size < 1e-100:
        return [0, 1]
    if (low > 0 and low < 0.5 * high) or high - low < size * 1e-5:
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
