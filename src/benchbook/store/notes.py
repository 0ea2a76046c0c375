"""Stores notes, and reads them back."""

from collections.abc import Collection, Iterable

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from benchbook.records import Note
from benchbook.store import tables as t


def notes(connection: Connection) -> list[Note]:
    """Return all notes, sorted by id."""
    return sorted(holders(connection), key=lambda note: note.id)


def holders(connection: Connection) -> dict[Note, str]:
    """Return each note's holder: the path of its file, or an empty string."""
    rows = connection.execute(select(t.notes))
    return {msgspec.convert(row.fields, Note): row.holder for row in rows}


def add_one(connection: Connection, note: Note, holder: str) -> None:
    """Insert a note, which must not be stored already."""
    row = {"id": note.id, "holder": holder, "fields": msgspec.to_builtins(note)}
    connection.execute(insert(t.notes), row)


def add(connection: Connection, new: Iterable[Note], holder: str = "") -> int:
    """Store notes, and return how many were added or deleted.

    With a `holder`, such as a file's path, `new` is its full list: any other notes that were stored
    for that holder are deleted.
    """
    wanted = {note.id: note for note in new}
    stored = {note.id: owner for note, owner in holders(connection).items()}
    dropped = [
        id for id, owner in stored.items() if holder and owner == holder and id not in wanted
    ]
    remove(connection, dropped)
    for id, note in wanted.items():
        if id not in stored:
            add_one(connection, note, holder)
        elif holder and not stored[id]:
            connection.execute(update(t.notes).filter_by(id=id).values(holder=holder))
    return len(dropped) + len(wanted.keys() - stored.keys())


def remove(connection: Connection, ids: Collection[str]) -> int:
    """Delete notes by id, and return how many were deleted."""
    return connection.execute(delete(t.notes).where(t.notes.c.id.in_(ids))).rowcount if ids else 0
