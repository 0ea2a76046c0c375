"""Storing notes, and reading them back."""

from collections.abc import Collection, Iterable

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from benchbook.records import Note
from benchbook.store import tables as t


def notes(connection: Connection) -> list[Note]:
    return sorted(holders(connection), key=lambda note: note.id)


def holders(connection: Connection) -> dict[Note, str]:
    rows = connection.execute(select(t.notes))
    return {msgspec.convert(row.fields, Note): row.holder for row in rows}


def add_one(connection: Connection, note: Note, holder: str) -> None:
    """It must be new."""
    row = {"id": note.id, "holder": holder, "fields": msgspec.to_builtins(note)}
    connection.execute(insert(t.notes), row)


def add(connection: Connection, new: Iterable[Note], holder: str = "") -> int:
    """Store notes, and give how many were added or dropped.

    With a `holder`, such as a file's path, they are all that it has: those that it has dropped
    since last time go.
    """
    wanted = {note.id: note for note in new}
    held = {note.id: its for note, its in holders(connection).items()}
    dropped = [id for id, its in held.items() if holder and its == holder and id not in wanted]
    remove(connection, dropped)
    for id, note in wanted.items():
        if id not in held:
            add_one(connection, note, holder)
        elif holder and not held[id]:
            connection.execute(update(t.notes).filter_by(id=id).values(holder=holder))
    return len(dropped) + len(wanted.keys() - held.keys())


def remove(connection: Connection, ids: Collection[str]) -> int:
    return connection.execute(delete(t.notes).where(t.notes.c.id.in_(ids))).rowcount if ids else 0
