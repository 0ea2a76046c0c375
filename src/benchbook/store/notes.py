"""Storing notes, and reading them back."""

from collections.abc import Collection, Iterable

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from benchbook.records import Note
from benchbook.store import tables as t


def notes(connection: Connection) -> list[Note]:
    fields = connection.scalars(select(t.Note.fields))
    return sorted(msgspec.convert(list(fields), list[Note]), key=lambda note: note.id)


def add(connection: Connection, new: Iterable[Note], holder: str = "") -> int:
    """Store notes, and give how many were added or dropped.

    With a `holder`, such as a file's path, they are all that it has: those that it has dropped
    since last time go.
    """
    wanted = {note.id: note for note in new}
    holders = {row.id: row.holder for row in connection.execute(select(t.Note.id, t.Note.holder))}
    dropped = [id for id, its in holders.items() if holder and its == holder and id not in wanted]
    remove(connection, dropped)
    for id, note in wanted.items():
        if id not in holders:
            row = {"id": id, "holder": holder, "fields": msgspec.to_builtins(note)}
            connection.execute(insert(t.Note), row)
        elif holder and not holders[id]:
            connection.execute(update(t.Note).filter_by(id=id).values(holder=holder))
    return len(dropped) + len(wanted.keys() - holders.keys())


def remove(connection: Connection, ids: Collection[str]) -> int:
    return connection.execute(delete(t.Note).where(t.Note.id.in_(ids))).rowcount if ids else 0
