"""The summary pages: the overview, releases, lists, machines, sources, feed and badge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from benchbook.analysis.index import indexes
from benchbook.analysis.releases import Release, releases
from benchbook.digests import digest
from benchbook.names import same_commit
from benchbook.query.view import View
from benchbook.readers.screening import masked
from benchbook.render import charts, data, glance, urls, wording
from benchbook.render.digests import Digests, step_inputs
from benchbook.render.environment import Renderer
from benchbook.render.model import Site, grouped
from benchbook.render.output import Job
from benchbook.render.pages.benchmarks import main_lines
from benchbook.render.pages.counters import SERIES_ON_A_PAGE
from benchbook.render.reference import ReferenceModel
from benchbook.results import Change, Judgement, RunRow, Step
from benchbook.stats.gate import DEFAULT_THRESHOLD
from benchbook.store import contents
from benchbook.text import decode
from benchbook.units import counted

RECENT_RUNS = 10
_RUNS_ON_A_PAGE = 200
_CHANGES_ON_A_PAGE = 20
_CHANGES_IN_THE_FEED = 50
_LISTED_BYTES = 150_000
_LISTED_LINES = 4000


def summary_jobs(
    site: Site,
    reference: ReferenceModel,
    pages: Renderer,
    digests: Digests,
    guides: Sequence[tuple[str, str, str]],
) -> Iterator[Job]:
    """Yield the jobs for the overview, releases, feed, status badge, indexes and shared data."""
    families = sorted(site.families, key=lambda family: family.retired)
    count, over = len(site.open_changes), sum(e.status == "over budget" for e in site.alerts)
    failing = len({each.failure.benchmark for each in site.failing_now})
    status = counted(count, "open regression") if count else "no open regression"
    status += f", {over:,} over budget" if over else ""
    status += f", {failing:,} failing" if failing else ""
    current = {name: site.indexes[name] for name in site.current_machines if name in site.indexes}
    yield pages.job(
        "index.html",
        "overview",
        families=[f for f in families if not f.retired],
        groups=glance.companions(site, current),
        failing=failing,
        urgent=sorted(site.open_changes, key=lambda each: -each.findings[0].lead.magnitude),
        lately=_recent_changes(site),
    )
    yield pages.job(
        "releases.html", "releases", releases=partial(_releases, site), same_commit=same_commit
    )
    yield pages.job(
        "changes.xml", "feed.xml", changes=site.changes[::-1][:_CHANGES_IN_THE_FEED], digest=digest
    )
    yield pages.job(
        "badges/status.svg",
        "badge.svg",
        label="benchmarks",
        message=status,
        good=not (count or over or failing),
    )
    yield pages.job("compare.html", "compare")
    yield from pages.paged("benchmarks/index.html", "benchmarks", families, SERIES_ON_A_PAGE)
    yield pages.job("machines/index.html", "machines")
    yield Job(["data/contents.js"], partial(_contents_script, site, reference))
    for address, content, key in (
        ("data/runs.js", partial(data.runs, site), "runs"),
        ("data/search.js", partial(data.search, site, reference, digests.sources, guides), "files"),
    ):
        earlier = [urls.chunk(address, n) for n in range(len(site.runs) // data.CHUNK_RUNS)]
        yield Job([*earlier, address], partial(_chunked_scripts, earlier, address, content, key))


def _contents_script(site: Site, reference: ReferenceModel) -> Iterator[bytes]:
    yield data.script("data/contents.js", data.contents(site, reference))


def _chunked_scripts(
    earlier: Sequence[str], address: str, make: Callable[[], dict[str, Any]], key: str
) -> Iterator[bytes]:
    """Yield each full chunk of the content's list `key`, and then the content with the rest."""
    content = make()
    for number, each in enumerate(earlier):
        yield data.script(each, content[key][number * data.CHUNK_RUNS :][: data.CHUNK_RUNS])
    rest = content[key][len(earlier) * data.CHUNK_RUNS :]
    yield data.script(address, content | {key: rest, "earlier": earlier})


def _recent_changes(site: Site) -> list[Change]:
    """Return three recent changes that are not open, preferring large ones, the newest first."""
    recent = [
        each
        for each in site.changes[:-21:-1]
        if each.status != "open" and not site.context.is_retired(site.run(each.steps[0].run))
    ]
    least = 1 + DEFAULT_THRESHOLD
    chosen = sorted(recent, key=lambda each: all(s.magnitude < least for s in each.steps))[:3]
    return [each for each in recent if each in chosen]


def _releases(site: Site) -> dict[str, list[Release]]:
    """Return each long-lived branch's own releases, the newest first."""
    main = list(releases(site.context, site.indexes, site.changes))
    found, on_main = {site.branches.main: main[::-1]}, {each.tag.name for each in main} - {""}
    for branch in site.branches.long_lived[1:]:
        context = site.context.for_branch(branch)
        own = releases(context, indexes(context), site.branch_changes.get(branch, ()))
        found[branch] = [each for each in own if each.tag.name not in on_main][::-1]
    return {branch: each for branch, each in found.items() if each}


def archive_jobs(site: Site, pages: Renderer, digests: Digests) -> Iterator[Job]:
    """Yield the jobs for the paginated lists of runs and of changes."""

    def chart_inputs(move: Step | Judgement) -> object:
        series = site.series_of(move)
        steps = (each.step for each in site.steps_of.get(series, ()))
        return charts.beside_step(site.table, series, move, steps)

    def change_inputs(change: Change) -> object:
        return [
            [(_run_inputs(site, digests, site.run(e.run)), step_inputs(e)) for e in change.steps],
            [replace(each, runs=()) for each in change.notes],
            [chart_inputs(each.lead) for each in change.findings[:5]],
        ]

    yield from run_list_jobs(site, pages, digests, "runs/index.html", site.runs)
    yield from pages.archived(
        "changes.html", "changes", site.changes, _CHANGES_ON_A_PAGE, change_inputs, has_preface=True
    )


def _run_inputs(site: Site, digests: Digests, run: RunRow) -> object:
    return digests.shared, digests.runs[run.id], site.colours[run.machine], run.id in site.failing


def run_list_jobs(
    site: Site,
    pages: Renderer,
    digests: Digests,
    address: str,
    runs: Sequence[RunRow],
    **owner: str,
) -> Iterator[Job]:
    """Yield the jobs for a list of runs. `owner` gives the `name` and `page` that it belongs to."""
    inputs = partial(_run_inputs, site, digests)
    return pages.archived(address, "runs", runs, _RUNS_ON_A_PAGE, inputs, owner=owner)


def older_runs(
    site: Site, pages: Renderer, digests: Digests, runs: Sequence[RunRow], name: str, page: str
) -> tuple[str, Iterable[Job]]:
    """Return the address of the list of all a page's runs, and the jobs if it needs its own."""
    if len(runs) <= RECENT_RUNS or len(runs) == len(site.runs):
        return "runs/index.html", ()
    address = urls.runs_of(page)
    return address, run_list_jobs(site, pages, digests, address, runs, name=name, page=page)


def machine_jobs(site: Site, pages: Renderer, digests: Digests) -> Iterator[Job]:
    lines_on = grouped(site.lines, lambda line: line.series.machine)
    for name, runs in site.machines.items():
        lines, page = main_lines(lines_on.get(name, ())), urls.machine(name)
        all_runs, jobs = older_runs(site, pages, digests, runs, name, page)
        yield from jobs
        yield from pages.paged(
            page,
            "machine",
            lines,
            SERIES_ON_A_PAGE,
            machine=name,
            runs=runs[: -RECENT_RUNS - 1 : -1],
            all_runs=all_runs,
        )


def source_jobs(view: View, pages: Renderer, digests: Digests) -> Iterator[Job]:
    """Yield a job for each source file's listing."""

    def files(address: str, key: str, name: str) -> Iterator[bytes]:
        try:
            start = contents.load(view.connection, key)
        except contents.NotKeptError:
            start = b"The book has no copy of this file: [retention] left it behind."
        text = decode(start[:_LISTED_BYTES])
        lines = masked(text).splitlines()
        cut = len(start) > _LISTED_BYTES or len(lines) > _LISTED_LINES
        shown = None if "\0" in text else lines[:_LISTED_LINES]
        yield pages.render(address, "source", name=name, lines=shown, cut=cut)

    sources = sorted((each for files in digests.sources.values() for each in files), reverse=True)
    for key, name in {each.digest: wording.source(each.path) for each in sources}.items():
        address = urls.source(key)
        yield Job([address], partial(files, address, key, name), digest(digests.shared, name), True)
