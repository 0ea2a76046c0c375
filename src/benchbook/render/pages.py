"""Which files a site has. The pages that list or sum up the others are made here."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment

from benchbook.config import Config
from benchbook.judging.replay import THRESHOLD
from benchbook.judging.study import Study
from benchbook.judging.survey import survey
from benchbook.listings import RunRow
from benchbook.query.view import View
from benchbook.reading.addresses import masked
from benchbook.render import assets, data, urls, wording
from benchbook.render.benchmark_pages import benchmark_jobs, main_lines
from benchbook.render.folder import Job
from benchbook.render.model import Site, grouped
from benchbook.render.reference import ReferenceModel
from benchbook.render.reference_pages import (
    SERIES_ON_A_PAGE,
    counter_jobs,
    profiler_jobs,
    redirect_jobs,
)
from benchbook.render.renderer import Renderer
from benchbook.render.run_pages import run_jobs
from benchbook.render.stamps import Stamps, digest, step_inputs
from benchbook.store.sources import beginning
from benchbook.units import counted
from benchbook.verdicts import Change

_RUNS_ON_A_PAGE = 200
_CHANGES_ON_A_PAGE = 20
_CHANGES_IN_THE_FEED = 50
_LISTED_BYTES = 150_000
_LISTED_LINES = 4000


def site_jobs(view: View, study: Study, jinja: Environment, stamps: Stamps) -> list[Job]:
    config, site = study.config, Site(view, study, survey(study))
    reference = ReferenceModel(view, site)
    pages = Renderer(jinja, site, reference)
    jobs = [
        *_static_jobs(config, stamps),
        *_summary_jobs(site, reference, pages),
        *_archive_jobs(site, pages, stamps),
        *counter_jobs(site, reference, pages),
        *profiler_jobs(site, reference, pages),
        *benchmark_jobs(site, reference, pages),
        *_machine_jobs(site, pages),
        *run_jobs(view, site, reference, pages, stamps),
        *(_source_jobs(view, pages, stamps) if config.site.list_sources else ()),
    ]
    taken = {address for job in jobs for address in job.addresses}
    return [*jobs, *redirect_jobs(view, reference, pages, taken)]


def _static_jobs(config: Config, stamps: Stamps) -> Iterator[Job]:
    for address, path in assets.static_files(config):
        yield Job([address], partial(map, Path.read_bytes, [path]), stamps.shared)


def _summary_jobs(site: Site, reference: ReferenceModel, pages: Renderer) -> Iterator[Job]:
    families = sorted(site.families, key=lambda family: family.retired)
    failing = [each for each in site.findings if each.verdict != "suspect"]
    status = counted(len(failing), "open regression") if failing else "no open regression"
    yield pages.job(
        "index.html",
        "overview",
        families=[f for f in families if not f.retired],
        lately=_lately(site.changes),
    )
    yield pages.job(
        "changes.xml", "feed.xml", changes=site.changes[::-1][:_CHANGES_IN_THE_FEED], digest=digest
    )
    yield pages.job(
        "badges/status.svg", "badge.svg", label="benchmarks", message=status, good=not failing
    )
    yield pages.job("compare.html", "compare")
    yield from pages.paged("benchmarks/index.html", "benchmarks", families, SERIES_ON_A_PAGE)
    yield pages.job("machines/index.html", "machines")
    yield Job(["data/runs.js"], lambda: [data.script("data/runs.js", data.runs(site))])
    contents = "data/contents.js"
    yield Job([contents], lambda: [data.script(contents, data.contents(site, reference))])


def _lately(changes: Sequence[Change]) -> list[Change]:
    """The newest few. Among the last twenty, those that the gate would mind go first."""
    newest = list(changes[:-21:-1])
    large = sorted(newest, key=lambda each: all(s.magnitude < 1 + THRESHOLD for s in each.steps))
    return sorted(large[:3], key=newest.index)


def _archive_jobs(site: Site, pages: Renderer, stamps: Stamps) -> Iterator[Job]:
    def of_run(run: RunRow) -> object:
        return stamps.shared, stamps.runs[run.id], site.colours[run.machine], run.id in site.failing

    def of_change(change: Change) -> object:
        return [(of_run(site.run(step.run)), step_inputs(step)) for step in change.steps]

    yield from pages.archived("runs/index.html", "runs", site.runs, _RUNS_ON_A_PAGE, of_run)
    yield from pages.archived(
        "changes.html", "changes", site.changes, _CHANGES_ON_A_PAGE, of_change
    )


def _machine_jobs(site: Site, pages: Renderer) -> Iterator[Job]:
    lines_on = grouped(site.lines, lambda line: line.series.machine)
    for name, runs in site.machines.items():
        lines = main_lines(lines_on.get(name, ()))
        yield from pages.paged(
            urls.machine(name), "machine", lines, SERIES_ON_A_PAGE, machine=name, runs=runs
        )


def _source_jobs(view: View, pages: Renderer, stamps: Stamps) -> Iterator[Job]:
    def files(address: str, key: str, name: str) -> Iterator[bytes]:
        start = beginning(view.connection, key, _LISTED_BYTES + 1)
        text = start[:_LISTED_BYTES].decode(json.detect_encoding(start), errors="replace")
        lines = masked(text).splitlines()
        cut = len(start) > _LISTED_BYTES or len(lines) > _LISTED_LINES
        shown = None if "\0" in text else lines[:_LISTED_LINES]
        yield pages.render(address, "source", name=name, lines=shown, cut=cut)

    sources = sorted((each for files in stamps.sources.values() for each in files), reverse=True)
    for key, name in {each.digest: wording.source(each.path) for each in sources}.items():
        address = urls.source(key)
        yield Job([address], partial(files, address, key, name), digest(stamps.shared, name), True)
