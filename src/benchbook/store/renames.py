"""Renaming and merging what the book holds, and the log that lets later files follow."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, insert, select

from benchbook.records import Benchmark, Counter
from benchbook.store import notes, reads, removals
from benchbook.store import tables as t
from benchbook.store.machines import machines
from benchbook.store.moving import Mover
from benchbook.store.naming import Rename, Thing, key_of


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


def apply(connection: Connection, rename: Rename, elsewhere: Took | None = None) -> Moved:
    """Carry out a rename and log it. `elsewhere` is what it took in the book that it comes from."""
    ids, mover = _ids(connection), Mover(connection)
    moves = {old: new for old in ids if (new := rename(old)) != old}
    vacated = set(map(key_of, moves))
    # `a` can only become `a/1` once that has become `a/1/1`.
    for old, new in sorted(moves.items(), key=lambda move: key_of(move[1]) in vacated):
        mover.move(ids[old], new)
    run_ids = mover.revise_runs()
    things = list(dict.fromkeys([*moves, *(elsewhere.things if elsewhere else ())]))
    took = Took(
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
    return Moved(list(moves), merged, run_ids, mover.left, _follow_in_notes(connection, rename))


def _ids(connection: Connection) -> dict[Thing, int]:
    tables: tuple[Mapping[int, Thing], ...] = (
        reads.benchmarks(connection),
        reads.counters(connection),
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
