"""The pages of counters, their groups and profilers, and those that renames left behind."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchbook.query.view import View
from benchbook.records import Benchmark, Counter
from benchbook.render import classes, urls
from benchbook.render.folder import Job
from benchbook.render.model import Site, grouped
from benchbook.render.reference import ReferenceModel
from benchbook.render.renderer import Renderer
from benchbook.store import renames

SERIES_ON_A_PAGE = 250
_RECENT_RUNS = 20


def counter_jobs(site: Site, reference: ReferenceModel, pages: Renderer) -> Iterator[Job]:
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


def profiler_jobs(site: Site, reference: ReferenceModel, pages: Renderer) -> Iterator[Job]:
    counters_of = grouped(reference.counters, lambda counter: counter.key[:2])
    for key, profiler in reference.profilers.items():
        counters = counters_of.get(key, [])
        lines = [line for counter in counters for line in reference.lines_of.get(counter.key, ())]
        used = np.zeros(len(site.runs), bool)
        for line in lines:
            used[site.table.run[site.table.sound(line.position)]] = True
        benchmarks = {line.series.benchmark for line in lines}
        by_category = grouped(counters, lambda counter: counter.category or "")
        yield pages.job(
            urls.profiler(profiler),
            "profiler",
            profiler=profiler,
            diagram=classes.diagram(profiler, reference.profilers),
            all_members=classes.all_members(profiler, reference.profilers),
            categories=sorted(by_category.items(), key=lambda item: (not item[0], item[0])),
            families=[each for each in site.families if benchmarks.intersection(each.benchmarks)],
            runs=[site.runs[place] for place in np.flatnonzero(used)[::-1][:_RECENT_RUNS]],
            run_count=int(used.sum()),
        )
        if profiler.listing:
            listing = classes.listing(profiler.listing)
            yield pages.job(urls.listing(profiler), "listing", profiler=profiler, listing=listing)
    yield pages.job("profilers/index.html", "profilers")


def redirect_jobs(
    view: View, reference: ReferenceModel, pages: Renderer, taken: set[str]
) -> Iterator[Job]:
    """An address that a page once had leads to its heir, unless another page has it now."""
    moves = {urls.counter(old): urls.counter(new) for old, new in reference.moved.items()}
    for name in reference.bare_profilers:
        heir = next(each for each in reference.profilers.values() if each.name == name)
        for url in (urls.profiler, urls.listing) if heir.listing else (urls.profiler,):
            moves[url(replace(heir, library=""))] = url(heir)
    moves |= {_address(old): _address(new) for old, new in renames.redirects(view.connection)}
    for old, new in moves.items():
        if old not in taken and new in taken:
            yield pages.job(old, "moved", target=new)


def _address(thing: Benchmark | Counter | str) -> str:
    if isinstance(thing, Counter):
        profiler = thing.profiler
        return urls.counter_by_key(profiler.library, profiler.name, thing.name, thing.dimension)
    return urls.family(thing) if isinstance(thing, Benchmark) else urls.machine(thing)
