"""The `contents` table: each distinct file's bytes, compressed.

When a file grows, its earlier version becomes a delta against the new one. So the newest version
is always quick to read, and the book grows by about what was added.
"""

import hashlib
import sys
import zlib
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from benchbook.errors import ReadError
from benchbook.store import tables as t
from benchbook.store.sql import batches

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_RESTORE = "restore the book from a backup"
_MAX_WINDOW_LOG = 30


class Content(NamedTuple):
    """One row: compressed bytes, or with a `base`, a delta against the content of that digest."""

    data: bytes
    base: str | None = None


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def compress(data: bytes) -> Content:
    # Results are mostly digits, on which higher levels take 3 times as long to save 10%.
    return Content(zlib.compress(data, 1))


def decompress(content: Content) -> bytes:
    """Return the bytes of a content that has no base."""
    return zlib.decompress(content.data)


def load_row(connection: Connection, digest: str) -> Content:
    query = select(t.contents.c.data, t.contents.c.base).filter_by(digest=digest)
    if not (row := connection.execute(query).first()):
        raise ReadError("its stored copy is missing", _RESTORE)
    return Content(bytes(row.data), row.base)


def load(connection: Connection, digest: str, known: tuple[str, bytes] = ("", b"")) -> bytes:
    """Return a file's bytes, checked against the digest. A `known` digest and bytes save time."""
    deltas, (known_digest, data) = {}, known
    current = digest
    try:
        while current != known_digest and current not in deltas:
            if not (row := load_row(connection, current)).base:
                data = decompress(row)
                break
            deltas[current], current = row.data, row.base
        options = {zstd.DecompressionParameter.window_log_max.value: _MAX_WINDOW_LOG}
        for delta in reversed(deltas.values()):
            data = zstd.decompress(delta, zstd.ZstdDict(data, is_raw=True).as_prefix, options)
        if digest_of(data) == digest:
            return data
    except (zlib.error, zstd.ZstdError, ValueError):
        pass
    raise ReadError("its stored copy is damaged", _RESTORE)


def store_as_delta(connection: Connection, digest: str, data: bytes, newer: bytes) -> None:
    """Replace a content by a delta against a newer version, if that halves it.

    The caller must store `newer` next. If it is stored already nothing changes, since its own
    delta could lead back here.
    """
    base, row = digest_of(newer), load_row(connection, digest)
    if (
        row.base
        or len(data) < 64
        or connection.scalar(select(t.contents.c.digest).filter_by(digest=base))
    ):
        return
    parameter = zstd.CompressionParameter
    options = {
        parameter.window_log.value: min(max(len(newer).bit_length() + 1, 10), _MAX_WINDOW_LOG),
        parameter.enable_long_distance_matching.value: 1,
    }
    delta = zstd.compress(data, None, options, zstd.ZstdDict(newer, is_raw=True).as_prefix)
    if len(delta) < len(row.data) / 2:
        connection.execute(
            update(t.contents).filter_by(digest=digest).values(data=delta, base=base)
        )


def delete_all_but(connection: Connection, used: Collection[str]) -> None:
    """Delete the contents that are neither used nor the base of one that is."""
    rows = connection.execute(select(t.contents.c.digest, t.contents.c.base))
    unused = {row.digest: row.base for row in rows}
    for digest in used:
        while digest in unused:
            digest = unused.pop(digest)
    for batch in batches(unused):
        connection.execute(delete(t.contents).where(t.contents.c.digest.in_(batch)))
