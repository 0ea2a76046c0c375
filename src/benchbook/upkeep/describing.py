"""What runs share, and so took from the first of them: families, parameters and directions."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from sqlalchemy import Connection

from benchbook.records import Benchmark, Better, Counter, Scope
from benchbook.store import reads
from benchbook.store.moving import Mover
from benchbook.store.naming import key_of
from benchbook.store.packing import PackedRun

T = TypeVar("T")


class Descriptions:
    """Hears what today's readers say, and corrects what none of them says any longer."""

    def __init__(self) -> None:
        self._benchmarks: dict[Benchmark, None] = {}
        self._series: dict[tuple[str, Benchmark, Scope, Counter], None] = {}

    def hear(self, run: PackedRun, machine: str) -> None:
        self._series |= dict.fromkeys((machine, *each) for each in run.series)
        self._benchmarks |= dict.fromkeys(run.benchmarks)

    def correct(self, connection: Connection) -> set[int]:
        """Gives the ids of the runs that this changes."""
        mover = Mover(connection)
        benchmarks, counters = reads.benchmarks(connection), reads.counters(connection)
        families = _grouped((key_of(each), each) for each in self._benchmarks)
        for id, stored in benchmarks.items():
            said = families[key_of(stored)]
            if said and _placing(stored) not in map(_placing, said):
                mover.move(id, said[0])
        directions: dict[object, list[Better]] = _grouped(
            ((machine, key_of((benchmark, scope, counter))), counter.better)
            for machine, benchmark, scope, counter in self._series
        )
        for each in reads.series(connection, benchmarks):
            key = key_of((benchmarks[each.benchmark_id], each.scope, counters[each.counter_id]))
            if (ways := directions[each.machine, key]) and each.better not in ways:
                mover.turn(each.id, ways[0])
        return mover.revise_runs()


def _grouped(pairs: Iterable[tuple[object, T]]) -> dict[object, list[T]]:
    groups = defaultdict(list)
    for key, thing in pairs:
        groups[key].append(thing)
    return groups


def _placing(benchmark: Benchmark) -> object:
    return benchmark.family, dict(benchmark.parameters)
