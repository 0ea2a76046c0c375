"""Reading measurements. There are millions, so no row is wrapped or decoded before it is needed."""

from collections.abc import Collection, Mapping, Sequence
from itertools import starmap
from typing import Any

import msgspec
from sqlalchemy import Connection

from benchbook.store.driver import Driver, fetch, listed
from benchbook.store.packing import Figures, unpack_samples

_FEW_SERIES = 200
"""SQLite looks up every pair of ids, so for more series, scanning each run is cheaper."""


class Stored(msgspec.Struct, frozen=True, gc=False):
    run_id: int
    series_id: int
    value: float
    packed: bytes | bytearray | None
    stated_json: str | None
    details_json: str | None
    version: str | None
    failed: bool | int
    intervals: bool | int = False
    scaled_by: float | None = None

    @property
    def samples(self) -> tuple[float, ...]:
        return unpack_samples(self.packed)

    @property
    def stated(self) -> Mapping[str, float]:
        return msgspec.json.decode(self.stated_json) if self.stated_json else {}

    @property
    def details(self) -> Mapping[str, str]:
        return msgspec.json.decode(self.details_json) if self.details_json else {}

    @property
    def figures(self) -> Figures:
        texts = (self.stated_json, self.details_json, self.version)
        marks = (bool(self.failed), bool(self.intervals))
        return (
            self.value,
            bytearray(self.packed) if self.packed else None,
            *texts,
            *marks,
            self.scaled_by,
        )


def stored(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int]
) -> list[Stored]:
    columns = (
        "value, samples, CAST(stated AS TEXT), CAST(details AS TEXT),"
        " version, failed, intervals, scaled_by"
    )
    return list(starmap(Stored, _select(connection, run_ids, series_ids, columns)))


def outlines(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int]
) -> Sequence[tuple[Any, ...]]:
    """What analysis needs of these measurements.

    Each has its run, series, value, packed samples, stated statistics as JSON (if it has no
    samples to speak of), version, and whether it failed, is of intervals and has details.
    """
    columns = (
        "value, samples, CASE WHEN length(samples) > 8 THEN NULL ELSE CAST(stated AS TEXT) END,"
        " version, failed, intervals, details IS NOT NULL"
    )
    return _select(connection, run_ids, series_ids, columns)


def pairs(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int]
) -> Sequence[tuple[Any, ...]]:
    """The run and series of each measurement, without its figures."""
    return _select(connection, run_ids, series_ids)


def particulars(driver: Driver, run_id: int) -> dict[int, tuple[bytes, str | None]]:
    """The packed samples and the details, as JSON, of one run's measurements, by their series."""
    sql = "SELECT series_id, samples, CAST(details AS TEXT) FROM measurements WHERE run_id = ?"
    return {id: (samples or b"", details) for id, samples, details in driver.rows(sql, run_id)}


def _select(
    connection: Connection, run_ids: Collection[int], series_ids: Collection[int], *columns: str
) -> Sequence[tuple[Any, ...]]:
    if not (run_ids and series_ids):
        return []
    names = ", ".join(["run_id", "series_id", *columns])
    sql = f"SELECT {names} FROM measurements WHERE run_id IN {listed(run_ids)}"
    if len(series_ids) > _FEW_SERIES:
        return [row for row in fetch(connection, sql) if row[1] in series_ids]
    # As parameters, so that the next series' history finds its statement prepared.
    marks = ", ".join("?" * len(series_ids))
    return fetch(connection, f"{sql} AND series_id IN ({marks})", *series_ids)
