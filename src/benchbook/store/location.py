"""Where a book is: a path or a URL, and a name for it that holds no password."""

import re

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from benchbook.errors import DatabaseError

_FORMS = "give a path, or postgresql://USER:PASSWORD@HOST/DATABASE"
# Taken as a path, a mistyped URL would leave its password on the disk as a folder's name.
_MEANT_AS_URL = re.compile(
    r"://|^(postgres(ql)?|sqlite)(\+\w+)?:|^\w\w+:/[^/]*@|(^|\s)(password|dbname)=", re.IGNORECASE
)
# With an @ anywhere else, part of the password would pass for the host's name.
_ONE_READING = re.compile(r"[\w+]+://([^@/?]*@)?[^@]*|sqlite\S*:///.*")


def is_meant_as_url(location: str) -> bool:
    """Even one that is malformed, or that pathlib has left with a single slash."""
    return bool(_MEANT_AS_URL.search(location))


def parse(location: str) -> tuple[URL, str]:
    """The URL to connect to, and what messages call it."""
    if not location:
        raise DatabaseError("the database's path is empty; give one, or leave --db out")
    if not is_meant_as_url(location):
        return URL.create("sqlite", database=location), location
    url = _url(location)
    if url is None:
        escapes = "with @ / ? in a password as %40 %2F %3F"
        raise DatabaseError(f"the database URL is malformed; {_FORMS}, {escapes}")
    name = url.set(query={}).render_as_string(hide_password=True)
    if url.get_backend_name() == "sqlite":
        return url, name
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg"), name
    raise DatabaseError(f"{url.get_backend_name()} is not supported; {_FORMS}")


def _url(location: str) -> URL | None:
    try:
        return make_url(location) if _ONE_READING.fullmatch(location) else None
    except (ArgumentError, ValueError):
        # These quote the URL, so they must not become another error's context.
        return None
