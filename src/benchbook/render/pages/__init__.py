"""Lists the files of a site. Each kind of page has a module that yields the jobs to write it."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchbook.analysis.all_verdicts import all_verdicts
from benchbook.config import Config
from benchbook.query.view import View
from benchbook.render import assets
from benchbook.render.digests import Digests
from benchbook.render.environment import Renderer
from benchbook.render.model import Site, load_context
from benchbook.render.output import Job
from benchbook.render.pages.benchmarks import benchmark_jobs
from benchbook.render.pages.counters import counter_jobs
from benchbook.render.pages.guides import guide_jobs, load_guides, search_entries
from benchbook.render.pages.overview import archive_jobs, machine_jobs, source_jobs, summary_jobs
from benchbook.render.pages.profilers import profiler_jobs
from benchbook.render.pages.redirects import redirect_jobs
from benchbook.render.pages.runs import run_jobs
from benchbook.render.reference import ReferenceModel


def site_jobs(view: View, config: Config, digests: Digests) -> list[Job]:
    """Return the jobs that write every file of the site."""
    context = load_context(view, config)
    site = Site(view, context, all_verdicts(context))
    reference = ReferenceModel(view, site)
    guides = load_guides(config)
    pages = Renderer(site, reference, guides)
    jobs = [
        *_static_jobs(config, digests),
        *summary_jobs(site, reference, pages, digests, search_entries(guides)),
        *guide_jobs(view, site, reference, pages, guides),
        *archive_jobs(site, pages, digests),
        *counter_jobs(site, reference, pages),
        *profiler_jobs(site, reference, pages, digests),
        *benchmark_jobs(view, site, reference, pages, digests),
        *machine_jobs(site, pages, digests),
        *run_jobs(view, site, reference, pages, digests),
        *(source_jobs(view, pages, digests) if config.site.list_sources else ()),
    ]
    taken = {address for job in jobs for address in job.addresses}
    return [*jobs, *redirect_jobs(view, reference, pages, taken)]


def _static_jobs(config: Config, digests: Digests) -> Iterator[Job]:
    def joined(paths: Sequence[Path]) -> Iterator[bytes]:
        yield b"".join(map(Path.read_bytes, paths))

    for address, paths in assets.static_files(config):
        yield Job([address], partial(joined, paths), digests.shared)
