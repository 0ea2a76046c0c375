"""Storing definitions, and saying what they do to the values that are already there."""

from collections import Counter as Tally
from collections.abc import Sequence

from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.counters.recipes import find_cycle
from benchbook.counters.reference import Reference
from benchbook.definitions import Definition, Origin, Statement
from benchbook.errors import ReadError
from benchbook.listings import CounterRow
from benchbook.query.view import View
from benchbook.records import Problem
from benchbook.store import definitions as stored
from benchbook.store import reads
from benchbook.units import counted


def define(
    connection: Connection, config: Config, origin: Origin, holder: str, new: Sequence[Definition]
) -> tuple[int, list[Problem]]:
    """Store definitions within the caller's transaction. Gives how many changed, and warnings."""
    if not new:
        return 0, []
    if origin == "catalogue":
        # It rescales nothing measured, and a tree of them has hundreds of files.
        return stored.define(connection, origin, holder, new), []
    before = stored.statements(connection)
    if not (changed := stored.define(connection, origin, holder, new)):
        return 0, []
    after = stored.statements(connection)
    if cycle := find_cycle(after):
        cause = f"the formula of {cycle[0]!r} depends on itself: {' -> '.join(cycle)}"
        raise ReadError(cause, "write one of them in terms of measured counters")
    return changed, _rescalings(connection, config, before, after)


def _rescalings(
    connection: Connection, config: Config, *states: Sequence[Statement]
) -> list[Problem]:
    views = [View(connection, Reference(statements, config.devices)) for statements in states]
    old, new = (
        {s.id: s.counter for s in view.measured_series(views[0].benchmarks)} for view in views
    )
    changes = {
        id: (counter.name, _scale(old[id]), _scale(counter))
        for id, counter in new.items()
        if _scale(old[id]) != _scale(counter)
    }
    if not changes:
        return []
    pairs = reads.pairs(connection, [run.id for run in views[0].runs], changes)
    affected = Tally(changes[series_id] for _, series_id in pairs)
    return [
        Problem(
            f"{name!r} goes from {was} to {now}, which affects {counted(number, 'stored value')}"
        )
        for (name, was, now), number in sorted(affected.items())
    ]


def _scale(counter: CounterRow) -> str:
    return f"x{counter.scale:.12g} {counter.unit}".strip()
