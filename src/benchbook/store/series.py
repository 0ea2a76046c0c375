"""Looks up the ids of series and their parts (benchmark, scope, counter, machine), or adds them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from sqlalchemy import Column, Connection, insert, select, update

from benchbook.records import Benchmark, Better, Counter
from benchbook.store import tables as t
from benchbook.store.measurements import SeriesName, pack_scope

T = TypeVar("T")
Key = tuple[Any, ...]


class SeriesIds:
    """Returns ids, inserting rows as needed. It caches: discard it after a rollback or upkeep."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._machines: _IdCache[None] = _IdCache(connection, (t.machines.c.name,))
        self._scopes: _IdCache[None] = _IdCache(connection, (t.scopes.c.path,))
        self._profilers: _IdCache[None] = _IdCache(
            connection, (t.profilers.c.library, t.profilers.c.name)
        )
        self._benchmarks: _IdCache[Benchmark] = _IdCache(
            connection,
            (t.benchmarks.c.suite, t.benchmarks.c.name),
            lambda each: {"family": each.family, "parameters": dict(each.parameters)},
        )
        self._counters: _IdCache[None] = _IdCache(
            connection, (t.counters.c.profiler_id, t.counters.c.name, t.counters.c.dimension)
        )
        self._series: _IdCache[Better] = _IdCache(
            connection,
            (
                t.series.c.benchmark_id,
                t.series.c.scope_id,
                t.series.c.counter_id,
                t.series.c.machine_id,
            ),
            lambda better: {"better": better},
        )
        self._counter_ids: dict[Counter, int] = {}
        self._by_machine: dict[int, dict[SeriesName, int]] = defaultdict(dict)

    def machine(self, name: str) -> int:
        return self._machines.get_or_create({(name,): None})[name,]

    def benchmarks(self, benchmarks: Iterable[Benchmark]) -> list[int]:
        keyed = [((each.suite, each.name), each) for each in benchmarks]
        ids = self._benchmarks.get_or_create(dict(keyed))
        return [ids[key] for key, _ in keyed]

    def series(self, keys: Sequence[SeriesName], machine_id: int) -> list[int]:
        known = self._by_machine[machine_id]
        try:
            return [known[key] for key in keys]
        except KeyError:
            new = list(dict.fromkeys(key for key in keys if key not in known))
        known.update(zip(new, self._get_or_create_series(new, machine_id), strict=True))
        return [known[key] for key in keys]

    def _get_or_create_series(self, series: Sequence[SeriesName], machine_id: int) -> list[int]:
        benchmark_ids = self.benchmarks(benchmark for benchmark, _, _ in series)
        scope_ids = self._scopes.get_or_create(
            {(pack_scope(scope),): None for _, scope, _ in series}
        )
        keyed = [
            (
                (benchmark_id, scope_ids[pack_scope(scope),], self.counter(counter), machine_id),
                counter.better,
            )
            for (_, scope, counter), benchmark_id in zip(series, benchmark_ids, strict=True)
        ]
        ids = self._series.get_or_create(dict(keyed))
        return [ids[key] for key, _ in keyed]

    def counter(self, counter: Counter) -> int:
        if counter not in self._counter_ids:
            profiler = (counter.profiler.library, counter.profiler.name)
            key = (
                self._profilers.get_or_create({profiler: None})[profiler],
                counter.name,
                counter.dimension,
            )
            id = self._counter_ids[counter] = self._counters.get_or_create({key: None})[key]
            if counter.unit:
                self._connection.execute(
                    update(t.counters).filter_by(id=id).values(unit=counter.unit)
                )
        return self._counter_ids[counter]


class _IdCache(Generic[T]):
    """Caches one table's ids by natural key. Use it only while holding the write lock."""

    def __init__(
        self,
        connection: Connection,
        key: tuple[Column[Any], ...],
        other_columns: Callable[[T], Mapping[str, Any]] = lambda thing: {},
    ) -> None:
        self._connection = connection
        self._table = key[0].table
        self._key = key
        self._other_columns = other_columns
        self._known: dict[Key, int] = {}
        self._max_id = 0

    def get_or_create(self, things: Mapping[Key, T]) -> Mapping[Key, int]:
        """Return a map of ids that includes these keys, inserting a row for each new key."""
        if not things.keys() <= self._known.keys():
            # Another process may have added them since we last looked.
            self._load_new_rows()
        names = [column.key for column in self._key]
        rows = [
            {**dict(zip(names, key, strict=True)), **self._other_columns(thing)}
            for key, thing in things.items()
            if key not in self._known
        ]
        if rows:
            self._connection.execute(insert(self._table), rows)
            self._load_new_rows()
        return self._known

    def _load_new_rows(self) -> None:
        newer = select(self._table.c.id, *self._key).where(self._table.c.id > self._max_id)
        for id, *key in self._connection.execute(newer):
            self._known[tuple(key)] = id
            self._max_id = max(self._max_id, id)
