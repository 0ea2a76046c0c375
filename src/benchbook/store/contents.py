"""The `contents` table: each distinct file's bytes, compressed.

When a file grows, its earlier version becomes a delta against the new one. So the newest version
is always quick to read, and the book grows by about what was added. A file that `[retention]` left
behind keeps its row, with its size and without its bytes.
"""

import hashlib
import sys
import zlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

from isal import isal_zlib
from sqlalchemy import Connection, delete, func, select, update

from benchbook.errors import ReadError
from benchbook.store import tables as t
from benchbook.store.sql import batches

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_RESTORE = "restore the book from a backup"
_MAX_WINDOW_LOG = 30


class Content(NamedTuple):
    """One row: compressed bytes, or with a `base`, a delta against the content of that digest."""

    data: bytes
    base: str | None = None
    dropped_size: int | None = None


class NotKeptError(ReadError):
    """A file's bytes were left behind on purpose."""

    def __init__(self, size: int) -> None:
        super().__init__("its copy was not kept", "[retention] sets what is")
        self.size = size


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def compress(data: bytes) -> Content:
    # ISA-L writes zlib's format, four times as fast as zlib's fastest level and a little smaller.
    return Content(isal_zlib.compress(data, 1))


def decompress(content: Content) -> bytes:
    """Return the bytes of a content that has no base."""
    return zlib.decompress(content.data)


def load_row(connection: Connection, digest: str) -> Content:
    query = select(*(t.contents.c[name] for name in Content._fields)).filter_by(digest=digest)
    if not (row := connection.execute(query).first()):
        raise ReadError("its stored copy is missing", _RESTORE)
    return Content(bytes(row.data), row.base, row.dropped_size)


def load(connection: Connection, digest: str, known: tuple[str, bytes] = ("", b"")) -> bytes:
    """Return a file's bytes, checked against the digest. A `known` digest and bytes save time."""
    deltas, (known_digest, data) = {}, known
    current = digest
    try:
        while current != known_digest and current not in deltas:
            if (row := load_row(connection, current)).dropped_size is not None:
                raise NotKeptError(row.dropped_size)
            if not row.base:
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


def load_earlier(connection: Connection, digest: str, newer: bytes) -> bytes:
    """Return an earlier version of a file. One that was not kept may still begin the newer one."""
    try:
        return load(connection, digest)
    except NotKeptError as error:
        if digest_of(newer[: error.size]) != digest:
            raise
        return newer[: error.size]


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


def unneeded(connection: Connection, used: Collection[str]) -> dict[str, int]:
    """Return the stored size of each content that is neither used nor the base of one that is."""
    columns = t.contents.c
    rows = connection.execute(select(columns.digest, columns.base, func.length(columns.data))).all()
    bases = {digest: base for digest, base, _ in rows}
    for digest in used:
        while digest in bases:
            digest = bases.pop(digest)
    return {digest: size for digest, _, size in rows if digest in bases}


def delete_all_but(connection: Connection, used: Collection[str]) -> None:
    for batch in batches(unneeded(connection, used)):
        connection.execute(delete(t.contents).where(t.contents.c.digest.in_(batch)))


def dropped(connection: Connection) -> set[str]:
    """Return the digests of the files whose bytes were not kept."""
    query = select(t.contents.c.digest).where(t.contents.c.dropped_size.is_not(None))
    return set(connection.scalars(query))


def size_of(connection: Connection, digest: str) -> int:
    """Return how many bytes a file has, or had."""
    try:
        return len(load(connection, digest))
    except NotKeptError as error:
        return error.size


def overwrite(connection: Connection, rows: Mapping[str, Content]) -> None:
    """Replace stored rows, to drop their bytes or to bring them back."""
    for digest, row in rows.items():
        connection.execute(update(t.contents).filter_by(digest=digest).values(row._asdict()))
