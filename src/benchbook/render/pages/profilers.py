"""A profiler class's page: its ancestry, inherited members and source listing."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from benchbook.definitions import Member
from benchbook.render import urls
from benchbook.render.environment import Renderer
from benchbook.render.model import Site, grouped
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel
from benchbook.results import ProfilerRow

Profilers = Mapping[tuple[str, str], ProfilerRow]

_RECENT_RUNS = 20
_ROW, _GAP, _LETTER, _LONGEST = 36, 48, 8, 40


class Inherited(NamedTuple):
    member: Member
    owner: ProfilerRow
    position: int
    """Among its owner's members."""


class Box(NamedTuple):
    label: str
    profiler: ProfilerRow | None
    x: int
    y: int
    width: int


class Diagram(NamedTuple):
    boxes: list[Box]
    arrows: list[str]
    width: int
    height: int


def profiler_jobs(site: Site, reference: ReferenceModel, pages: Renderer) -> Iterator[Job]:
    counters_of = grouped(reference.counters, lambda counter: counter.key[:2])
    for key, profiler in reference.profilers.items():
        counters = counters_of.get(key, [])
        lines = [line for counter in counters for line in reference.lines_of.get(counter.key, ())]
        used = np.zeros(len(site.runs), bool)
        for line in lines:
            used[site.table.run[site.table.valid_rows(line.position)]] = True
        benchmarks = {line.series.benchmark for line in lines}
        by_category = grouped(counters, lambda counter: counter.category or "")
        yield pages.job(
            urls.profiler(profiler),
            "profiler",
            profiler=profiler,
            diagram=_diagram(profiler, reference.profilers),
            all_members=_all_members(profiler, reference.profilers),
            categories=sorted(by_category.items(), key=lambda item: (not item[0], item[0])),
            families=[each for each in site.families if benchmarks.intersection(each.benchmarks)],
            runs=[site.runs[place] for place in np.flatnonzero(used)[::-1][:_RECENT_RUNS]],
            run_count=int(used.sum()),
        )
        if profiler.listing:
            listing = _highlight(profiler.listing)
            yield pages.job(urls.listing(profiler), "listing", profiler=profiler, listing=listing)
    yield pages.job("profilers/index.html", "profilers")


def _generations(profiler: ProfilerRow, profilers: Profilers) -> list[list[str]]:
    """The names of the class, of its bases, of theirs and so on. Each comes once."""
    generations, seen = [[profiler.name]], {profiler.name}
    while True:
        known = filter(None, (profilers.get((profiler.library, name)) for name in generations[-1]))
        older = list(
            dict.fromkeys(name for each in known for name in each.bases if name not in seen)
        )
        if not older:
            return generations
        generations.append(older)
        seen.update(older)


def _all_members(profiler: ProfilerRow, profilers: Profilers) -> list[Inherited]:
    """Its own members and those it inherits, by name. A nearer one hides a farther one."""
    found: list[Inherited] = []
    for generation in _generations(profiler, profilers):
        hidden = {each.member.name for each in found}
        for owner in filter(None, (profilers.get((profiler.library, name)) for name in generation)):
            found += (
                Inherited(member, owner, position)
                for position, member in enumerate(owner.members)
                if member.name not in hidden and (owner is profiler or _is_inherited(member, owner))
            )
    return sorted(found, key=lambda each: each.member.name.casefold())


def _is_inherited(member: Member, owner: ProfilerRow) -> bool:
    return member.name.removeprefix("~") != owner.name.rpartition("::")[2]


def _diagram(profiler: ProfilerRow, profilers: Profilers) -> Diagram | None:
    """Ancestors to the left and direct descendants to the right, each pointing at its bases."""
    family = {
        name: each for (library, name), each in profilers.items() if library == profiler.library
    }
    columns = _generations(profiler, profilers)[::-1]
    placed = {name for column in columns for name in column}
    if heirs := [
        n for n, each in family.items() if profiler.name in each.bases and n not in placed
    ]:
        columns.append(heirs)
    if len(columns) == 1:
        return None
    boxes, x, height = {}, 1, max(map(len, columns)) * _ROW
    for column in columns:
        labels = [name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1]}…" for name in column]
        width = max(map(len, labels)) * _LETTER + 24
        for row, (name, label) in enumerate(zip(column, labels, strict=True)):
            y = (height - len(column) * _ROW) // 2 + row * _ROW + _ROW // 2
            boxes[name] = Box(label, family.get(name), x, y, width)
        x += width + _GAP
    return Diagram(list(boxes.values()), list(_arrows(boxes)), x - _GAP + 1, height)


def _arrows(boxes: Mapping[str, Box]) -> Iterator[str]:
    for box in boxes.values():
        for base in filter(None, map(boxes.get, box.profiler.bases if box.profiler else ())):
            if (end := base.x + base.width) < box.x:
                yield f"M{box.x} {box.y}H{end + _GAP // 2}V{base.y}H{end + 9}v-5l-9 5l9 5v-5"


def _highlight(text: str) -> Markup:
    """Highlighted C++, in which line 12 has the anchor `L-12`."""
    # Few books have a listing, and Pygments is slow to import.
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import CppLexer

    formatter = HtmlFormatter(linenos="inline", linespans="L", cssclass="listing")
    return Markup(highlight(text, CppLexer(stripnl=False), formatter))
