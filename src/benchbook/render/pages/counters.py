"""The pages of counters, and of their categories, devices and counter sets."""

from collections.abc import Iterator

from benchbook.render import urls
from benchbook.render.environment import Renderer
from benchbook.render.model import Site
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel

SERIES_ON_A_PAGE = 250


def counter_jobs(site: Site, reference: ReferenceModel, pages: Renderer) -> Iterator[Job]:
    """Yield the jobs for each counter's and group's page, and for the lists of counters."""
    for counter in reference.counters:
        lines = sorted(reference.lines_of.get(counter.key, ()), key=lambda line: line.retired)
        yield from pages.paged(
            urls.counter(counter), "counter", lines, SERIES_ON_A_PAGE, counter=counter
        )
    for group in reference.groups:
        machines = [name for name in site.machines if group in reference.devices_of(name)]
        yield pages.job(urls.group(group.kind, group.name), "group", group=group, machines=machines)
    yield pages.job("counters/undocumented.html", "undocumented")
    counters = sorted(reference.counters, key=lambda each: each.key not in reference.lines_of)
    yield from pages.paged("counters/index.html", "counters", counters, 2 * SERIES_ON_A_PAGE)
