"""Ids for the things that many runs share, created on first sight."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from sqlalchemy import Column, Connection, insert, select

T = TypeVar("T")
Key = tuple[Any, ...]


class Ids(Generic[T]):
    """One table's ids by their natural key. Use it only while holding the write lock."""

    def __init__(
        self,
        connection: Connection,
        key: tuple[Column[Any], ...],
        other_columns: Callable[[T], Mapping[str, Any]] = lambda thing: {},
    ) -> None:
        self._connection = connection
        self._table = key[0].table
        self._key = key
        self._other_columns = other_columns
        self._known: dict[Key, int] = {}
        self._newest = 0

    def of(self, things: Mapping[Key, T]) -> Mapping[Key, int]:
        """A map that covers these keys, after inserting a row for each that is new."""
        if not things.keys() <= self._known.keys():
            # Another process may have added them since we last looked.
            self._catch_up()
        names = [column.key for column in self._key]
        rows = [
            {**dict(zip(names, key, strict=True)), **self._other_columns(thing)}
            for key, thing in things.items()
            if key not in self._known
        ]
        if rows:
            self._connection.execute(insert(self._table), rows)
            self._catch_up()
        return self._known

    def _catch_up(self) -> None:
        newer = select(self._table.c.id, *self._key).where(self._table.c.id > self._newest)
        for id, *key in self._connection.execute(newer):
            self._known[tuple(key)] = id
            self._newest = max(self._newest, id)
