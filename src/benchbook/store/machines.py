"""The machines, and when each was used."""

from sqlalchemy import Connection, select

from benchbook.store import tables as t


def machines(connection: Connection) -> dict[int, str]:
    return {row.id: row.name for row in connection.execute(select(t.Machine))}


def occasions(connection: Connection) -> set[tuple[str, str]]:
    """Each machine with each commit that it measured, or for a run with none, with the day."""
    query = select(t.Machine.name, t.Run.commit_hash, t.Run.date).join(t.Run)
    return {(name, commit or str(date.date())) for name, commit, date in connection.execute(query)}
