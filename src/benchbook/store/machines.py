"""The machines, and when each was used."""

from sqlalchemy import Connection, select

from benchbook.store import tables as t


def machines(connection: Connection) -> dict[int, str]:
    return {row.id: row.name for row in connection.execute(select(t.machines))}


def occasions(connection: Connection) -> set[tuple[str, str]]:
    """Each machine with each commit that it measured, or for a run with none, with the day."""
    query = select(t.machines.c.name, t.runs.c.commit_hash, t.runs.c.date).join(t.runs)
    return {(name, commit or str(date.date())) for name, commit, date in connection.execute(query)}
