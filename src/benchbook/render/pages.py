"""Which pages there are, and what each is given to show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any, NamedTuple

from benchbook.config import Config
from benchbook.listings import ProfilerRow, RunRow
from benchbook.records import Benchmark
from benchbook.render import charts, classes, urls
from benchbook.render.environment import environment
from benchbook.render.model import Family, Line, Point, Site, grouped

# A point that links to its run costs 150 bytes, and a family can have tens of thousands.
_MARKS_ON_A_PAGE = 2400


class Page(NamedTuple):
    address: str
    template: str
    context: Mapping[str, Any] = {}


class Figure(NamedTuple):
    benchmark: Benchmark
    chart: charts.Chart


def site_files(site: Site, config: Config) -> Iterator[tuple[str, bytes]]:
    """Each file's address and bytes. The first page comes last, when its links all work."""
    for asset in sorted((files("benchbook.templates") / "static").iterdir(), key=str):
        yield f"static/{asset.name}", asset.read_bytes()
    jinja = environment(site, config)
    for page in _pages(site):
        section, slash, _ = page.address.rpartition("/")
        template = jinja.get_template(f"{page.template}.html.jinja")
        html = template.render(page.context, section=section, root="../" if slash else "")
        yield page.address, html.encode()


def _pages(site: Site) -> Iterator[Page]:
    lines_on = grouped(site.lines, lambda line: line.series.machine)
    for machine, runs in site.machines.items():
        yield from _run_pages(site, runs)
        context = {
            "machine": machine,
            "runs": runs,
            "lines": _main_lines(lines_on.get(machine, ())),
        }
        yield Page(urls.machine(machine), "machine", context)
    yield from (_family_page(site, family) for family in site.families)
    yield from _counter_pages(site)
    yield from _profiler_pages(site)
    for section in ("counters", "profilers", "benchmarks", "runs", "machines"):
        yield Page(f"{section}/index.html", section)
    yield Page("index.html", "overview")


def _run_pages(site: Site, runs: Sequence[RunRow]) -> Iterator[Page]:
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        results = site.results.get(run.id, ())
        context = {
            "run": run,
            "before": before,
            "after": after,
            "results": results,
            "suites": grouped(results, lambda point: point.series.benchmark.suite),
            "profilers": _profilers(site, results),
        }
        yield Page(urls.run(run), "run", context)


def _family_page(site: Site, family: Family) -> Page:
    whole = [line for line in family.lines if not line.series.scope]
    scoped = [line for line in family.lines if line.series.scope]
    axis = charts.run_axis(family.lines)
    marks = max(_MARKS_ON_A_PAGE // max(len(whole), 1), 1)
    by_counter = grouped(sorted(whole, key=lambda line: line.series.rank[:3]), _counter)
    figures = {
        lines[0].series.counter: [
            Figure(benchmark, charts.chart(members, axis, marks))
            for benchmark, members in grouped(lines, _benchmark).items()
        ]
        for lines in by_counter.values()
    }
    context = {
        "family": family,
        "descriptions": grouped(family.benchmarks, site.descriptions.__getitem__),
        "machines": sorted({line.series.machine for line in family.lines}),
        "main_lines": grouped(_main_lines(whole), _benchmark),
        "figures": figures,
        "anchored": {_benchmark(line): _counter(line) for line in reversed(whole)},
        "scopes": grouped(scoped, lambda line: (_benchmark(line), _counter(line))),
        "curves": [
            curve for row in figures.values() for each in row for curve in each.chart.curves
        ],
    }
    return Page(urls.family(family.benchmarks[0]), "benchmark", context)


def _counter_pages(site: Site) -> Iterator[Page]:
    for counter in site.counters:
        yield Page(urls.counter(counter), "counter", {"counter": counter})
    for old, counter in site.moved.items():
        yield _moved(urls.counter(old), urls.counter(counter), counter.name)
    for group in site.groups:
        machines = [machine for machine in site.machines if group in site.devices_of(machine)]
        yield Page(
            urls.group(group.kind, group.name), "group", {"group": group, "machines": machines}
        )
    yield Page("counters/undocumented.html", "undocumented")


def _profiler_pages(site: Site) -> Iterator[Page]:
    counters_of = grouped(site.counters, lambda counter: (counter.library, counter.profiler))
    for key, profiler in site.profilers.items():
        counters = counters_of.get(key, [])
        lines = [line for counter in counters for line in site.lines_of.get(counter.key, ())]
        run_ids = {point.run.id for line in lines for point in (*line.history, *line.branches)}
        benchmarks = set(map(_benchmark, lines))
        by_category = grouped(counters, lambda counter: counter.category or "")
        context = {
            "profiler": profiler,
            "diagram": classes.diagram(profiler, site.profilers),
            "all_members": classes.all_members(profiler, site.profilers),
            "categories": sorted(by_category.items(), key=lambda item: (not item[0], item[0])),
            "families": [
                each for each in site.families if benchmarks.intersection(each.benchmarks)
            ],
            "runs": [run for run in site.runs if run.id in run_ids],
        }
        yield Page(urls.profiler(profiler), "profiler", context)
        if profiler.listing:
            listing = classes.listing(profiler.listing)
            yield Page(urls.listing(profiler), "listing", {**context, "listing": listing})
    for name in site.bare_profilers:
        # Before any result, a definition with no library had a page of its own.
        heir = next(each for each in site.profilers.values() if each.name == name)
        for url in (urls.profiler, urls.listing) if heir.listing else (urls.profiler,):
            yield _moved(url(replace(heir, library="")), url(heir), name)


def _moved(old: str, new: str, name: str) -> Page:
    return Page(old, "moved", {"address": new, "name": name})


def _profilers(site: Site, points: Sequence[Point]) -> list[ProfilerRow]:
    counters = {point.series.counter.key: point.series.counter for point in points}
    found = {c.key[:2]: site.profiler_of(c) for c in counters.values()}
    return list(filter(None, found.values()))


def _main_lines(lines: Sequence[Line]) -> list[Line]:
    """For each benchmark and machine, the line of the main counter."""
    groups = grouped(lines, lambda line: (line.series.benchmark, line.series.machine))
    return [group[0] for group in groups.values()]


def _counter(line: Line) -> tuple[str, ...]:
    return line.series.counter.key


def _benchmark(line: Line) -> Benchmark:
    return line.series.benchmark
