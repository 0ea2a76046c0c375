"""Where a book is: a path or a URL, and a name for it that holds no password."""

import re
from contextlib import suppress
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from benchbook.errors import DatabaseError

_FORMS = "give a path, or postgresql://USER:PASSWORD@HOST/DATABASE"
# Taken as a path, a mistyped URL would leave its password on the disk as a folder's name.
_MEANT_AS_URL = re.compile(
    r"://|^(postgres(ql)?|sqlite)(\+\w+)?:|^\w\w+:/[^/]*@|(^|\s)(password|dbname)=", re.IGNORECASE
)
# With an @ anywhere else, part of the password would pass for the host's name.
# An @ before the query, but for the one after the password, would put part of the password in the
# host's name. libpq allows several hosts, and a socket's folder with its slashes encoded.
_HOST = r"(?:\[[^\]@/]*\]|[^:@/?,\[\]]*)(?::\d*)?"
_SERVER_URL = re.compile(
    rf"(?P<start>[\w+]+://(?:[^@/?]*@)?)(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?P<database>/[^@?]*)?(?P<query>\?[^@=]*(?:=.*)?)?"
)


def looks_like_url(location: str) -> bool:
    """Even one that is malformed, or that pathlib has left with a single slash."""
    return bool(_MEANT_AS_URL.search(location))


def parse(location: str) -> tuple[URL, str]:
    """Return the URL to connect to, and a name for it that holds no password."""
    if not location:
        raise DatabaseError("the database's path is empty; give one, or leave --db out")
    if not looks_like_url(location):
        return URL.create("sqlite", database=location), location
    if not (parsed := _parse_url(location)):
        escapes = "with @ / ? in a password as %40 %2F %3F"
        raise DatabaseError(f"the database URL is malformed; {_FORMS}, {escapes}")
    url, name = parsed
    if url.get_backend_name() == "sqlite":
        return url, name
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg"), name
    raise DatabaseError(f"{url.get_backend_name()} is not supported; {_FORMS}")


def _parse_url(location: str) -> tuple[URL, str] | None:
    """Return the URL and its name, or None if it is malformed."""
    # These errors quote the URL, so they must not become another error's context.
    with suppress(ArgumentError, ValueError):
        if re.match(r"sqlite\S*:///", location):
            url = make_url(location)
            return url, url.set(query={}).render_as_string()
        if match := _SERVER_URL.fullmatch(location):
            start, hosts, database, query = match.groups("")
            url = make_url(f"{start}{database or '/'}{query.replace('@', '%40')}")
            user = URL.create(url.drivername, url.username, url.password).render_as_string()
            return url.set(query={**_host_query(hosts), **url.query}), f"{user}{hosts}{database}"
    return None


def _host_query(hosts: str) -> dict[str, str]:
    """Turn `a:1,b:2` into libpq's `host` and `port` lists, which SQLAlchemy passes on."""
    names, ports = [], []
    for host in hosts.split(","):
        name, port = re.fullmatch(r"(.*?)(?::(\d*))?", host).groups("")  # type: ignore[union-attr]
        names.append(unquote(name.strip("[]")))
        ports.append(port)
    lists = {"host": names, "port": ports}
    return {key: ",".join(each) for key, each in lists.items() if any(each)}
