"""Finding the series of a measurement, and with it its benchmark, scope, counter and profiler."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from sqlalchemy import Column, Connection, insert, select, update

from benchbook.records import Benchmark, Better, Counter
from benchbook.store import tables as t
from benchbook.store.measurements import SeriesName, pack_scope

T = TypeVar("T")
Key = tuple[Any, ...]


class Ids(Generic[T]):
    """One table's ids by their natural key. Use it only while holding the write lock."""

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
        self._newest = 0

    def of(self, things: Mapping[Key, T]) -> Mapping[Key, int]:
        """A map that covers these keys, after inserting a row for each that is new."""
        if not things.keys() <= self._known.keys():
            # Another process may have added them since we last looked.
            self._catch_up()
        names = [column.key for column in self._key]
        rows = [
            {**dict(zip(names, key, strict=True)), **self._other_columns(thing)}
            for key, thing in things.items()
            if key not in self._known
        ]
        if rows:
            self._connection.execute(insert(self._table), rows)
            self._catch_up()
        return self._known

    def _catch_up(self) -> None:
        newer = select(self._table.c.id, *self._key).where(self._table.c.id > self._newest)
        for id, *key in self._connection.execute(newer):
            self._known[tuple(key)] = id
            self._newest = max(self._newest, id)


class SeriesIds:
    """Remembers what it has found, so it must be dropped after a rollback or upkeep."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._machines: Ids[None] = Ids(connection, (t.machines.c.name,))
        self._scopes: Ids[None] = Ids(connection, (t.scopes.c.path,))
        self._profilers: Ids[None] = Ids(connection, (t.profilers.c.library, t.profilers.c.name))
        self._benchmarks: Ids[Benchmark] = Ids(
            connection,
            (t.benchmarks.c.suite, t.benchmarks.c.name),
            lambda each: {"family": each.family, "parameters": dict(each.parameters)},
        )
        self._counters: Ids[None] = Ids(
            connection, (t.counters.c.profiler_id, t.counters.c.name, t.counters.c.dimension)
        )
        self._series: Ids[Better] = Ids(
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
        return self._machines.of({(name,): None})[name,]

    def benchmarks(self, benchmarks: Iterable[Benchmark]) -> list[int]:
        keyed = [((each.suite, each.name), each) for each in benchmarks]
        ids = self._benchmarks.of(dict(keyed))
        return [ids[key] for key, _ in keyed]

    def series(self, keys: Sequence[SeriesName], machine_id: int) -> list[int]:
        known = self._by_machine[machine_id]
        try:
            return [known[key] for key in keys]
        except KeyError:
            new = list(dict.fromkeys(key for key in keys if key not in known))
        known.update(zip(new, self._find(new, machine_id), strict=True))
        return [known[key] for key in keys]

    def _find(self, series: Sequence[SeriesName], machine_id: int) -> list[int]:
        benchmark_ids = self.benchmarks(benchmark for benchmark, _, _ in series)
        scope_ids = self._scopes.of({(pack_scope(scope),): None for _, scope, _ in series})
        keyed = [
            (
                (benchmark_id, scope_ids[pack_scope(scope),], self.counter(counter), machine_id),
                counter.better,
            )
            for (_, scope, counter), benchmark_id in zip(series, benchmark_ids, strict=True)
        ]
        ids = self._series.of(dict(keyed))
        return [ids[key] for key, _ in keyed]

    def counter(self, counter: Counter) -> int:
        if counter not in self._counter_ids:
            profiler = (counter.profiler.library, counter.profiler.name)
            key = (self._profilers.of({profiler: None})[profiler], counter.name, counter.dimension)
            id = self._counter_ids[counter] = self._counters.of({key: None})[key]
            if counter.unit:
                self._connection.execute(
                    update(t.counters).filter_by(id=id).values(unit=counter.unit)
                )
        return self._counter_ids[counter]
