"""Renames: what one does to a name, to the stored rows, and to files that are ingested later."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Select, insert, select, update

from benchbook.names import glob_matches, host_of
from benchbook.records import Benchmark, Better, Counter, Note, Profiler
from benchbook.store import notes, read, removals
from benchbook.store import tables as t
from benchbook.store.measurements import PackedRun, SeriesName
from benchbook.store.read import machines
from benchbook.store.series import SeriesIds
from benchbook.store.sql import batches

Kind = Literal["benchmark", "suite", "counter", "machine"]
Thing = Benchmark | Counter | str
"""A machine is its name."""

T = TypeVar("T", bound=Thing)
_Named = TypeVar("_Named", bound=Thing | SeriesName)


class Rename(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    old: str
    new: str
    made: datetime
    suite: str = ""
    """That of a benchmark."""
    profiler: Profiler | None = None
    """That of a counter."""

    def __call__(self, thing: T) -> T:
        """The thing under its new name, or as it was."""
        return cast("T", self._renamed(thing)) if self.covers(thing, self.old) else thing

    def _renamed(self, thing: Thing) -> Thing:
        if isinstance(thing, str):
            # asv's machines are `host/environment`, and stay apart when the host is renamed.
            host = host_of(thing)
            is_host = glob_matches(host, self.old, sets=False)
            return self.new + thing.removeprefix(host) if is_host else self.new
        if isinstance(thing, Counter):
            return replace(thing, name=self.new)
        return replace(thing, suite=self.new) if self.kind == "suite" else self._benchmark(thing)

    def covers(self, thing: Thing, name: str) -> bool:
        if isinstance(thing, str):
            matched = (glob_matches(each, name, sets=False) for each in (thing, host_of(thing)))
            return self.kind == "machine" and any(matched)
        if isinstance(thing, Counter):
            return (thing.profiler, thing.name) == (self.profiler, name)
        if self.kind == "benchmark":
            return thing.suite == self.suite and name in (thing.name, thing.family)
        return self.kind == "suite" and thing.suite == name

    def note(self, note: Note) -> Note:
        named = self.kind != "suite" and getattr(note, self.kind) == self.old
        return replace(note, **{self.kind: self.new}) if named else note

    def _benchmark(self, old: Benchmark) -> Benchmark:
        from benchbook.readers import slashed_benchmark

        if old.name != self.old:
            return replace(old, name=old.name.replace(self.old, self.new, 1), family=self.new)
        arguments = old.name.removeprefix(old.family)
        if arguments and self.new.endswith(arguments):
            return replace(old, name=self.new, family=self.new.removesuffix(arguments) or self.new)
        return slashed_benchmark(self.new, old.suite)


def key_of(thing: Thing | SeriesName) -> tuple[object, ...]:
    """What identifies it in the book."""
    if isinstance(thing, Benchmark):
        return thing.suite, thing.name
    if isinstance(thing, Counter):
        return thing.profiler, thing.name, thing.dimension
    if isinstance(thing, str):
        return (thing,)
    return key_of(thing[0]), thing[1], key_of(thing[2])


class Renames:
    """A log, as it applies to the files that were ingested at one time."""

    def __init__(self, log: Sequence[Rename], ingested: datetime) -> None:
        self.log = log
        self._ingested = ingested
        self._last: dict[SeriesName, SeriesName] = {}
        self._machines: dict[str, str] = {}

    def machine(self, name: str) -> str:
        if name not in self._machines:
            self._machines |= self._follow([name])
        return self._machines[name]

    def note(self, note: Note) -> Note:
        for rename in self.log:
            note = rename.note(note)
        return note

    def run(self, run: PackedRun) -> PackedRun:
        """Its benchmarks and counters under their present names."""
        if all(rename.kind == "machine" for rename in self.log):
            return run
        # Nearly every run has the series of the one before.
        if self._last.keys() != set(run.series):
            self._last = self._follow(run.series)
        failed = self._follow([each.benchmark for each in run.failures])
        failures = [replace(each, benchmark=failed[each.benchmark]) for each in run.failures]
        return replace(run, series=[self._last[each] for each in run.series], failures=failures)

    def _follow(self, things: Iterable[_Named]) -> dict[_Named, _Named]:
        """A thing keeps its name where the run also has the new one, as in the book."""
        names = {thing: thing for thing in things}
        taken = set(map(key_of, names))
        for position in range(len(self.log)):
            moves = {
                first: new
                for first, now in names.items()
                if (new := self._step(first, now, position)) != now
                and (key_of(new) not in taken or key_of(new) == key_of(now))
            }
            if moves:
                names |= moves
                taken = set(map(key_of, names.values()))
        return names

    def _step(self, first: Any, now: Any, position: int) -> Any:
        """What one rename makes of a series or a thing, which the file called `first`."""
        if isinstance(now, tuple):
            benchmark = self._step(first[0], now[0], position)
            return benchmark, now[1], self._step(first[2], now[2], position)
        rename = self.log[position]
        new = rename(now)
        # A name that has since been given to something else means that thing in later files.
        if new != now == first and any(
            later.kind == rename.kind
            and later.made <= self._ingested
            and later.covers(now, later.new)
            for later in self.log[position + 1 :]
        ):
            return now
        return new


_KEY = ("benchmark_id", "scope_id", "counter_id", "machine_id")


class ResultMover:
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

    def set_direction(self, series_id: int, better: Better) -> None:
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


class OldNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """The things that lost their names to a rename."""

    benchmarks: tuple[Benchmark, ...] = ()
    counters: tuple[Counter, ...] = ()
    machines: tuple[str, ...] = ()

    @property
    def things(self) -> list[Thing]:
        return [*self.benchmarks, *self.counters, *self.machines]


class RenameEffect(NamedTuple):
    things: list[Thing]
    """Under their old names."""
    merged: int
    """How many of them joined a thing that already had the new name."""
    run_ids: set[int]
    left: int
    """How many results kept the old name, because their run has the new one too."""
    notes: int


def log(connection: Connection) -> dict[Rename, OldNames]:
    """Oldest first."""
    return {
        msgspec.convert(row.fields | {"made": row.made}, Rename): msgspec.convert(
            row.took, OldNames
        )
        for row in connection.execute(select(t.renames).order_by(t.renames.c.id))
    }


def redirects(connection: Connection) -> list[tuple[Any, Any]]:
    """Each benchmark, counter and machine's name that is gone, with the one that it became."""
    if not (entries := log(connection)):
        return []
    present = {key_of(thing): thing for thing in _ids(connection)}
    found: dict[tuple[object, ...], tuple[Any, Any]] = {}
    for rename, took in entries.items():
        found |= {key_of(thing): (thing, thing) for thing in took.things}
        found = {key: (old, rename(now)) for key, (old, now) in found.items()}
    return [
        (old, present[key_of(new)])
        for key, (old, new) in found.items()
        if key not in present and key_of(new) in present
    ]


def apply(
    connection: Connection, rename: Rename, elsewhere: OldNames | None = None
) -> RenameEffect:
    """Carry out a rename and log it. `elsewhere` is what it took in the book that it comes from."""
    ids, mover = _ids(connection), ResultMover(connection)
    moves = {old: new for old in ids if (new := rename(old)) != old}
    vacated = set(map(key_of, moves))
    # `a` can only become `a/1` once that has become `a/1/1`.
    for old, new in sorted(moves.items(), key=lambda move: key_of(move[1]) in vacated):
        mover.move(ids[old], new)
    run_ids = mover.revise_runs()
    things = list(dict.fromkeys([*moves, *(elsewhere.things if elsewhere else ())]))
    took = OldNames(
        tuple(each for each in things if isinstance(each, Benchmark)),
        tuple(each for each in things if isinstance(each, Counter)),
        tuple(each for each in things if isinstance(each, str)),
    )
    fields = msgspec.to_builtins(rename)
    del fields["made"]
    row = {"made": rename.made, "fields": fields, "took": msgspec.to_builtins(took)}
    connection.execute(insert(t.renames), row)
    removals.prune(connection)
    fresh = {key_of(new) for new in moves.values()} - set(map(key_of, ids))
    merged = sum(key_of(old) != key_of(new) for old, new in moves.items()) - len(fresh)
    return RenameEffect(
        list(moves), merged, run_ids, mover.left, _follow_in_notes(connection, rename)
    )


def _ids(connection: Connection) -> dict[Thing, int]:
    tables: tuple[Mapping[int, Thing], ...] = (
        read.benchmarks(connection),
        read.counters(connection),
        machines(connection),
    )
    return {thing: id for table in tables for id, thing in sorted(table.items())}


def _follow_in_notes(connection: Connection, rename: Rename) -> int:
    holders = notes.holders(connection)
    moves = {old: new for old in holders if (new := rename.note(old)) != old}
    notes.remove(connection, [old.id for old in moves])
    for old, new in moves.items():
        if new not in holders:
            notes.add_one(connection, new, holders[old])
    return len(moves)
