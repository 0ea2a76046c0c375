"""`verify`: checks a book for damage."""

from benchbook.errors import DatabaseError
from benchbook.records import Problem
from benchbook.store.database import Database
from benchbook.store.verify import damage, damaged_sources

_REMEDY = "restore the book from a backup"


def verify(database: Database) -> list[Problem]:
    """Return a problem for each kind of damage in the book, or an empty list."""
    causes: list[str] = []
    try:
        with database.reading() as connection:
            causes += damage(connection)
            if not causes:
                damaged = damaged_sources(connection)
                causes += (f"for the source {path}, {error.cause}" for path, error in damaged)
    except DatabaseError as error:
        cause, _, remedy = str(error).rpartition("; ")
        return [Problem(cause, remedy, severity="error", file=database.name)]
    return [Problem(cause, _REMEDY, severity="error", file=database.name) for cause in causes]
