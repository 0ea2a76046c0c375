"""How samples and scopes are laid out in their columns."""

import json
import struct
from functools import lru_cache

from benchbook.records import Scope


def pack_samples(samples: tuple[float, ...]) -> bytearray | None:
    # sqlite3 binds a bytearray at once, and first looks for an adapter for bytes.
    return bytearray(_doubles(len(samples)).pack(*samples)) if samples else None


@lru_cache(maxsize=256)
def _doubles(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}d")


def unpack_samples(data: bytes | None) -> tuple[float, ...]:
    return _doubles(len(data) // 8).unpack(data) if data else ()


def pack_scope(scope: Scope) -> str:
    return json.dumps(scope, ensure_ascii=False) if scope else "[]"


@lru_cache(maxsize=4096)
def unpack_scope(path: str) -> Scope:
    return tuple(json.loads(path))
