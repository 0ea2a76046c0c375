"""Applies renames to stored rows, logs them, and replays the log on files ingested later."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Select, insert, select, update

from benchbook.names import glob_matches, host_of
from benchbook.records import Benchmark, Better, Counter, Labels, Note, Profiler
from benchbook.store import notes, read, removals
from benchbook.store import tables as t
from benchbook.store.measurements import PackedRun, SeriesName
from benchbook.store.series import SeriesIds
from benchbook.store.sql import batches

Kind = Literal["benchmark", "suite", "counter", "machine"]
Thing = Benchmark | Counter | str
"""Anything that can be renamed. A string is a machine's name."""

T = TypeVar("T", bound=Thing)
_Named = TypeVar("_Named", bound=Thing | SeriesName)

_SERIES_KEY = ("benchmark_id", "scope_id", "counter_id", "machine_id")


class Rename(Struct, frozen=True, omit_defaults=True):
    """One entry in the rename log."""

    kind: Kind
    old: str
    new: str
    made: datetime
    suite: str = ""
    """The benchmark's suite, if `kind` is "benchmark"."""
    profiler: Profiler | None = None
    """The counter's profiler, if `kind` is "counter"."""

    def __call__(self, thing: T) -> T:
        """Return the thing renamed, or unchanged if this rename does not apply to it."""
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
        """True if the thing is of this rename's kind, suite and profiler, and matches `name`."""
        if isinstance(thing, str):
            matched = (glob_matches(each, name, sets=False) for each in (thing, host_of(thing)))
            return self.kind == "machine" and any(matched)
        if isinstance(thing, Counter):
            return (thing.profiler, thing.name) == (self.profiler, name)
        if self.kind == "benchmark":
            return thing.suite == self.suite and name in (thing.name, thing.family)
        return self.kind == "suite" and thing.suite == name

    def note(self, note: Note) -> Note:
        """Return the note, updated if it mentions the old name."""
        named = self.kind != "suite" and getattr(note, self.kind) == self.old
        return replace(note, **{self.kind: self.new}) if named else note

    def _benchmark(self, old: Benchmark) -> Benchmark:
        """Return the benchmark renamed. The old name may be its own or its family's."""
        from benchbook.readers import slashed_benchmark

        if old.name != self.old:
            return replace(old, name=old.name.replace(self.old, self.new, 1), family=self.new)
        arguments = old.name.removeprefix(old.family)
        if arguments and self.new.endswith(arguments):
            return replace(old, name=self.new, family=self.new.removesuffix(arguments) or self.new)
        return slashed_benchmark(self.new, old.suite)


class OldNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """The things that a rename applied to, under their old names."""

    benchmarks: tuple[Benchmark, ...] = ()
    counters: tuple[Counter, ...] = ()
    machines: tuple[str, ...] = ()

    @property
    def things(self) -> list[Thing]:
        return [*self.benchmarks, *self.counters, *self.machines]


class RenameEffect(NamedTuple):
    """What a rename changed."""

    things: list[Thing]
    """The renamed things, under their old names."""
    merged: int
    """How many of them were merged into a thing that already had the new name."""
    run_ids: set[int]
    left: int
    """How many results kept the old name, because their run has the new one too."""
    notes: int


def apply(
    connection: Connection, rename: Rename, from_other_book: OldNames | None = None
) -> RenameEffect:
    """Apply a rename to the stored rows, and log it.

    In a merge, `from_other_book` is what the rename applied to in the book that it comes from.
    """
    ids, mover = _ids_by_thing(connection), ResultMover(connection)
    moves = {old: new for old in ids if (new := rename(old)) != old}
    vacated = set(map(key_of, moves))
    # Order matters: `a/1` must become `a/1/1` before `a` can become `a/1`.
    for old, new in sorted(moves.items(), key=lambda move: key_of(move[1]) in vacated):
        mover.move(ids[old], new)
    run_ids = mover.revise_runs()
    things = list(dict.fromkeys([*moves, *(from_other_book.things if from_other_book else ())]))
    old_names = OldNames(
        tuple(each for each in things if isinstance(each, Benchmark)),
        tuple(each for each in things if isinstance(each, Counter)),
        tuple(each for each in things if isinstance(each, str)),
    )
    fields = msgspec.to_builtins(rename)
    del fields["made"]
    row = {"made": rename.made, "fields": fields, "took": msgspec.to_builtins(old_names)}
    connection.execute(insert(t.renames), row)
    removals.prune(connection)
    created = {key_of(new) for new in moves.values()} - set(map(key_of, ids))
    merged = sum(key_of(old) != key_of(new) for old, new in moves.items()) - len(created)
    return RenameEffect(
        list(moves), merged, run_ids, mover.left, _rename_in_notes(connection, rename)
    )


def log(connection: Connection) -> dict[Rename, OldNames]:
    """Return every rename with the things that it renamed, oldest first."""
    return {
        msgspec.convert(row.fields | {"made": row.made}, Rename): msgspec.convert(
            row.took, OldNames
        )
        for row in connection.execute(select(t.renames).order_by(t.renames.c.id))
    }


def redirects(connection: Connection) -> list[tuple[Any, Any]]:
    """Return (old, current) for each benchmark, counter and machine whose old name is gone."""
    if not (entries := log(connection)):
        return []
    present = {key_of(thing): thing for thing in _ids_by_thing(connection)}
    found: dict[tuple[object, ...], tuple[Any, Any]] = {}
    for rename, old_names in entries.items():
        found |= {key_of(thing): (thing, thing) for thing in old_names.things}
        found = {key: (old, rename(current)) for key, (old, current) in found.items()}
    return [
        (old, present[key_of(new)])
        for key, (old, new) in found.items()
        if key not in present and key_of(new) in present
    ]


def key_of(thing: Thing | SeriesName) -> tuple[object, ...]:
    """Return the key that identifies a thing or a series in the book."""
    if isinstance(thing, Benchmark):
        return thing.suite, thing.name
    if isinstance(thing, Counter):
        return thing.profiler, thing.name, thing.dimension
    if isinstance(thing, str):
        return (thing,)
    return key_of(thing[0]), thing[1], key_of(thing[2])


def in_order(log: Sequence[Rename], first: Sequence[str] | None) -> Sequence[Rename]:
    """Return the log in the order that it applies to a source with this `rename_order`."""
    if not first:
        return log
    positions = {made: position for position, made in enumerate(first)}
    return sorted(log, key=lambda rename: positions.get(rename.made.isoformat(), len(first)))


class Renames:
    """Applies the rename log to the names in files that were ingested at a given time."""

    def __init__(self, log: Sequence[Rename], ingested: datetime) -> None:
        self.log = log
        self._ingested = ingested
        self._last_series: dict[SeriesName, SeriesName] = {}
        self._machines: dict[str, str] = {}

    def machine(self, name: str) -> str:
        """Return the machine's current name."""
        if name not in self._machines:
            self._machines |= self._apply_log([name])
        return self._machines[name]

    def labels(self, labels: Labels) -> Labels:
        """Return options with the machine, suite and benchmark under their current names."""
        for rename in self.log:
            if rename.kind in ("suite", "benchmark") and getattr(labels, rename.kind) == rename.old:
                labels = replace(labels, **{rename.kind: rename.new})
        return replace(labels, machine=labels.machine and self.machine(labels.machine))

    def note(self, note: Note) -> Note:
        """Return the note with current names."""
        for rename in self.log:
            note = rename.note(note)
        return note

    def run(self, run: PackedRun) -> PackedRun:
        """Return the run with its benchmarks and counters under their current names."""
        if all(rename.kind == "machine" for rename in self.log):
            return run
        # Cached, since nearly every run has the same series as the previous run.
        if self._last_series.keys() != set(run.series):
            self._last_series = self._apply_log(run.series)
        failed = self._apply_log([each.benchmark for each in run.failures])
        failures = [replace(each, benchmark=failed[each.benchmark]) for each in run.failures]
        return replace(
            run, series=[self._last_series[each] for each in run.series], failures=failures
        )

    def _apply_log(self, things: Iterable[_Named]) -> dict[_Named, _Named]:
        """Map each thing to its current name.

        As with stored rows, a thing keeps its old name if the run also has the new name.
        """
        names = {thing: thing for thing in things}
        taken = set(map(key_of, names))
        for position in range(len(self.log)):
            moves = {
                original: new
                for original, current in names.items()
                if (new := self._apply_one(original, current, position)) != current
                and (key_of(new) not in taken or key_of(new) == key_of(current))
            }
            if moves:
                names |= moves
                taken = set(map(key_of, names.values()))
        return names

    def _apply_one(self, original: Any, current: Any, position: int) -> Any:
        """Apply the rename at `position` to `current`, which the file called `original`."""
        if isinstance(current, tuple):
            benchmark = self._apply_one(original[0], current[0], position)
            return benchmark, current[1], self._apply_one(original[2], current[2], position)
        rename = self.log[position]
        new = rename(current)
        # If a later rename reused this name, files ingested after that mean the name's new owner.
        if new != current == original and any(
            later.kind == rename.kind
            and later.made <= self._ingested
            and later.covers(current, later.new)
            for later in self.log[position + 1 :]
        ):
            return current
        return new


class ResultMover:
    """Moves stored results to another benchmark, counter or machine.

    If a run has a result under both names, the old result stays, and is counted in `left`.
    """

    def __init__(self, connection: Connection) -> None:
        self.left = 0
        self._connection = connection
        self._ids = SeriesIds(connection)
        self._run_ids: set[int] = set()
        self._changed_series: set[int] = set()
        self._failed_benchmarks = set(
            connection.scalars(select(t.failures.c.benchmark_id).distinct())
        )
        self._series: dict[tuple[int, ...], int] = {}
        self._series_by_column: dict[tuple[str, int], list[dict[str, int]]] = defaultdict(list)
        for id, *key in connection.execute(select(*(t.series.c[c] for c in ("id", *_SERIES_KEY)))):
            self._series[tuple(key)] = id
            columns = dict(zip(_SERIES_KEY, key, strict=True))
            for column in columns.items():
                self._series_by_column[column].append(columns)

    def move(self, id: int, new: Thing) -> None:
        """Move the results of the benchmark, counter or machine with this id to `new`."""
        if isinstance(new, Benchmark):
            self._move_benchmark(id, new)
        elif isinstance(new, Counter):
            self._move_series("counter_id", id, self._ids.counter(new))
        else:
            self._move_series("machine_id", id, new_id := self._ids.machine(new))
            moving = update(t.runs).filter_by(machine_id=id).values(machine_id=new_id)
            self._run_ids.update(self._connection.scalars(moving.returning(t.runs.c.id)))

    def set_direction(self, series_id: int, better: Better) -> None:
        """Set which direction is better for a series."""
        self._connection.execute(update(t.series).filter_by(id=series_id).values(better=better))
        self._changed_series.add(series_id)

    def revise_runs(self) -> set[int]:
        """Increment the revision of each run that the moves changed, and return their ids."""
        runs, found = select(t.measurements.c.run_id).distinct(), set(self._run_ids)
        for batch in batches(self._changed_series):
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
            self._update_family(id, new)
            return
        if id in self._failed_benchmarks:
            self._reassign_rows(t.failures, "benchmark_id", id, new_id, select(t.runs.c.id))
        self._move_series("benchmark_id", id, new_id)

    def _update_family(self, id: int, new: Benchmark) -> None:
        """Update the family and parameters of a benchmark that keeps its name."""
        columns = {"family": new.family, "parameters": dict(new.parameters)}
        self._connection.execute(update(t.benchmarks).filter_by(id=id).values(columns))
        series_keys = self._series_by_column["benchmark_id", id]
        self._changed_series.update(self._series[tuple(each.values())] for each in series_keys)
        failed = select(t.failures.c.run_id).filter_by(benchmark_id=id)
        self._run_ids.update(
            self._connection.scalars(failed) if id in self._failed_benchmarks else ()
        )

    def _move_series(self, column: str, old: int, new: int) -> None:
        for columns in self._series_by_column[column, old]:
            key, new_key = tuple(columns.values()), tuple((columns | {column: new}).values())
            id = self._series[key]
            if target := self._series.get(new_key):
                runs = select(t.runs.c.id).filter_by(machine_id=columns["machine_id"])
                self._reassign_rows(t.measurements, "series_id", id, target, runs)
            else:
                # There is no series to merge into, so only the series row changes.
                self._connection.execute(update(t.series).filter_by(id=id).values({column: new}))
                self._series[new_key] = self._series.pop(key)
                self._changed_series.add(id)

    def _reassign_rows(
        self, table: Any, column: str, old: int, new: int, runs: Select[Any]
    ) -> None:
        """Change `column` from `old` to `new`, except in runs that already have a `new` row.

        Filtering by `runs` lets the database use the table's primary key.
        """
        is_old = table.c.run_id.in_(runs) & (table.c[column] == old)
        other = table.alias()
        taken = select(other.c.run_id).where(
            other.c.run_id == table.c.run_id, other.c[column] == new
        )
        moving = update(table).where(is_old, ~taken.exists()).values({column: new})
        self._run_ids.update(self._connection.scalars(moving.returning(table.c.run_id)))
        self.left += len(self._connection.execute(select(table.c.run_id).where(is_old)).all())


def _ids_by_thing(connection: Connection) -> dict[Thing, int]:
    tables: tuple[Mapping[int, Thing], ...] = (
        read.benchmarks(connection),
        read.counters(connection),
        read.machines(connection),
    )
    return {thing: id for table in tables for id, thing in sorted(table.items())}


def _rename_in_notes(connection: Connection, rename: Rename) -> int:
    """Update the notes that mention the old name, and return how many there were."""
    holders = notes.holders(connection)
    moves = {old: new for old in holders if (new := rename.note(old)) != old}
    notes.remove(connection, [old.id for old in moves])
    for old, new in moves.items():
        if new not in holders:
            notes.add_one(connection, new, holders[old])
    return len(moves)
