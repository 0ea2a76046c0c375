"""Formats values, names and links for pages. Templates see this module as `say`."""

import re
from urllib.parse import quote

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.names import short_hash
from benchbook.query.series import Series
from benchbook.records import WITHIN
from benchbook.render.model import Site
from benchbook.results import Change, RunRow, Step, describe_range
from benchbook.units import format_change, format_value

# XML cannot represent these characters.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def value(site: Site, row: int) -> str:
    """Format a row's value with its unit."""
    unit = site.table.all_series[site.table.series[row]].counter.unit
    return format_value(float(site.table.value[row]), unit)


def change(site: Site, row: int) -> str:
    """Format the change from the series' previous value to this row's."""
    table, before = site.table, site.previous[row]
    if before < 0:
        return "first"
    if table.version[before] != table.version[row]:
        return "new version"
    return format_change(float(table.value[before]), float(table.value[row]))


def short_commit(commit: str | None) -> str:
    return short_hash(commit, 8)


def run_title(run: RunRow) -> str:
    parts = [run.name, format_date(run.date), short_commit(run.commit)]
    return " \N{MIDDLE DOT} ".join(filter(None, parts))


def subject(run: RunRow) -> str:
    """Return the first line of the run's commit message, cut to 100 characters."""
    line = run.meta.get("message", "").strip().partition("\n")[0]
    return f"{line[:99]}\N{HORIZONTAL ELLIPSIS}" if len(line) > 100 else line


def commit_url(config: Config, run: RunRow) -> str | None:
    """Return the URL of the run's commit. A file's URL must be HTTP(S), never `javascript:`."""
    if run.commit and (home := config.site.repository):
        pattern = home if "{commit}" in home else f"{_repository_url(home)}/commit/{{commit}}"
        return pattern.replace("{commit}", quote(run.commit, safe=""))
    url = run.meta.get("commit_url", "")
    return url if url.startswith(("https://", "http://")) else None


def range_url(config: Config, before: RunRow, after: RunRow) -> str | None:
    """Return the URL of the commits between two runs, as on GitHub, GitLab and Gitea."""
    home, found, _ = (commit_url(config, after) or "").rpartition("/commit/")
    if not (found and before.commit and after.commit) or before.commit == after.commit:
        return None
    return f"{home}/compare/{quote(before.commit, safe='')}...{quote(after.commit, safe='')}"


def _repository_url(repository: str) -> str:
    return repository.rstrip("/").removesuffix(".git")


def member(series: Series, with_machine: bool) -> str:
    """Return the label that distinguishes a series from others of its family and counter."""
    parameters = series.benchmark.name.removeprefix(series.benchmark.family).lstrip("/@")
    machine = f"on {series.machine}" if with_machine else ""
    return " ".join(filter(None, [parameters, WITHIN.join(series.scope), machine]))


def source(path: str) -> str:
    """Return a source's path for display. For privacy, a file outside the project is just named."""
    if path == "-":
        return "standard input"
    return path.rpartition("/")[2] if path.startswith("../") else path


def for_xml(text: str) -> str:
    """Replace the characters that XML cannot represent."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def extent(of: Change | Step) -> str:
    """Describe the range of a change or step, or return "" if it may be just one commit."""
    return describe_range(of)


def first_step(of: Change) -> Step:
    """Return the step whose range is the change's own."""
    return min(
        of.steps,
        key=lambda s: (
            s.commit != of.commit,
            s.previous_commit != of.previous_commit,
            s.give_or_take,
        ),
    )
