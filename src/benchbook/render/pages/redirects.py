"""The pages that renames leave behind, which lead to the new addresses."""

from collections.abc import Iterator
from dataclasses import replace

from benchbook.query.view import View
from benchbook.records import Benchmark, Counter
from benchbook.render import urls
from benchbook.render.environment import Renderer
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel
from benchbook.store import renames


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
