"""A run's results, as the rows of its page and as its data script.

A site has as many of these rows as the book has measurements. Jinja would take five times as long.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from math import inf
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from msgspec.json import decode
from numpy.typing import NDArray

from benchbook.listings import ProfilerRow, RunRow
from benchbook.query.table import Rows
from benchbook.query.view import View
from benchbook.records import WITHIN
from benchbook.render import data, urls
from benchbook.render.model import SHOWN_VERDICTS, Site
from benchbook.render.reference import ReferenceModel
from benchbook.render.stamps import digest
from benchbook.store import measurements
from benchbook.store.driver import Driver
from benchbook.units import format_change, format_value

ROWS_IN_HTML = 100
_MOST_SAMPLES = 200


class Layout(NamedTuple):
    """The series of a run. Most runs have the same ones, and share the script that names them."""

    address: str
    content: Mapping[str, Any]
    profilers: Sequence[ProfilerRow]
    scoped: NDArray[np.bool_]


class Particulars(NamedTuple):
    """What the table does not hold, for each row of a run."""

    samples: Sequence[bytes] = ()
    details: Mapping[int, Sequence[tuple[str, str]]] = {}


class Results:
    def __init__(
        self, view: View, site: Site, reference: ReferenceModel, badges: Sequence[str]
    ) -> None:
        self._view, self._site, self._reference, self._badges = view, site, reference, badges
        self._table, self._driver = site.table, Driver(view.connection)
        self._cells = cache(self._name_cells)
        self.layouts: dict[bytes, Layout] = {}

    def layout(self, rows: Rows) -> Layout:
        positions = self._table.series[rows]
        if (key := positions.tobytes()) not in self.layouts:
            self.layouts[key] = self._layout(positions.tolist())
        return self.layouts[key]

    def _layout(self, positions: Sequence[int]) -> Layout:
        series = [self._table.all_series[position] for position in positions]
        benchmarks = {b: n for n, b in enumerate(dict.fromkeys(each.benchmark for each in series))}
        counters = {each.counter.key: each.counter for each in series}
        numbers = {key: number for number, key in enumerate(counters)}
        content = {
            "verdicts": SHOWN_VERDICTS,
            "benchmarks": [(b.name, b.suite, urls.benchmark(b)) for b in benchmarks],
            "counters": [(c.name, c.unit, urls.counter(c)) for c in counters.values()],
            "series": [
                (benchmarks[each.benchmark], numbers[each.counter.key], each.scope, better)
                for each, better in zip(
                    series, map(self._site.study.better, positions), strict=True
                )
            ],
        }
        profilers = {c.key[:2]: self._reference.profiler_of(c) for c in counters.values()}
        scoped = np.array([bool(each.scope) for each in series], bool)
        return Layout(
            f"data/layouts/{digest(content)}.js",
            content,
            [*filter(None, profilers.values())],
            scoped,
        )

    def particulars(self, run: RunRow, rows: Rows, with_samples: bool) -> Particulars:
        series = [
            self._table.all_series[position] for position in self._table.series[rows].tolist()
        ]
        found = measurements.particulars(self._driver, run.id)
        if with_samples and (defined := [each for each in series if not each.is_plain]):
            for each in self._view.measurements([run], defined):
                found[each.series_id] = (bytes(each.packed or b""), each.details_json)
        own = [found.get(each.id, (b"", None)) for each in series]
        return Particulars(
            [_thinned(samples) for samples, _ in own] if with_samples else (),
            {row: sorted(decode(text).items()) for row, (_, text) in enumerate(own) if text},
        )

    @np.errstate(all="ignore")
    def files(
        self, rows: Rows, layout: Layout, particulars: Particulars
    ) -> tuple[Markup, dict[str, Any]]:
        table, previous = self._table, self._site.previous[rows]
        values, failed = table.value[rows], table.failed[rows]
        alike = (previous >= 0) & (table.version[previous] == table.version[rows]) & ~failed
        earlier = np.where(alike, table.value[previous], np.nan)
        spreads = np.abs((table.high[rows] - table.low[rows]) / 2 / values)
        counts, codes = table.count[rows], self._site.survey.codes[rows]
        # The largest moves, those of whole benchmarks first. NaN sorts last.
        shown = np.lexsort((-np.abs(np.log(np.abs(values / earlier))), layout.scoped))[
            :ROWS_IN_HTML
        ]
        absences = np.where(failed, 0, np.where(previous < 0, 1, 2))
        columns = (table.series[rows], values, earlier, spreads, counts, codes, absences)
        details = [_details(particulars.details.get(row)) for row in shown.tolist()]
        html = "".join(map(self._row, *(each[shown].tolist() for each in columns), details))
        return Markup(html), {
            "layout": layout.address,
            "value": data.packed(values, "f8"),
            "previous": data.packed(earlier, "f8"),
            "spread": data.packed(spreads, "f4"),
            "count": data.packed(counts, "i4"),
            "verdict": data.packed(codes, "u1"),
            "failed": failed.nonzero()[0].tolist(),
            "details": particulars.details,
            "sampleCounts": data.packed([len(each) // 8 for each in particulars.samples], "u1"),
            "samples": data.packed(np.frombuffer(b"".join(particulars.samples), "<f8"), "f4"),
        }

    def _row(
        self,
        series: int,
        value: float,
        old: float,
        spread: float,
        count: int,
        code: int,
        absence: int,
        details: str,
    ) -> str:
        benchmark, counter, unit = self._cells(series)
        if old == old:
            move = f"{format_value(old, unit)}<td>{format_change(old, value)}"
        else:
            move = ("<td>failed", "<td>first", "<td>new version")[absence]
        around = f"\N{PLUS-MINUS SIGN}{spread:.1%}" if spread < inf else ""
        return (
            f"<tr><td>{benchmark}{details}<td>{counter}<td>{format_value(value, unit)}<td>{around}"
            f"<td>{count or ''}<td>{move}<td>{self._badges[code]}\n"
        )

    def _name_cells(self, position: int) -> tuple[str, str, str]:
        """All of a row that is a user's text, but for its details."""
        benchmark, scope, counter = self._table.all_series[position][1:4]
        within = escape("".join(WITHIN + part for part in scope))
        return (
            f'<a href="../{urls.benchmark(benchmark)}">{escape(benchmark.name)}</a>{within}',
            f'<a href="../{urls.counter(counter)}">{escape(counter.name)}</a>',
            escape(counter.unit),
        )


def _details(details: Sequence[tuple[str, str]] | None) -> str:
    if not details:
        return ""
    text = "; ".join(map(": ".join, details))
    return f'<p class="why">{escape(text[:400])}</p>'


def _thinned(packed: bytes) -> bytes:
    """Evenly spaced ranks keep a distribution's shape and its ends."""
    if len(packed) <= 8 * _MOST_SAMPLES:
        return packed
    ordered = np.sort(np.frombuffer(packed, "<f8"))
    return bytes(ordered[np.linspace(0, len(ordered) - 1, _MOST_SAMPLES, dtype=int)].tobytes())
