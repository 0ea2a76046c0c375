"""How pages put figures and names into words."""

import re
from urllib.parse import quote

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.names import short_hash
from benchbook.query.series import Series
from benchbook.records import WITHIN
from benchbook.render.model import Site
from benchbook.results import RunRow
from benchbook.units import format_change, format_value

# XML has no way to write these.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def value(site: Site, row: int) -> str:
    unit = site.table.all_series[site.table.series[row]].counter.unit
    return format_value(float(site.table.value[row]), unit)


def change(site: Site, row: int) -> str:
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
    """The first line of its commit's message."""
    line = run.meta.get("message", "").strip().partition("\n")[0]
    return f"{line[:99]}\N{HORIZONTAL ELLIPSIS}" if line[100:] else line


def commit_url(config: Config, run: RunRow) -> str | None:
    """Only a web address may become a link: a file could also say `javascript:`."""
    if run.commit and (home := config.site.repository):
        pattern = home if "{commit}" in home else f"{_bare(home)}/commit/{{commit}}"
        return pattern.replace("{commit}", quote(run.commit, safe=""))
    url = run.meta.get("commit_url", "")
    return url if url.startswith(("https://", "http://")) else None


def range_url(config: Config, before: RunRow, after: RunRow) -> str | None:
    """GitHub, GitLab and Gitea all list the commits between two at this address."""
    home, found, _ = (commit_url(config, after) or "").rpartition("/commit/")
    if not (found and before.commit and after.commit) or before.commit == after.commit:
        return None
    return f"{home}/compare/{quote(before.commit, safe='')}...{quote(after.commit, safe='')}"


def _bare(repository: str) -> str:
    return repository.rstrip("/").removesuffix(".git")


def member(series: Series, with_machine: bool) -> str:
    """What tells a series from the others of its family and counter."""
    parameters = series.benchmark.name.removeprefix(series.benchmark.family).lstrip("/@")
    machine = f"on {series.machine}" if with_machine else ""
    return " ".join(filter(None, [parameters, WITHIN.join(series.scope), machine]))


def source(path: str) -> str:
    """The way to a file outside the project is nobody's business, so only its name is shown."""
    if path == "-":
        return "standard input"
    return path.rpartition("/")[2] if path.startswith("../") else path


def for_xml(text: str) -> str:
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)
