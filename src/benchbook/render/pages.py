"""Which pages there are, and what each is given to show."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from benchbook.config import Config
from benchbook.listings import CounterRow, RunRow
from benchbook.records import Benchmark
from benchbook.render import charts, urls
from benchbook.render.environment import environment
from benchbook.render.model import Family, Line, Site, grouped

# A point that links to its run costs 150 bytes, and a family can have tens of thousands.
_MARKS_ON_A_PAGE = 2400


class Page(NamedTuple):
    address: str
    template: str
    context: Mapping[str, Any] = {}


class Figure(NamedTuple):
    benchmark: Benchmark
    lines: Sequence[Line]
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
    lines_of = grouped(site.lines, lambda line: line.series.counter)
    for runs in site.machines.values():
        yield from _run_pages(site, runs)
    yield from map(_family_page, site.families)
    for counter in site.counters:
        context = {"counter": counter, "lines": lines_of.get(counter, ())}
        yield Page(urls.counter(counter), "counter", context)
    yield from _profiler_pages(site, lines_of)
    lines_on = grouped(site.lines, lambda line: line.series.machine)
    for machine, runs in site.machines.items():
        lines = _main_lines(lines_on.get(machine, ()))
        yield Page(
            urls.machine(machine), "machine", {"machine": machine, "runs": runs, "lines": lines}
        )
    yield Page("counters/index.html", "counters", {"lines_of": lines_of})
    for section in ("profilers", "benchmarks", "runs", "machines"):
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
            "profilers": dict.fromkeys(site.profiler_of(p.series.counter) for p in results),
        }
        yield Page(urls.run(run), "run", context)


def _family_page(family: Family) -> Page:
    whole = [line for line in family.lines if not line.series.scope]
    scoped = [line for line in family.lines if line.series.scope]
    axis = charts.run_axis(family.lines)
    marks = max(_MARKS_ON_A_PAGE // max(len(whole), 1), 1)
    by_counter = grouped(sorted(whole, key=lambda line: line.series.rank[:3]), _counter)
    figures = {
        counter: [
            Figure(benchmark, members, charts.chart(members, axis, marks))
            for benchmark, members in grouped(lines, _benchmark).items()
        ]
        for counter, lines in by_counter.items()
    }
    context = {
        "family": family,
        "machines": sorted({line.series.machine for line in family.lines}),
        "main_lines": grouped(_main_lines(whole), _benchmark),
        "figures": figures,
        "anchored": {line.series.benchmark: line.series.counter for line in reversed(whole)},
        "scopes": grouped(scoped, lambda line: (line.series.benchmark, line.series.counter)),
        "has_branches": any(line.branches for line in whole),
        "has_versions": any(
            c.breaks for fs in figures.values() for f in fs for c in f.chart.curves
        ),
    }
    return Page(urls.family(family.benchmarks[0]), "benchmark", context)


def _profiler_pages(site: Site, lines_of: Mapping[CounterRow, Sequence[Line]]) -> Iterator[Page]:
    counters_of = grouped(site.counters, site.profiler_of)
    for profiler in site.profilers.values():
        counters = counters_of.get(profiler, [])
        lines = [line for counter in counters for line in lines_of.get(counter, ())]
        used = {point.run.id for line in lines for point in (*line.history, *line.branches)}
        context = {
            "profiler": profiler,
            "counters": counters,
            "lines_of": lines_of,
            "runs": [run for run in site.runs if run.id in used],
        }
        yield Page(urls.profiler(profiler), "profiler", context)


def _main_lines(lines: Sequence[Line]) -> list[Line]:
    """For each benchmark and machine, the line of the main counter."""
    groups = grouped(lines, lambda line: (line.series.benchmark, line.series.machine))
    return [group[0] for group in groups.values()]


def _counter(line: Line) -> CounterRow:
    return line.series.counter


def _benchmark(line: Line) -> Benchmark:
    return line.series.benchmark
