"""Finding the series of a measurement, and with it its benchmark, scope, counter and profiler."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Connection, select, update

from benchbook.counters import counter_definition, profiler_definition
from benchbook.records import Benchmark, Counter, Definition, Measurement, Profiler
from benchbook.store import tables as t
from benchbook.store.ids import Ids
from benchbook.store.packing import pack_scope

_UNDEFINED: dict[str, Any] = {
    **dict.fromkeys(Definition.__struct_fields__),
    "description": "",
    "better": "unknown",
    "class_": "delta",
    "interpolation": "linear",
    "multiplier": 1.0,
    "aliases": [],
    "main": False,
}


class SeriesIds:
    """Remembers what it has found, so it must be dropped when a transaction rolls back."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._machines: Ids[None] = Ids(connection, (t.Machine.name,))
        self._scopes: Ids[None] = Ids(connection, (t.Scope.path,))
        self._benchmarks = Ids(connection, (t.Benchmark.suite, t.Benchmark.name), _benchmark_row)
        self._profilers = Ids(connection, (t.Profiler.library, t.Profiler.name), _profiler_row)
        self._counters: Ids[Counter] = Ids(
            connection,
            (t.Counter.profiler_id, t.Counter.name, t.Counter.dimension),
            lambda counter: _UNDEFINED | {"unit": counter.dimension},
        )
        self._series: Ids[str | None] = Ids(
            connection,
            (t.Series.benchmark_id, t.Series.scope_id, t.Series.counter_id, t.Series.machine_id),
            lambda better: {"better": better},
        )
        self._defined: dict[Counter, tuple[int, str | None]] = {}

    def machine(self, name: str) -> int:
        return self._machines.of({(name,): None})[name,]

    def benchmarks(self, benchmarks: Iterable[Benchmark]) -> list[int]:
        keyed = [((each.suite, each.name), each) for each in benchmarks]
        ids = self._benchmarks.of(dict(keyed))
        return [ids[key] for key, _ in keyed]

    def series(self, measurements: Sequence[Measurement], machine_id: int) -> list[int]:
        benchmark_ids = self.benchmarks(each.benchmark for each in measurements)
        scopes = [(pack_scope(each.scope),) for each in measurements]
        scope_ids = self._scopes.of(dict.fromkeys(scopes))
        keyed = []
        for measurement, benchmark_id, scope in zip(
            measurements, benchmark_ids, scopes, strict=True
        ):
            counter_id, better = self._counter(measurement.counter)
            keyed.append(((benchmark_id, scope_ids[scope], counter_id, machine_id), better))
        ids = self._series.of(dict(keyed))
        return [ids[key] for key, _ in keyed]

    def _counter(self, counter: Counter) -> tuple[int, str | None]:
        """The counter's id, and the direction of this series if it is not the counter's."""
        if known := self._defined.get(counter):
            return known
        profiler = (counter.profiler.library, counter.profiler.name)
        profiler_id = self._profilers.of({profiler: counter.profiler})[profiler]
        key = (profiler_id, counter.name, counter.dimension)
        id = self._counters.of({key: counter})[key]
        stored = self._connection.execute(select(t.Counter).where(t.Counter.id == id)).one()
        fields = _defined(stored._asdict(), counter)
        self._connection.execute(update(t.Counter).where(t.Counter.id == id).values(fields))
        differs = counter.better not in ("unknown", fields["better"])
        self._defined[counter] = id, counter.better if differs else None
        return self._defined[counter]


def _defined(stored: dict[str, Any], counter: Counter) -> dict[str, Any]:
    """A file's definition overrides; the built-in one and the file's hints only fill gaps."""
    fields = {name: stored[name] for name in _UNDEFINED}
    hints = Definition(unit=counter.unit, better=counter.better)
    for filler in (counter_definition(counter), hints):
        gaps = {name for name, value in fields.items() if value in ("", _UNDEFINED[name])}
        fields |= {name: value for name, value in _given(filler).items() if name in gaps}
    return fields | _given(counter.definition or Definition())


def _given(definition: Definition) -> dict[str, Any]:
    return {
        name: value.strip() if isinstance(value, str) else value
        for name, value in asdict(definition).items()
        if value is not None
    }


def _benchmark_row(benchmark: Benchmark) -> dict[str, Any]:
    return {"family": benchmark.family, "parameters": dict(benchmark.parameters)}


def _profiler_row(profiler: Profiler) -> dict[str, Any]:
    definition = profiler_definition(profiler)
    return {"description": definition.description.strip(), "bases": definition.bases}
