"""A run's page, and the data script behind its table of results."""

import html
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from benchbook.analysis.evidence import ABOUT_THE_COMMIT
from benchbook.analysis.scopes import Tree, tree
from benchbook.digests import digest
from benchbook.query.table import RowIndices
from benchbook.query.view import View
from benchbook.records import APART, ENCLOSED_BY, ENCLOSED_PART, Failure, Scope
from benchbook.render import data, urls
from benchbook.render.digests import Digests, step_inputs
from benchbook.render.environment import Renderer
from benchbook.render.model import SHOWN_VERDICTS, Site, grouped
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel
from benchbook.results import ProfilerRow, RunRow
from benchbook.units import format_change, format_value

_ROWS_IN_HTML = 10
_FAILURES_IN_HTML = 3
_MAX_SAMPLES = 200
_MAX_DETAILS_LENGTH = 400

_Details = Mapping[int, Mapping[str, str]]
_PLACEMENT = (APART, ENCLOSED_BY, ENCLOSED_PART)
"""The details that the tree of scopes shows by its shape."""


class _Layout(NamedTuple):
    """The series of a run. Most runs have the same ones, and share the script that names them."""

    address: str
    script: bytes
    counters: int
    profilers: Sequence[ProfilerRow]
    is_scoped: NDArray[np.bool_]


def run_jobs(
    view: View, site: Site, reference: ReferenceModel, pages: Renderer, digests: Digests
) -> Iterator[Job]:
    """Yield a job for each run, and one for each distinct layout."""
    table = site.table
    layouts: dict[bytes, _Layout] = {}
    notes = defaultdict(list)
    for each in site.context.notes:
        for position in each.run_positions:
            notes[position].append(each.note)
    # Most runs that fail do so alike, and share the script that lists their failures.
    long_lists = {id(each): each for each in site.failures.values() if each[_FAILURES_IN_HTML:]}
    failure_scripts = {key: _failure_script(each) for key, each in long_lists.items()}

    def job(run: RunRow, before: RunRow | None, after: RunRow | None, is_recent: bool) -> Job:
        position = table.run_position[run.id]
        rows, page = table.rows_of_run(position), urls.run(run)
        if (key := table.series[rows].tobytes() + table.version[rows].tobytes()) not in layouts:
            layouts[key] = _layout(site, reference, rows)
        steps = {row: site.step_at(row) for row in rows[site.is_flagged[rows]].tolist()}
        layout = layouts[key]
        sampled = is_recent and bool(table.has_samples[position])
        reads_book = sampled or bool(table.has_details[position])
        inputs = digest(
            digests.whole if site.looks_ahead(position) else digests.shared,
            (digests.runs[run.id], after and digests.runs[after.id]),
            (
                layout.address,
                site.colours[run.machine],
                sampled,
                site.verdicts.codes[rows].tobytes(),
            ),
            notes.get(position),
            list(map(step_inputs, site.steps_in.get(run.id, ()))),
            [each and (step_inputs(each.step), each.step.run == run.id) for each in steps.values()],
        )

        def files() -> Iterator[bytes]:
            # Looked up again, since every job stays in memory until the build ends.
            rows = table.rows_of_run(position)
            # A step that begins here has a section of its own.
            findings = [
                row
                for row in rows[site.is_flagged[rows]].tolist()
                if not (each := site.step_at(row)) or each.step.run != run.id
            ]
            samples, details = (
                _load_extras(view, site, run, rows, sampled) if reads_book else ([], {})
            )
            failures = site.failures.get(run.id, ())
            results = _Results(site, rows, layout, details)
            yield data.script(urls.script(page), results.script_content(run.machine, samples))
            moves = list(results.largest_moves())
            yield pages.render(
                page,
                "run",
                before=before,
                after=after,
                notes=notes.get(position, ()),
                failures=failures[:_FAILURES_IN_HTML],
                all_failures=failure_scripts.get(id(failures)),
                profilers=layout.profilers,
                sources=digests.sources.get(run.id, ()),
                findings=site.brief_findings(findings),
                results=pages.macros["result"].rows(moves, bool(moves) and layout.counters == 1),
                **_page_variables(site, run, rows),
            )

        return Job([urls.script(page), page], files, inputs, reads_book)

    for runs in site.machines.values():
        first_sampled = len(runs) - site.config.site.distributions
        recent = {run.id for run in runs[max(first_sampled, 0) :]}
        has_graph = bool(site.branches.graph.commits)
        for line in grouped(runs, site.branches.label).values() if has_graph else [runs]:
            for run, before, after in zip(line, [None, *line], [*line[1:], None], strict=False):
                yield job(run, before, after, run.id in recent)
    scripts = {each.address: each.script for each in layouts.values()}
    scripts |= {address: data.script(address, each) for address, each in failure_scripts.values()}
    yield from (Job([address], [script].copy, "-") for address, script in scripts.items())


def _failure_script(failures: Sequence[Failure]) -> tuple[str, Sequence[object]]:
    """Return the address and the content of a script that lists these failures."""
    content = [
        (each.benchmark.name, urls.benchmark(each.benchmark), each.skipped, each.message[:1000])
        for each in failures
    ]
    return f"data/failures/{digest(content)}.js", content


def _layout(site: Site, reference: ReferenceModel, rows: RowIndices) -> _Layout:
    positions, versions = site.table.series[rows].tolist(), site.table.version[rows].tolist()
    series = [site.table.all_series[position] for position in positions]
    benchmarks = {b: n for n, b in enumerate(dict.fromkeys(each.benchmark for each in series))}
    counters = {each.counter.key: each.counter for each in series}
    numbers = {key: number for number, key in enumerate(counters)}
    content = {
        "verdicts": SHOWN_VERDICTS,
        "benchmarks": [(b.name, b.suite, urls.benchmark(b)) for b in benchmarks],
        "counters": [(c.name, c.unit, urls.counter(c)) for c in counters.values()],
        "series": [
            (
                benchmarks[each.benchmark],
                numbers[each.counter.key],
                each.scope,
                site.context.better(position),
                site.table.versions[version],
            )
            for each, position, version in zip(series, positions, versions, strict=True)
        ],
    }
    profilers = {c.key[:2]: reference.profiler_of(c) for c in counters.values()}
    is_scoped = np.array([bool(each.scope) for each in series], bool)
    address = f"data/layouts/{digest(content)}.js"
    return _Layout(
        address,
        data.script(address, content),
        len(counters),
        [*filter(None, profilers.values())],
        is_scoped,
    )


def _load_extras(
    view: View, site: Site, run: RunRow, rows: RowIndices, with_samples: bool
) -> tuple[list[Sequence[float]], _Details]:
    """Read the samples and the details of a run's rows, which the table does not hold."""
    series = [site.table.all_series[position] for position in site.table.series[rows].tolist()]
    by_id = {each.series_id: each for each in view.measurements([run], series)}
    stored = [by_id[each.id] for each in series]
    samples = [_thinned(each.samples) for each in stored] if with_samples else []
    return samples, {n: each.details for n, each in enumerate(stored) if each.details_json}


def _thinned(samples: Sequence[float]) -> Sequence[float]:
    """Keep evenly spaced ranks, which preserve a distribution's shape and its ends."""
    if len(samples) <= _MAX_SAMPLES:
        return samples
    ordered = sorted(samples)
    return [ordered[rank] for rank in np.linspace(0, len(ordered) - 1, _MAX_SAMPLES, dtype=int)]


class _Results:
    """A run's values beside the previous ones on the main branch."""

    @np.errstate(all="ignore")
    def __init__(self, site: Site, rows: RowIndices, layout: _Layout, details: _Details) -> None:
        table, previous = site.table, site.previous[rows]
        self._site, self._rows, self._layout, self._details = site, rows, layout, details
        self._values, self._failed, self._is_first = (
            table.value[rows],
            table.failed[rows],
            previous < 0,
        )
        comparable = (
            ~self._is_first & ~self._failed & (table.version[previous] == table.version[rows])
        )
        self._previous = np.where(comparable, table.value[previous], np.nan)
        self._spreads = np.abs((table.high[rows] - table.low[rows]) / 2 / self._values)
        self._moves = np.abs(np.log(np.abs(self._values / self._previous)))

    @np.errstate(all="ignore")
    def script_content(self, machine: str, samples: Sequence[Sequence[float]]) -> dict[str, Any]:
        content = {
            "layout": self._layout.address,
            "machine": machine,
            "value": data.packed(self._values, "f8"),
            "previous": data.packed(self._previous, "f8"),
            "spread": data.packed(self._spreads, "f4"),
            "count": data.packed_unsigned(self._site.table.count[self._rows]),
            "verdict": data.packed(self._site.verdicts.codes[self._rows], "u1"),
            "failed": self._failed.nonzero()[0].tolist(),
            "details": {n: pairs for n in self._details if (pairs := self._shown_details(n))},
            "trees": list(self._trees()) if self._layout.is_scoped.any() else (),
            "sampleCounts": samples and data.packed(list(map(len, samples)), "u1"),
            "samples": samples and data.packed([x for each in samples for x in each], "f4"),
        }
        return {key: value for key, value in content.items() if value}

    def _shown_details(self, index: int) -> list[tuple[str, str]]:
        return sorted(e for e in self._details.get(index, {}).items() if e[0] not in _PLACEMENT)

    def _trees(self) -> Iterator[dict[str, Any]]:
        """Yield the tree of each counter that has scopes, with its nodes in reading order."""
        table = self._site.table
        series = [table.all_series[position] for position in table.series[self._rows].tolist()]
        valid = np.flatnonzero(~self._failed).tolist()
        groups = grouped(valid, lambda n: (series[n].benchmark, series[n].counter.key)).values()
        scoped = (own for own in groups if series[own[-1]].scope)
        for own in sorted(scoped, key=lambda own: next(n for n in own if series[n].scope)):
            values = {series[n].scope: float(self._values[n]) for n in own}
            details = {series[n].scope: self._details.get(n, {}) for n in own}
            found = tree(series[own[0]].counter, values, details)
            previous = self._site.previous[self._rows[own]]
            before = table.run[previous[previous >= 0]].max(initial=-1)
            yield {
                "row": own[0],
                "before": urls.token(urls.run(table.runs[before])) if before >= 0 else None,
                "nodes": list(_nodes(found, {series[n].scope: n for n in own})),
                "operators": [(name, *each) for name, each in found.operators().items()],
            }

    def largest_moves(self) -> Iterator[tuple[Any, ...]]:
        """Yield the cells of the HTML table's rows. Whole benchmarks come before scopes."""
        table, rows = self._site.table, self._rows
        shown = np.lexsort((-self._moves, self._layout.is_scoped))[:_ROWS_IN_HTML]
        numbers = (self._values, self._previous, self._spreads, table.count[rows])
        columns = (table.series[rows], *numbers, self._site.verdicts.codes[rows])
        for index, position, value, previous, spread, count, code in zip(
            shown.tolist(), *(column[shown].tolist() for column in columns), strict=True
        ):
            unit = table.all_series[position].counter.unit
            if not isnan(previous):
                old, change = format_value(previous, unit), format_change(previous, value)
            elif self._failed[index]:
                old, change = "", "failed"
            else:
                old, change = "", "first" if self._is_first[index] else "new version"
            details = "; ".join(map(": ".join, self._shown_details(index)))[:_MAX_DETAILS_LENGTH]
            around = f"\N{PLUS-MINUS SIGN}{spread:.1%}" if spread < inf else ""
            cells = format_value(value, unit), around, str(count or ""), old, change
            # Several times as fast as a template's escaping.
            figures = Markup("<td>" + "<td>".join(map(html.escape, cells)))
            yield position, details, figures, SHOWN_VERDICTS[code]


def _nodes(of: Tree, rows: Mapping[Scope, int]) -> Iterator[tuple[Any, ...]]:
    """Yield each node's parent, row or else scope, value, part, and whether it has a share."""
    nodes = [each for top in (of.whole, *of.apart) for each in top.walk()]
    parents = {child: number for number, each in enumerate(nodes) for child in each.children}
    for each in nodes:
        name = rows[each.scope] if each.is_measured else each.scope
        yield parents.get(each), name, each.value, each.part, each.share is not None


def _page_variables(site: Site, run: RunRow, rows: RowIndices) -> dict[str, Any]:
    # Where a nightly is several files, the machine's last run may have measured other things.
    previous = site.previous[rows]
    position = site.table.run[previous[previous >= 0]].max(initial=-1)
    earlier = site.runs[position] if position >= 0 else None
    own = site.table.run_position[run.id]
    return {
        "run": run,
        "base": site.table.bases[own],
        "earlier": earlier,
        "facts": list(_metadata(run, earlier)),
        "steps": [each for each in site.steps_in.get(run.id, ()) if each.leads],
        "size": len(rows),
        "shown": _ROWS_IN_HTML,
    }


def _metadata(run: RunRow, earlier: RunRow | None) -> Iterator[tuple[str, str, str | None]]:
    """Yield each key with its value, and with the earlier run's value if that differs."""
    old = earlier.meta if earlier else run.meta
    for key in sorted((run.meta.keys() | old.keys()).difference(ABOUT_THE_COMMIT)):
        value, was = run.meta.get(key, "(none)"), old.get(key, "(none)")
        yield key, value, was if was != value else None
