"""How pages put figures and names into words."""

from typing import NamedTuple

from benchbook.dates import format_date
from benchbook.listings import RunRow
from benchbook.query.series import Series
from benchbook.render.model import Point
from benchbook.units import format_change, format_value

# Neighbouring runs differ by noise, so only a large move earns a colour.
_NOTABLE = 0.1


class Change(NamedTuple):
    text: str
    direction: str = ""
    """Better or worse, if the move is large and the counter has a direction."""


def change(point: Point) -> Change:
    before = point.previous
    if point.measurement.failed:
        return Change("failed")
    if before is None:
        return Change("first")
    if before.measurement.version != point.measurement.version:
        return Change("new version")
    text = format_change(before.value, point.value)
    if point.series.counter.better == "unknown" or abs(
        point.value - before.value
    ) <= _NOTABLE * abs(before.value):
        return Change(text)
    improved = (point.value < before.value) == (point.series.counter.better == "lower")
    return Change(text, "better" if improved else "worse")


def value(point: Point) -> str:
    return format_value(point.value, point.series.counter.unit)


def spread(point: Point) -> str:
    if not (bounds := point.spread) or not point.value:
        return ""
    return f"\N{PLUS-MINUS SIGN}{abs((bounds[1] - bounds[0]) / 2 / point.value):.1%}"


def sample_count(point: Point) -> str:
    count = len(point.measurement.samples) or point.measurement.stated.get("count")
    return f"{count:,.0f}" if count else ""


def short_commit(run: RunRow) -> str:
    return (run.commit or "")[:8]


def run_title(run: RunRow) -> str:
    return " \N{MIDDLE DOT} ".join(
        filter(None, [run.name, format_date(run.date), short_commit(run)])
    )


def commit_url(run: RunRow) -> str | None:
    """Only a web address may become a link: a file could also say `javascript:`."""
    url = run.meta.get("commit_url", "")
    return url if url.startswith(("https://", "http://")) else None


def member(series: Series, with_machine: bool) -> str:
    """What tells a series from the others of its family and counter."""
    parameters = series.benchmark.name.removeprefix(series.benchmark.family).lstrip("/@")
    machine = f"on {series.machine}" if with_machine else ""
    return " ".join(filter(None, [parameters, "/".join(series.scope), machine]))


def source(path: str) -> str:
    """The way to a file outside the project is nobody's business, so only its name is shown."""
    if path == "-":
        return "standard input"
    return path.rpartition("/")[2] if path.startswith("../") else path
