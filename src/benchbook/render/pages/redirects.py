"""Redirect pages, which lead from the addresses before a rename or a reingest to new ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from benchbook.query.view import View
from benchbook.records import Benchmark, Counter
from benchbook.render import urls
from benchbook.render.environment import Renderer
from benchbook.render.model import grouped
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel
from benchbook.store import renames, state

_Named = Benchmark | Counter


def redirect_jobs(
    view: View, reference: ReferenceModel, pages: Renderer, taken: set[str]
) -> Iterator[Job]:
    """Yield a redirect from each old address to the new one, unless a page now has the old one."""
    moves = dict(_after_reingest(view))
    moves |= {urls.counter(old): urls.counter(new) for old, new in reference.moved.items()}
    for successor in reference.bare_profilers:
        for url in (urls.profiler, urls.listing) if successor.listing else (urls.profiler,):
            moves[url(replace(successor, library=""))] = url(successor)
    moves |= {_address(old): _address(new) for old, new in renames.redirects(view.connection)}
    for old, new in moves.items():
        if old not in taken and new in taken:
            yield pages.job(old, "moved", target=new)


def _after_reingest(view: View) -> Iterator[tuple[str, str]]:
    """Yield each replaced page's address with that of its one namesake, or else of its list."""
    replaced = state.replaced(view.connection)
    kinds: list[tuple[Sequence[_Named], Iterable[_Named], str]] = [
        (replaced.benchmarks, view.benchmarks.values(), "benchmarks/index.html"),
        (replaced.counters, view.stored_counters.values(), "counters/index.html"),
    ]
    for old, present, listing in (each for each in kinds if each[0]):
        by_name = grouped(present, attrgetter("name"))
        for each in old:
            namesakes = by_name.get(each.name, ())
            yield _address(each), _address(namesakes[0]) if len(namesakes) == 1 else listing


def _address(item: Benchmark | Counter | str) -> str:
    if isinstance(item, Counter):
        profiler = item.profiler
        return urls.counter_by_key(profiler.library, profiler.name, item.name, item.dimension)
    return urls.family(item) if isinstance(item, Benchmark) else urls.machine(item)
