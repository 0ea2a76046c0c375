"""The geometry of charts and sparklines. The templates draw them as SVG."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from math import ceil, floor, log10
from typing import NamedTuple

from benchbook.render.model import Line, Point
from benchbook.units import readable_scale

WIDTH, HEIGHT = 520, 200
LEFT, RIGHT, TOP, BOTTOM = 52, 508, 22, 176
_INSET = 8
_SPARKLINE_POINTS = 60


class Tick(NamedTuple):
    at: float
    label: str


class Mark(NamedTuple):
    x: float
    y: float
    point: Point


class Curve(NamedTuple):
    machine: str
    path: str
    band: str
    marks: Sequence[Mark]
    breaks: Sequence[float]
    """Where a new version of the benchmark begins."""


class Chart(NamedTuple):
    unit: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    curves: Sequence[Curve]
    dense: bool


class RunAxis(NamedTuple):
    """Runs evenly spaced in their order. A page's charts share one, so that they line up."""

    x: Mapping[int, float]
    ticks: Sequence[Tick]


def run_axis(lines: Iterable[Line]) -> RunAxis:
    found = {p.run.id: p.run for line in lines for p in (*line.history, *line.branches)}
    runs = sorted(found.values(), key=lambda run: run.order)
    step = (RIGHT - LEFT - 2 * _INSET) / max(len(runs) - 1, 1)
    start = LEFT + _INSET if len(runs) > 1 else (LEFT + RIGHT) / 2
    x = {run.id: round(start + index * step, 1) for index, run in enumerate(runs)}
    picked = sorted({round(third * (len(runs) - 1) / 3) for third in range(4)}) if runs else []
    ticks, day = [], None
    for run in (runs[index] for index in picked):
        when = run.order[0]
        ticks.append(Tick(x[run.id], f"{when:%H:%M}" if when.date() == day else f"{when:%Y-%m-%d}"))
        day = when.date()
    return RunAxis(x, ticks)


def chart(lines: Sequence[Line], axis: RunAxis, marks: int) -> Chart:
    """One counter on several machines. The newest `marks` points of each link to their runs."""
    spreads = {p: p.spread or (p.value, p.value) for line in lines for p in line.history}
    values = [p.value for line in lines for p in (*line.history, *line.branches)]
    divisor, unit = readable_scale(max(map(abs, values)), lines[0].series.counter.unit)
    levels = _levels(min(values) / divisor, max(values) / divisor)

    def y(value: float) -> float:
        share = (value / divisor - levels[0]) / (levels[-1] - levels[0])
        return round(BOTTOM - min(max(share, 0), 1) * (BOTTOM - TOP), 1)

    curves = [_curve(line, spreads, axis.x, y, marks) for line in lines]
    y_ticks = [Tick(y(level * divisor), f"{level:.6g}") for level in levels]
    return Chart(unit, axis.ticks, y_ticks, curves, dense=len(axis.x) > 80)


def _curve(
    line: Line,
    spreads: Mapping[Point, tuple[float, float]],
    x: Mapping[int, float],
    y: Callable[[float], float],
    marks: int,
) -> Curve:
    versions = [list(ps) for _, ps in groupby(line.history, lambda p: p.measurement.version)]
    stepped = line.series.counter.interpolation == "step"
    paths, bands = [], []
    for points in versions:
        paths.append(_path(((x[p.run.id], y(p.value)) for p in points), stepped))
        if any(spreads[p][0] != spreads[p][1] for p in points):
            upper = [(x[p.run.id], y(spreads[p][1])) for p in points]
            lower = [(x[p.run.id], y(spreads[p][0])) for p in reversed(points)]
            bands.append(f"{_path(upper + lower)}Z")
    marked = (*line.history[-marks:], *line.branches[-marks:])
    return Curve(
        line.series.machine,
        "".join(paths),
        "".join(bands),
        [Mark(x[point.run.id], y(point.value), point) for point in marked],
        [round((x[old[-1].run.id] + x[new[0].run.id]) / 2, 1) for old, new in pairwise(versions)],
    )


def _path(points: Iterable[tuple[float, float]], stepped: bool = False) -> str:
    (x, y), *rest = points
    # The line of no length shows a lone point as a dot.
    joint = "H{:g}V{:g}" if stepped else "L{:g} {:g}"
    return f"M{x:g} {y:g}" + ("".join(joint.format(*point) for point in rest) or "h0")


def _levels(low: float, high: float) -> list[float]:
    """Round figures that enclose the values, from zero unless that would flatten them."""
    size = max(abs(low), abs(high))
    if size < 1e-100:
        return [0, 1]
    if (low > 0 and low < 0.5 * high) or high - low < size * 1e-5:
        low, high = min(low, 0), max(high, 0)
    rough = (high - low) / 5
    power = 10.0 ** floor(log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [index * step for index in range(floor(low / step), ceil(high / step) + 1)]


def sparkline(line: Line) -> str:
    """The newest values as a path in a box of 120 by 24. Small wobbles stay small."""
    values = [point.value for point in (line.history or line.branches)[-_SPARKLINE_POINTS:]]
    low, high = min(values), max(values)
    span = max(high - low, abs(high) * 0.2) or 1
    step = 116 / max(len(values) - 1, 1)
    return _path(
        (round(118 - step * back), round(12 - 20 * ((value - (low + high) / 2) / span), 1))
        for back, value in zip(range(len(values) - 1, -1, -1), values, strict=True)
    )
