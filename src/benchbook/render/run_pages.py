"""A run's page and its data. These are most of a site, so each is made only when it is due."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from benchbook.judging.evidence import ABOUT_THE_COMMIT
from benchbook.judging.survey import ACCEPTED, OPEN
from benchbook.listings import ProfilerRow, RunRow
from benchbook.query.table import Rows
from benchbook.query.view import View
from benchbook.render import data, urls, wording
from benchbook.render.environment import Renderer
from benchbook.render.folder import Job
from benchbook.render.model import SHOWN_VERDICTS, Site
from benchbook.render.reference import ReferenceModel
from benchbook.render.stamps import Stamps, digest
from benchbook.store.reads import Stored
from benchbook.units import format_change, format_value

_ROWS_IN_HTML = 100
_MOST_SAMPLES = 200


class Layout(NamedTuple):
    """The series of a run. Most runs have the same ones, and share the script that names them."""

    address: str
    content: Mapping[str, Any]
    profilers: Sequence[ProfilerRow]
    scoped: NDArray[np.bool_]


class RunPages:
    def __init__(
        self, view: View, site: Site, reference: ReferenceModel, pages: Renderer, stamps: Stamps
    ) -> None:
        self._view, self._site, self._reference = view, site, reference
        self._pages, self._stamps = pages, stamps
        self._layouts: dict[bytes, Layout] = {}
        self._names = cache(self._name_cells)
        self._units = [each.counter.unit for each in site.table.all_series]

    def jobs(self) -> Iterator[Job]:
        site = self._site
        for runs in site.machines.values():
            first_sampled = len(runs) - site.config.site.distributions
            neighbours = zip([None, *runs], runs, [*runs[1:], None], strict=False)
            for number, (before, run, after) in enumerate(neighbours):
                yield self._job(run, before, after, number >= first_sampled)
        for address, content, *_ in {
            each.address: each for each in self._layouts.values()
        }.values():
            yield Job(
                [address], partial(map, data.script, [address], [content]), "named by content"
            )

    def _job(self, run: RunRow, before: RunRow | None, after: RunRow | None, recent: bool) -> Job:
        site, table = self._site, self._site.table
        rows = table.of_run(table.place[run.id])
        layout, steps = self._layout(table.series[rows]), site.steps_in.get(run.id, ())
        sampled = recent and bool((table.count[rows] > 1).any())
        codes = site.survey.codes[rows]
        inputs = digest(
            (self._stamps.shared, self._stamps.runs[run.id], after and self._stamps.runs[after.id]),
            (layout.address, site.colours[run.machine], sampled, codes.tobytes()),
            [row in site.survey.readings for row in rows[codes == OPEN].tolist()],
            [(s.name, s.counter, s.before, s.after, s.status, s.reverted_by, s.why) for s in steps],
        )
        page, reads_book = urls.run(run), sampled or bool(table.detailed[rows].any())

        def files() -> Iterator[bytes]:
            stored = self._stored(run, rows) if reads_book else []
            context = self._context(run, rows, layout, stored)
            yield self._pages.render(page, "run", before=before, after=after, **context)
            yield data.script(urls.script(page), self._data(rows, layout, stored, sampled))

        return Job([page, urls.script(page)], files, inputs, reads_book)

    def _layout(self, positions: NDArray[np.int32]) -> Layout:
        if (key := positions.tobytes()) not in self._layouts:
            series = [self._site.table.all_series[position] for position in positions.tolist()]
            benchmarks = {b: n for n, b in enumerate(dict.fromkeys(s.benchmark for s in series))}
            counters = {each.counter.key: each.counter for each in series}
            numbers = {key: number for number, key in enumerate(counters)}
            content = {
                "verdicts": SHOWN_VERDICTS,
                "benchmarks": [(b.name, b.suite, urls.benchmark(b)) for b in benchmarks],
                "counters": [(c.name, c.unit, urls.counter(c)) for c in counters.values()],
                "series": [
                    (
                        benchmarks[s.benchmark],
                        numbers[s.counter.key],
                        s.scope,
                        self._site.study.better(p),
                    )
                    for p, s in zip(positions.tolist(), series, strict=True)
                ],
            }
            profilers = {c.key[:2]: self._reference.profiler_of(c) for c in counters.values()}
            self._layouts[key] = Layout(
                f"data/layouts/{digest(content)}.js",
                content,
                list(filter(None, profilers.values())),
                np.array([bool(each.scope) for each in series], bool),
            )
        return self._layouts[key]

    def _stored(self, run: RunRow, rows: Rows) -> list[Stored]:
        """The samples and details, which the table does not hold."""
        table = self._site.table
        series = [table.all_series[position] for position in table.series[rows].tolist()]
        found = {each.series_id: each for each in self._view.measurements([run], series)}
        return [found[each.id] for each in series]

    def _earlier(self, rows: Rows) -> NDArray[np.float64]:
        """The value that each row is compared with, or NaN."""
        table, previous = self._site.table, self._site.previous[rows]
        alike = (previous >= 0) & (table.version[previous] == table.version[rows])
        return np.where(alike & ~table.failed[rows], table.value[previous], np.nan)

    @np.errstate(all="ignore")
    def _spreads(self, rows: Rows) -> NDArray[np.float64]:
        table = self._site.table
        return np.abs((table.high[rows] - table.low[rows]) / 2 / table.value[rows])

    def _context(
        self, run: RunRow, rows: Rows, layout: Layout, stored: Sequence[Stored]
    ) -> dict[str, Any]:
        site, table = self._site, self._site.table
        previous = site.previous[rows]
        # A nightly of several files makes the machine's last run a poor one to compare with.
        earlier = (
            site.runs[table.run[previous[previous >= 0]].max()] if (previous >= 0).any() else None
        )
        place = table.place[run.id]
        return {
            "run": run,
            "earlier": earlier,
            "facts": list(_facts(run, earlier)),
            "profilers": layout.profilers,
            "sources": self._stamps.sources.get(run.id, ()),
            "notes": [each.note for each in site.study.notes if place in each.places],
            "failures": site.failures.get(run.id, ()),
            "findings": site.judgements(rows[site.survey.codes[rows] <= ACCEPTED].tolist()),
            "steps": [each for each in site.steps_in.get(run.id, ()) if each.leads],
            "results": self._results(rows, layout, stored),
            "size": len(rows),
            "scoped": bool(layout.scoped.any()),
        }

    def _results(
        self, rows: Rows, layout: Layout, stored: Sequence[Stored]
    ) -> list[tuple[Any, ...]]:
        """The cells of the largest moves, those of whole benchmarks first."""
        site, table = self._site, self._site.table
        earlier = self._earlier(rows)
        with np.errstate(all="ignore"):
            moves = np.nan_to_num(np.abs(np.log(np.abs(table.value[rows] / earlier))), nan=-1)
        shown = np.lexsort((-moves, layout.scoped))[:_ROWS_IN_HTML]
        rows = rows[shown]
        columns = (
            table.series,
            table.value,
            table.count,
            table.failed,
            site.survey.codes,
            site.previous,
        )
        found = []
        for at, old, spread, series, value, count, failed, code, previous in zip(
            *(each.tolist() for each in (shown, earlier[shown], self._spreads(rows))),
            *(each[rows].tolist() for each in columns),
            strict=True,
        ):
            unit, compared = self._units[series], old == old
            why_not = "failed" if failed else "first" if previous < 0 else "new version"
            found.append(
                (
                    *self._names(series),
                    sorted(stored[at].details.items()) if stored else None,
                    format_value(value, unit),
                    f"\N{PLUS-MINUS SIGN}{spread:.1%}" if spread < np.inf else "",
                    count or "",
                    format_value(old, unit) if compared else "",
                    format_change(old, value) if compared else why_not,
                    SHOWN_VERDICTS[code],
                )
            )
        return found

    def _name_cells(self, position: int) -> tuple[Markup, Markup]:
        series = self._site.table.all_series[position]
        link = Markup('<a href="../{}">{}</a>').format
        within = "".join(wording.WITHIN + part for part in series.scope)
        benchmark = link(urls.benchmark(series.benchmark), series.benchmark.name) + within
        return benchmark, link(urls.counter(series.counter), series.counter.name)

    def _data(
        self, rows: Rows, layout: Layout, stored: Sequence[Stored], sampled: bool
    ) -> dict[str, Any]:
        table = self._site.table
        samples = [_thinned(each.samples) for each in stored] if sampled else []
        with np.errstate(over="ignore"):
            return {
                "layout": layout.address,
                "value": data.packed(table.value[rows], "f8"),
                "previous": data.packed(self._earlier(rows), "f8"),
                "spread": data.packed(self._spreads(rows), "f4"),
                "count": data.packed(table.count[rows], "i4"),
                "verdict": data.packed(self._site.survey.codes[rows], "u1"),
                "failed": np.flatnonzero(table.failed[rows]).tolist(),
                "details": {
                    n: sorted(e.details.items()) for n, e in enumerate(stored) if e.details
                },
                "sampleCounts": data.packed(list(map(len, samples)), "u1"),
                "samples": data.packed([sample for each in samples for sample in each], "f4"),
            }


def _facts(run: RunRow, earlier: RunRow | None) -> Iterator[tuple[str, str, str | None]]:
    """Each key with its value, and with the earlier run's if that differs."""
    old = earlier.meta if earlier else run.meta
    for key in sorted((run.meta.keys() | old.keys()).difference(ABOUT_THE_COMMIT)):
        value, was = run.meta.get(key, "(none)"), old.get(key, "(none)")
        yield key, value, was if was != value else None


def _thinned(samples: Sequence[float]) -> Sequence[float]:
    """Evenly spaced ranks keep a distribution's shape and its ends."""
    if len(samples) <= _MOST_SAMPLES:
        return samples
    ordered = sorted(samples)
    return [ordered[n * (len(ordered) - 1) // (_MOST_SAMPLES - 1)] for n in range(_MOST_SAMPLES)]
