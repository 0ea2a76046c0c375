"""Handing the results of one benchmark, counter or machine to another."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Select, select, update

from benchbook.records import Benchmark, Better, Counter
from benchbook.store import tables as t
from benchbook.store.driver import batches
from benchbook.store.naming import Thing
from benchbook.store.series import SeriesIds

_KEY = ("benchmark_id", "scope_id", "counter_id", "machine_id")


class Mover:
    """Where a run has a result under both names, the old one stays where it is."""

    def __init__(self, connection: Connection) -> None:
        self.left = 0
        self._connection = connection
        self._ids = SeriesIds(connection)
        self._run_ids: set[int] = set()
        self._relabelled: set[int] = set()
        self._failing = set(connection.scalars(select(t.failures.c.benchmark_id).distinct()))
        self._series: dict[tuple[int, ...], int] = {}
        self._of: dict[tuple[str, int], list[dict[str, int]]] = defaultdict(list)
        for id, *key in connection.execute(select(*(t.series.c[c] for c in ("id", *_KEY)))):
            self._series[tuple(key)] = id
            columns = dict(zip(_KEY, key, strict=True))
            for column in columns.items():
                self._of[column].append(columns)

    def move(self, id: int, new: Thing) -> None:
        if isinstance(new, Benchmark):
            self._move_benchmark(id, new)
        elif isinstance(new, Counter):
            self._move_series("counter_id", id, self._ids.counter(new))
        else:
            self._move_series("machine_id", id, new_id := self._ids.machine(new))
            moving = update(t.runs).filter_by(machine_id=id).values(machine_id=new_id)
            self._run_ids.update(self._connection.scalars(moving.returning(t.runs.c.id)))

    def turn(self, series_id: int, better: Better) -> None:
        self._connection.execute(update(t.series).filter_by(id=series_id).values(better=better))
        self._relabelled.add(series_id)

    def revise_runs(self) -> set[int]:
        """Mark the runs that the moves have changed, and give their ids."""
        runs, found = select(t.measurements.c.run_id).distinct(), set(self._run_ids)
        for batch in batches(self._relabelled):
            found.update(
                self._connection.scalars(runs.where(t.measurements.c.series_id.in_(batch)))
            )
        revised = update(t.runs).values(revision=t.runs.c.revision + 1)
        for batch in batches(found):
            self._connection.execute(revised.where(t.runs.c.id.in_(batch)))
        return found

    def _move_benchmark(self, id: int, new: Benchmark) -> None:
        [new_id] = self._ids.benchmarks([new])
        if new_id == id:
            self._regroup(id, new)
            return
        if id in self._failing:
            self._hand_over(t.failures, "benchmark_id", id, new_id, select(t.runs.c.id))
        self._move_series("benchmark_id", id, new_id)

    def _regroup(self, id: int, new: Benchmark) -> None:
        """It keeps its name, and takes another family or other parameters."""
        columns = {"family": new.family, "parameters": dict(new.parameters)}
        self._connection.execute(update(t.benchmarks).filter_by(id=id).values(columns))
        its = self._of["benchmark_id", id]
        self._relabelled.update(self._series[tuple(each.values())] for each in its)
        failed = select(t.failures.c.run_id).filter_by(benchmark_id=id)
        self._run_ids.update(self._connection.scalars(failed) if id in self._failing else ())

    def _move_series(self, column: str, old: int, new: int) -> None:
        for columns in self._of[column, old]:
            key, new_key = tuple(columns.values()), tuple((columns | {column: new}).values())
            id = self._series[key]
            if target := self._series.get(new_key):
                runs = select(t.runs.c.id).filter_by(machine_id=columns["machine_id"])
                self._hand_over(t.measurements, "series_id", id, target, runs)
            else:
                # With nothing to merge into, no measurement need be touched.
                self._connection.execute(update(t.series).filter_by(id=id).values({column: new}))
                self._series[new_key] = self._series.pop(key)
                self._relabelled.add(id)

    def _hand_over(self, table: Any, column: str, old: int, new: int, runs: Select[Any]) -> None:
        """Naming the runs lets the table's key find the rows."""
        mine = table.c.run_id.in_(runs) & (table.c[column] == old)
        other = table.alias()
        taken = select(other.c.run_id).where(
            other.c.run_id == table.c.run_id, other.c[column] == new
        )
        moving = update(table).where(mine, ~taken.exists()).values({column: new})
        self._run_ids.update(self._connection.scalars(moving.returning(table.c.run_id)))
        self.left += len(self._connection.execute(select(table.c.run_id).where(mine)).all())
