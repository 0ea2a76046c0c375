"""A family's page, the data behind its interactive chart, and its badge."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from benchbook.digests import digest
from benchbook.query.series import Series
from benchbook.query.table import RowIndices
from benchbook.query.view import View
from benchbook.records import WITHIN, Note
from benchbook.render import charts, data, stacks, urls
from benchbook.render.digests import Digests
from benchbook.render.environment import Renderer
from benchbook.render.model import Family, Line, Site, grouped
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel
from benchbook.results import CounterRow, RunRow, Step
from benchbook.units import format_value

_CURVES_ON_A_PAGE = 24
_FIGURES_ON_A_SITE = 2000
"""Scripts replace a family's figures, so a site of very many families draws fewer for each."""
_ROWS_ON_A_PAGE = 200
_CHANGES_ON_A_PAGE = 30
_LINES_IN_A_SCRIPT = 16


class Figure(NamedTuple):
    series: Series
    """One of those that it shows. They differ only in their machines."""
    chart: charts.Chart


class Matrix(NamedTuple):
    """The newest values of a family's variants, each a benchmark on a machine, by counter."""

    counters: Sequence[CounterRow]
    variants: Sequence[Mapping[tuple[str, str, str, str], Line]]
    """Each variant's lines, by their counters' keys."""
    best: Container[Line]
    behind: Container[Line]
    """The lines whose newest commit is older than the others'. None of them is the best."""


class _Part(NamedTuple):
    """Some lines of a family, whose points are loaded together."""

    lines: Sequence[Line]
    address: str
    earlier: Mapping[str, int]
    """By its address, the number of each full chunk of runs in which they have points."""


def figure(site: Site, lines: Sequence[Line]) -> Figure:
    tracks = [charts.track(site.table, line.position) for line in lines]
    budgets = (site.context.rules[line.position].budget for line in lines)
    series, levels = lines[0].series, [each.value for each in budgets if each]
    return Figure(series, charts.chart(site.timeline, tracks, series.counter.unit, levels))


def benchmark_jobs(
    view: View, site: Site, reference: ReferenceModel, pages: Renderer, digests: Digests
) -> Iterator[Job]:
    """Yield the jobs for each family's page, data scripts and badge."""
    leading = grouped(
        (step for each in reversed(site.changes) for step in each.steps if step.leads),
        lambda step: (step.suite, step.family),
    )

    details, last = stacks.load_details(view, site), len(site.runs) // data.CHUNK_RUNS
    alerts = defaultdict(list)
    for finding in site.alerts:
        for key in {(each.suite, each.family) for each in finding.moves}:
            alerts[key].append(finding)
    earlier = range(last * data.CHUNK_RUNS)
    earlier_inputs = digest(
        digests.whole if any(map(site.looks_ahead, earlier)) else digests.shared,
        [digests.runs[site.runs[position].id] for position in earlier],
    )

    def files(family: Family, page: str, parts: Sequence[_Part], badge: str) -> Iterator[bytes]:
        key = family.suite, family.name
        variables = _page_variables(site, reference, family, leading.get(key, []))
        variables["findings"] = alerts.get(key, ())
        breakdowns = stacks.breakdowns(site, details, family)
        yield pages.render(page, "benchmark", breakdowns=breakdowns, **variables)
        for number, part in enumerate(parts):
            [points], index = (
                _chunks(site, part, [last]),
                {} if number else _chart_index(site, family),
            )
            yield data.script(part.address, {**points, "earlier": list(part.earlier), **index})
        message = _newest(family.shown) if family.shown else "no result"
        message, good = ("failed", False) if family.is_failing else (message, None)
        if family.is_failing and (reason := family.outages[0].failure.message.strip()):
            message += f": {reason.splitlines()[-1]}"
        yield pages.render(badge, "badge.svg", label=family.name, message=message, good=good)

    for family in site.families:
        page, badge = urls.family(family.benchmarks[0]), urls.badge(family.benchmarks[0])
        parts = list(_parts(site, family, page))
        make = partial(files, family, page, parts, badge)
        yield Job([page, *(e.address for e in parts), badge], make, batch=pages.batch([family]))
        for part in (each for each in parts if each.earlier):
            inputs = digest(earlier_inputs, [line.series.key for line in part.lines])
            yield Job(list(part.earlier), partial(_earlier_scripts, site, part), inputs)


def _newest(line: Line) -> str:
    return format_value(line.value, line.series.counter.unit)


def _parts(site: Site, family: Family, page: str) -> Iterator[_Part]:
    full = len(site.runs) // data.CHUNK_RUNS
    for number, start in enumerate(range(0, len(family.lines), _LINES_IN_A_SCRIPT)):
        lines, address = family.lines[start : start + _LINES_IN_A_SCRIPT], urls.script(page, number)
        runs = [site.table.run[site.table.valid_rows(line.position)] for line in lines if full]
        counts = np.bincount(np.concatenate(runs) // data.CHUNK_RUNS)[:full] if runs else ()
        chunks = [number for number, count in enumerate(counts) if count]
        yield _Part(lines, address, {urls.chunk(address, n): n for n in chunks})


def _earlier_scripts(site: Site, part: _Part) -> Iterator[bytes]:
    return map(data.script, part.earlier, _chunks(site, part, part.earlier.values()))


def _chunks(site: Site, part: _Part, numbers: Iterable[int]) -> Iterator[dict[str, Any]]:
    """Yield the points of a part's lines in each of these chunks of runs."""
    rows = [site.table.valid_rows(line.position) for line in part.lines]
    runs = [site.table.run[each] for each in rows]
    for number in numbers:
        edges = np.array([number, number + 1], np.int32) * data.CHUNK_RUNS
        own = (a[slice(*b.searchsorted(edges).tolist())] for a, b in zip(rows, runs, strict=True))
        yield {"points": [_points(site, each) if len(each) else None for each in own]}


def main_lines(lines: Sequence[Line]) -> list[Line]:
    """Return the main counter's line for each benchmark and machine. Retired lines come last."""
    groups = grouped(lines, lambda line: (line.series.benchmark, line.series.machine))
    current = (min(group, key=lambda line: line.retired) for group in groups.values())
    return sorted(current, key=lambda line: line.retired)


def _page_variables(
    site: Site, reference: ReferenceModel, family: Family, steps: Sequence[Step]
) -> dict[str, Any]:
    main = main_lines(family.lines)
    listed = grouped(main[:_ROWS_ON_A_PAGE], lambda line: line.series.benchmark)
    scoped = [line for line in family.lines if line.series.scope]
    whole = [line for line in family.lines if not line.series.scope]
    # A family of one benchmark has room to chart all its counters.
    drawn = (main if len(family.benchmarks) > 1 else whole or main)[:_CURVES_ON_A_PAGE]
    groups = grouped(drawn, lambda line: line.series.key[:3]).values()
    most = max(_FIGURES_ON_A_SITE // len(site.families), 1)
    return {
        "family": family,
        "descriptions": grouped(family.benchmarks, reference.descriptions.__getitem__),
        "figures": [figure(site, lines) for lines in islice(groups, most)],
        "matrix": _matrix(site, family, whole),
        "machines": {line.series.machine for line in whole},
        "listed": listed,
        "unlisted": [each for each in family.benchmarks if each not in listed],
        "counters": _counters(family),
        "scopes": grouped(
            scoped[:_ROWS_ON_A_PAGE], lambda line: (line.series.benchmark, line.series.counter.key)
        ),
        "more_scopes": len(scoped[_ROWS_ON_A_PAGE:]),
        "steps": [s for n, s in enumerate(steps) if n < _CHANGES_ON_A_PAGE or s.status == "open"],
        "step_count": len(steps),
        "notes": _notes(site, family),
    }


def _matrix(site: Site, family: Family, whole: Sequence[Line]) -> Matrix | None:
    lines = [line for line in whole if not line.retired] or whole
    by_counter = grouped(lines, lambda line: line.series.counter.key)
    if len(by_counter) < 2:
        return None
    variants = grouped(lines, lambda line: (line.series.benchmark, line.series.machine))
    slots = {
        line: site.timeline.slots[site.table.run[line.latest]]
        for line in lines
        if site.table.run_of(line.latest).commit
    }
    best, behind = set(), set()
    for own in by_counter.values():
        newest = max(slots.get(line, 0) for line in own)
        behind |= {line for line in own if slots.get(line, newest) < newest}
        current = [line for line in own if line not in behind and not site.outage(line)]
        values = [line.value for line in current]
        if len(set(values)) > 1 and (better := site.context.better(own[0].position)) != "unknown":
            top = min(values) if better == "lower" else max(values)
            best |= {line for line, value in zip(current, values, strict=True) if value == top}
    return Matrix(
        [each for each in _counters(family) if each.key in by_counter],
        [{e.series.counter.key: e for e in own} for own in variants.values()][:_ROWS_ON_A_PAGE],
        best,
        behind,
    )


def _counters(family: Family) -> list[CounterRow]:
    lines = sorted(family.lines, key=lambda line: (line.retired, line.series.rank[:3]))
    return [
        each[0].series.counter for each in grouped(lines, lambda e: e.series.counter.key).values()
    ]


def _notes(site: Site, family: Family) -> list[tuple[RunRow, Note]]:
    """Return the notes on the family's runs, newest first, each with its first such run."""
    found = []
    for each in site.context.notes:
        lines = (line for line in family.lines if each.is_about(line.series))
        rows = (
            site.table.rows_in_runs(line.position, sorted(each.run_positions)) for line in lines
        )
        if (first := next(filter(len, rows), None)) is not None:
            found.append((site.table.run_of(first[0]), each.note))
    return sorted(found, key=lambda each: site.table.run_position[each[0].id], reverse=True)


def _chart_index(site: Site, family: Family) -> dict[str, Any]:
    """Return what the interactive chart needs to know about a family, apart from the points."""
    members = {benchmark: position for position, benchmark in enumerate(family.benchmarks)}
    counters = _counters(family)
    positions = {counter.key: position for position, counter in enumerate(counters)}
    run_position = site.table.run_position
    return {
        "linesInPart": _LINES_IN_A_SCRIPT,
        "members": [
            {"name": each.name, "anchor": urls.anchor(each), "parameters": each.parameters}
            for each in members
        ],
        "counters": [
            {
                "name": each.name,
                "token": urls.token(urls.counter(each)),
                "unit": each.unit,
                "stepped": each.interpolation == "step",
                "derived": each.computed,
            }
            for each in counters
        ],
        "lines": [
            {
                "member": members[line.series.benchmark],
                "counter": positions[line.series.counter.key],
                "scope": WITHIN.join(line.series.scope),
                "machine": line.series.machine,
                "better": site.context.better(line.position),
                "latest": line.value,
                "latestRun": int(site.table.run[line.latest]),
                "retired": line.retired,
                "failing": (outage := site.outage(line)) and not outage.failure.skipped,
                "budget": (budget := site.context.rules[line.position].budget) and budget.value,
                "steps": [
                    (run_position[step.run], step.verdict, step.size, step.status)
                    for step in (each.step for each in site.steps_of.get(line.position, ()))
                ],
                "notes": [
                    (sorted(each.run_positions), each.note.text or "accepted")
                    for each in site.context.notes
                    if each.is_about(line.series)
                ],
            }
            for line in family.lines
        ],
    }


def _points(site: Site, rows: RowIndices) -> dict[str, Any]:
    """Return some packed points of a line, and the indices at which its version changes."""
    table, low, changes = site.table, site.table.low[rows], []
    spread = not np.isnan(low).all()
    if table.series.item(rows.item(0)) in table.versioned:
        previous = site.previous[rows]
        is_changed = (previous >= 0) & (table.version[previous] != table.version[rows])
        changes = np.flatnonzero(is_changed).tolist()
    return {
        "run": data.packed_unsigned(table.run[rows]),
        "value": data.packed(table.value[rows], "f8"),
        "low": data.packed(low, "f4") if spread else None,
        "high": data.packed(table.high[rows], "f4") if spread else None,
        "versions": changes,
    }
