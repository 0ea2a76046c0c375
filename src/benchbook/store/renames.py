"""Renaming and merging what the book holds, and the log that lets later files follow."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.orm import aliased

from benchbook.records import Benchmark, Counter, Note
from benchbook.store import reads, removals
from benchbook.store import tables as t
from benchbook.store.machines import machines
from benchbook.store.naming import Rename, Thing, key_of
from benchbook.store.series import SeriesIds


class Took(msgspec.Struct, frozen=True, omit_defaults=True):
    """The things that lost their names to a rename."""

    benchmarks: tuple[Benchmark, ...] = ()
    counters: tuple[Counter, ...] = ()
    machines: tuple[str, ...] = ()

    @property
    def things(self) -> list[Thing]:
        return [*self.benchmarks, *self.counters, *self.machines]


class Moved(NamedTuple):
    things: list[Thing]
    """Under their old names."""
    merged: int
    """How many of them joined a thing that already had the new name."""
    run_ids: set[int]
    left: int
    """How many results kept the old name, because their run has the new one too."""
    notes: int


def log(connection: Connection) -> dict[Rename, Took]:
    """Oldest first."""
    return {
        msgspec.convert(row.fields | {"made": row.made}, Rename): msgspec.convert(row.took, Took)
        for row in connection.execute(select(t.Rename).order_by(t.Rename.id))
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


def apply(connection: Connection, rename: Rename, elsewhere: Took | None = None) -> Moved:
    """Carry out a rename and log it. `elsewhere` is what it took in the book that it comes from."""
    ids, finder = _ids(connection), SeriesIds(connection)
    moves = {old: new for old in ids if (new := rename(old)) != old}
    run_ids: set[int] = set()
    left = 0
    vacated = set(map(key_of, moves))
    # `a` can only become `a/1` once that has become `a/1/1`.
    for old, new in sorted(moves.items(), key=lambda move: key_of(move[1]) in vacated):
        moved, stayed = _move(connection, finder, ids[old], new)
        run_ids |= moved
        left += stayed
    things = list(dict.fromkeys([*moves, *(elsewhere.things if elsewhere else ())]))
    took = Took(
        tuple(each for each in things if isinstance(each, Benchmark)),
        tuple(each for each in things if isinstance(each, Counter)),
        tuple(each for each in things if isinstance(each, str)),
    )
    fields = msgspec.to_builtins(rename)
    del fields["made"]
    row = {"made": rename.made, "fields": fields, "took": msgspec.to_builtins(took)}
    connection.execute(insert(t.Rename), row)
    revised = update(t.Run).values(revision=t.Run.revision + 1)
    for batch in removals.batches(run_ids):
        connection.execute(revised.where(t.Run.id.in_(batch)))
    removals.prune(connection)
    fresh = {key_of(new) for new in moves.values()} - set(map(key_of, ids))
    merged = sum(key_of(old) != key_of(new) for old, new in moves.items()) - len(fresh)
    return Moved(list(moves), merged, run_ids, left, _follow_in_notes(connection, rename))


def _ids(connection: Connection) -> dict[Thing, int]:
    tables: tuple[Mapping[int, Thing], ...] = (
        reads.benchmarks(connection),
        reads.counters(connection),
        machines(connection),
    )
    return {thing: id for table in tables for id, thing in sorted(table.items())}


def _move(connection: Connection, finder: SeriesIds, id: int, new: Thing) -> tuple[set[int], int]:
    """Hand one thing's results to another. Gives the runs that changed, and how many were left."""
    run_ids: set[int] = set()
    left = 0
    if isinstance(new, Benchmark):
        column, [new_id] = "benchmark_id", finder.benchmarks([new])
        if new_id == id:
            # Its name does not hold its family's.
            connection.execute(update(t.Benchmark).filter_by(id=id).values(family=new.family))
            return run_ids, left
        run_ids, left = _hand_over(connection, t.Failure, column, id, new_id, select(t.Run.id))
    elif isinstance(new, Counter):
        column, new_id = "counter_id", finder.counter(new)
    else:
        column, new_id = "machine_id", finder.machine(new)
    for row in connection.execute(select(t.Series).filter_by(**{column: id})).all():
        key = {name: getattr(row, name) for name in SeriesIds.KEY} | {column: new_id}
        target = finder.with_key(tuple(key.values()), row.better)
        runs = select(t.Run.id).filter_by(machine_id=row.machine_id)
        moved, stayed = _hand_over(connection, t.Measurement, "series_id", row.id, target, runs)
        run_ids |= moved
        left += stayed
    if isinstance(new, str):
        moving = update(t.Run).filter_by(machine_id=id).values(machine_id=new_id)
        run_ids.update(connection.scalars(moving.returning(t.Run.id)))
    return run_ids, left


def _hand_over(
    connection: Connection, table: Any, column: str, old: int, new: int, runs: Any
) -> tuple[set[int], int]:
    """Naming the runs lets the table's key find the rows."""
    mine = table.run_id.in_(runs) & (getattr(table, column) == old)
    other = aliased(table)
    taken = select(other).where(other.run_id == table.run_id, getattr(other, column) == new)
    moving = update(table).where(mine, ~taken.exists()).values({column: new})
    moved = set(connection.scalars(moving.returning(table.run_id)))
    return moved, len(connection.execute(select(table.run_id).where(mine)).all())


def _follow_in_notes(connection: Connection, rename: Rename) -> int:
    rows = connection.execute(select(t.Note)).all()
    ids, followed = {row.id for row in rows}, 0
    for row in rows:
        if (note := rename.note(msgspec.convert(row.fields, Note))).id != row.id:
            connection.execute(delete(t.Note).filter_by(id=row.id))
            if note.id not in ids:
                fields = {"id": note.id, "holder": row.holder, "fields": msgspec.to_builtins(note)}
                connection.execute(insert(t.Note), fields)
            followed += 1
    return followed
