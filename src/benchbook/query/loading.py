"""Reads measurements into a `Table`, a block of one machine's runs at a time."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from benchbook.counters.recipes import Recipe
from benchbook.digests import digest
from benchbook.query.branches import Branches
from benchbook.query.series import Series
from benchbook.query.table import Table
from benchbook.query.view import View
from benchbook.results import RunRow
from benchbook.store import read
from benchbook.store.analysis_cache import AnalysisCache, Key
from benchbook.store.measurements import StoredRow

_BLOCK_RUNS = 64
_BLOCK_ROWS = 16_384
_FIGURES: dict[str, type] = {
    "value": np.float64,
    "low": np.float32,
    "high": np.float32,
    "failed": np.bool_,
}
"""The columns that a block has as the table does."""


class _Block(msgspec.Struct, array_like=True):
    """Some runs' columns, one run after another. Series and versions are numbered within it."""

    series: list[int]
    """Each one's id or, for a derived one, its negative rank among the machine's derived series."""
    versions: list[str | None]
    sizes: list[int]
    """Each run's number of rows."""
    has_details: list[bool]
    has_samples: list[bool]
    columns: dict[str, bytes]


def load_table(
    view: View,
    runs: Sequence[RunRow],
    series: Sequence[Series],
    only: Container[int] | None = None,
    stored: AnalysisCache | None = None,
) -> Table:
    """Read these series into columns. `runs` is every run, in the order of `view.branches`.

    `only` has the ids of the runs to read, if not all. `stored` may be given only with every
    series of their machines.
    """
    series_of, runs_of = defaultdict[str, list[int]](list), defaultdict[str, list[RunRow]](list)
    for position, each in enumerate(series):
        series_of[each.machine].append(position)
    # By id, so that a new run changes only the last block, wherever it lies in history.
    for run in sorted(runs, key=attrgetter("id")):
        if run.machine in series_of and (only is None or run.id in only):
            runs_of[run.machine].append(run)
    builder = _TableBuilder(runs)
    revisions = read.revisions(view.connection) if stored else {}
    for machine, own in runs_of.items():
        reader = _BlockReader(view, [series[each] for each in series_of[machine]])
        positions = dict(zip(reader.numbers, series_of[machine], strict=True))
        for batch, block in reader.blocks(own, revisions, stored or AnalysisCache()):
            builder.add(batch, [positions[each] for each in block.series], block)
    return builder.build(series, view.branches)


class _TableBuilder:
    """Collects blocks, and then turns their rows from the order of runs to that of series."""

    def __init__(self, runs: Sequence[RunRow]) -> None:
        self._runs, self._positions = runs, {run.id: place for place, run in enumerate(runs)}
        self._slices, self._size = [slice(0, 0)] * len(runs), 0
        self._has_details, self._has_samples = np.zeros((2, len(runs)), bool)
        self._versions: dict[str | None, int] = {}
        # Bytearrays grow in place, which avoids a second copy to concatenate the blocks.
        self._buffers = {name: bytearray() for name in (*_FIGURES, "count", "version", "series")}

    def add(self, runs: Sequence[RunRow], series: Sequence[int], block: _Block) -> None:
        """Add a block of these runs, whose series have these indices in the table."""
        positions = [self._positions[run.id] for run in runs]
        for position, size in zip(positions, block.sizes, strict=True):
            self._slices[position] = slice(self._size, self._size + size)
            self._size += size
        self._has_details[positions] = block.has_details
        self._has_samples[positions] = block.has_samples
        versions = [self._versions.setdefault(e, len(self._versions)) for e in block.versions]
        numbering = {"series": series, "version": versions}
        for name, data in block.columns.items():
            if name in numbering:
                data = np.array(numbering[name], np.int32)[np.frombuffer(data, np.int32)].tobytes()
            self._buffers[name] += data

    def build(self, series: Sequence[Series], branches: Branches) -> Table:
        names = sorted(self._versions, key=lambda each: (each is not None, each))
        codes = np.argsort([self._versions[name] for name in names])
        # Each column is dropped once it is copied, and the ones that shrink go first.
        columns: dict[str, Any] = {name: self._take(name) for name in ("version", "count")}
        columns["version"] = codes.astype(np.min_scalar_type(len(names)))[columns["version"]]
        columns["count"] = columns["count"].astype(
            np.min_scalar_type(columns["count"].max(initial=0))
        )
        rows, columns["run"], sizes = self._place(self._take("series"), len(series))
        for name in ("version", "count", *_FIGURES):
            given = columns[name] if name in columns else self._take(name)
            columns[name] = np.empty_like(given)
            columns[name][rows] = given
            del given
        for own in self._slices:
            rows[own].sort()
        return Table(
            self._runs,
            series,
            branches,
            branches.main,
            names,
            series=np.arange(len(series), dtype=np.int32).repeat(sizes),
            has_details=self._has_details,
            has_samples=self._has_samples,
            _run_order=rows,
            _run_slices=self._slices,
            **columns,
        )

    def _take(self, name: str) -> NDArray[Any]:
        return np.frombuffer(self._buffers.pop(name), _FIGURES.get(name, np.int32))

    def _place(
        self, series: NDArray[np.int32], count: int
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.intp]]:
        """Return each row's place in the table, the column `run`, and each series' size.

        It is a counting sort, since a general one takes twice the memory of the table.
        """
        sizes = np.zeros(count, np.intp)
        np.add.at(sizes, series, 1)
        ends = sizes.cumsum() - sizes
        rows, runs = np.empty_like(series), np.empty_like(series)
        for position, own in enumerate(self._slices):
            if own.stop > own.start:
                rows[own] = places = ends[indices := series[own]]
                runs[places], ends[indices] = position, places + 1
        return rows, runs, sizes


class _BlockReader:
    """Reads some series of one machine."""

    def __init__(self, view: View, series: Sequence[Series]) -> None:
        self._view, self._series = view, series
        # A derived series' id depends on the other machines' series.
        ranks = iter(range(-1, -len(series) - 1, -1))
        self.numbers = [next(ranks) if each.recipe else each.id for each in series]
        self._by_id = dict(zip((each.id for each in series), self.numbers, strict=True))
        self._deltas = [each.id for each in series if each.counter.class_ == "delta"]

    def blocks(
        self, runs: Sequence[RunRow], revisions: dict[int, int], stored: AnalysisCache
    ) -> Iterator[tuple[Sequence[RunRow], _Block]]:
        # A power of two, so that a new series seldom moves the blocks' edges.
        size = min(max(_BLOCK_ROWS >> len(self._series).bit_length(), 1), _BLOCK_RUNS)
        definitions = self._definitions() if stored else ""
        for start in range(0, len(runs), size):
            batch = runs[start : start + size]
            inputs = [(run.id, run.identity, revisions.get(run.id)) for run in batch]
            key = Key.of(("columns", batch[0].machine, start // size), inputs, definitions)
            if not (block := stored.load([key], _Block).get(key)):
                stored.put(key, block := self._read(batch))
            yield batch, block

    def _definitions(self) -> str:
        """Return a digest of all that turns stored rows into these series' values."""

        @cache
        def formula(recipe: Recipe) -> str:
            bound = recipe.bindings.items()
            inputs = {name: formula(e) if isinstance(e, Recipe) else e for name, e in bound}
            return digest(recipe.counter, inputs)

        counters = {id(each.counter): each.counter for each in self._series}.values()
        derived = [
            (formula(each.recipe), [(number, one.id) for number, one in each.inputs.items()])
            for each in self._series
            if each.recipe
        ]
        return digest(sorted({(each.key, each.class_, each.scale) for each in counters}), derived)

    def _read(self, runs: Sequence[RunRow]) -> _Block:
        rows = self._view.measurements(runs, self._series)
        fields = [*zip(*map(astuple, rows), strict=True)] or [()] * len(StoredRow.__struct_fields__)
        run_ids, series_ids, values, samples, stated, details, *rest = fields
        versions, failed, intervals, _, factors = rest
        run = np.searchsorted([run.id for run in runs], run_ids)
        ids, series = np.unique(np.array(series_ids, int), return_inverse=True)
        sizes = np.array([len(each or b"") for each in samples], np.intp) // 8
        has_details, has_samples = np.zeros((2, len(runs)), bool)
        detailed = [number for number, each in enumerate(details) if each]
        has_details[run[detailed]], has_samples[run[sizes > 1]] = True, True
        # A thinned row states the spread of all its samples.
        sizes[[number for number in detailed if rows[number].thinned_from]] = 0
        value = np.array(values, float)
        low, high, count = _spreads(value, sizes, samples, stated, np.array(factors, float))
        if any(intervals):
            # A total of intervals has no spread.
            is_total = np.array(intervals, bool) & np.isin(ids, self._deltas)[series]
            low[is_total] = high[is_total] = np.nan
        codes = {each: code for code, each in enumerate(dict.fromkeys(versions))}
        columns: dict[str, Any] = {"value": value, "low": low, "high": high, "failed": failed}
        columns |= {"count": count, "series": series, "version": [*map(codes.get, versions)]}
        order = run.argsort(kind="stable")
        with np.errstate(over="ignore"):
            packed = {
                name: np.asarray(column, _FIGURES.get(name, np.int32))[order].tobytes()
                for name, column in columns.items()
            }
        lengths = np.bincount(run, minlength=len(runs)).tolist()
        numbers = [self._by_id[id] for id in ids.tolist()]
        return _Block(
            numbers, list(codes), lengths, has_details.tolist(), has_samples.tolist(), packed
        )


class _Stated(msgspec.Struct, gc=False):
    q1: float | None = None
    q3: float | None = None
    stddev: float | None = None
    count: float = 0


@np.errstate(all="ignore")
def _spreads(
    values: NDArray[np.float64],
    sizes: NDArray[np.intp],
    samples: Sequence[Any],
    statistics: Sequence[Any],
    factors: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]:
    """Return the `low`, `high` and `count` columns: from the samples, or else as stated."""
    (low, high), count = np.full((2, len(values)), np.nan), sizes.copy()
    for size in set(sizes.tolist()) - {0, 1}:
        group = np.flatnonzero(sizes == size)
        packed = b"".join([samples[index] for index in group.tolist()])
        ordered = np.sort(np.frombuffer(packed, "<f8").reshape(-1, size) * factors[group, None])
        whole, part = divmod(size - 1, 4)
        low[group] = ordered[:, whole] * (1 - part / 4) + ordered[:, whole + 1] * part / 4
        high[group] = ordered[:, -1 - whole] * (1 - part / 4) + ordered[:, -2 - whole] * part / 4
    if group_list := [i for i in np.flatnonzero(sizes < 2).tolist() if statistics[i]]:
        group, texts = np.array(group_list), (statistics[i] for i in group_list)
        stated = msgspec.json.decode(f"[{','.join(texts)}]", type=list[_Stated])
        q1, q3, stddev, number = (
            np.array([*map(attrgetter(name), stated)], float) for name in _Stated.__struct_fields__
        )
        q1, q3, stddev = q1 * factors[group], q3 * factors[group], stddev * abs(factors[group])
        low[group] = np.where(np.isnan(q1 + q3), values[group] - stddev, q1)
        high[group] = np.where(np.isnan(q1 + q3), values[group] + stddev, q3)
        count[group] = np.maximum(count[group], number.clip(0, 2**31 - 1))
    return low, high, count
