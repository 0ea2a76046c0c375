"""The Book: the one object that programs and commands talk to."""

import datetime
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Self, Unpack

from benchbook.config import load_config
from benchbook.errors import Error
from benchbook.ingest import Options, ingest
from benchbook.ingest.options import hints_from, labels_from
from benchbook.ingest.pipeline import Progress
from benchbook.listings import (
    BenchmarkRow,
    CounterRow,
    History,
    IngestReport,
    Listing,
    MeasurementRow,
    RunRow,
)
from benchbook.query import rows
from benchbook.query.history import history
from benchbook.query.selection import Filters, HistoryFilters, select
from benchbook.store.database import Database

AnyPath = str | PathLike[str]


class Book:
    """A database of results, with its config. `benchbook.open` makes one."""

    def __init__(
        self,
        database: AnyPath,
        *,
        config: AnyPath | None = None,
        readonly: bool = False,
        create: bool = True,
    ) -> None:
        self.config = load_config(Path(config) if config else None)
        self._database = Database(fspath(database), readonly=readonly, create=create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def ingest(
        self,
        *paths: AnyPath | Iterable[AnyPath],
        format: str | None = None,
        run: str | None = None,
        machine: str | None = None,
        date: str | datetime.date | None = None,
        commit: str | None = None,
        commit_date: str | datetime.date | None = None,
        branch: str | None = None,
        suite: str | None = None,
        benchmark: str | None = None,
        meta: Mapping[str, object] | None = None,
        repo: AnyPath | None = None,
        events: str | Iterable[str] | None = None,
        device: str | None = None,
        classes: str | Iterable[str] | None = None,
        date_order: str | None = None,
        decimal: str | None = None,
        dry_run: bool = False,
        progress: Progress = iter,
    ) -> IngestReport:
        """Store the new runs of files, folders or `-`; with no path, of the config's sources.

        A bad file is reported in `problems` and does not raise. `progress` wraps the list of
        files, as `tqdm` does.
        """
        names = {"run": run, "machine": machine, "suite": suite, "benchmark": benchmark}
        place = {"date": date, "commit": commit, "commit_date": commit_date, "branch": branch}
        try:
            labels = labels_from({**names, **place}, meta or {})
        except ValueError as error:
            raise Error(f"{error}; write it as 2025-04-03 or 2025-04-03T12:00:00Z") from None
        hints = hints_from(
            events=events, device=device, classes=classes, date_order=date_order, decimal=decimal
        )
        options = Options(labels, hints, format, Path(repo) if repo else None, dry_run)
        groups = ([each] if isinstance(each, str | PathLike) else each for each in paths)
        flat = [Path(path) for group in groups for path in group]
        return ingest(self._database, self.config, flat if paths else None, options, progress)

    def runs(self, **filters: Unpack[Filters]) -> Listing[RunRow]:
        """Runs, oldest first."""
        with self._database.reading() as connection:
            return rows.runs(connection, select(connection, filters))

    def benchmarks(self, **filters: Unpack[Filters]) -> Listing[BenchmarkRow]:
        """Benchmarks, each with its counters, the main one first, and its machines."""
        with self._database.reading() as connection:
            return rows.benchmarks(connection, select(connection, filters))

    def counters(self, **filters: Unpack[Filters]) -> Listing[CounterRow]:
        """Counters with their definitions."""
        with self._database.reading() as connection:
            return rows.counters(connection, select(connection, filters))

    def measurements(self, **filters: Unpack[Filters]) -> Listing[MeasurementRow]:
        """Measurements of every branch, failed ones included."""
        with self._database.reading() as connection:
            selection = select(connection, filters)
            return rows.measurements(connection, selection.runs, selection.series)

    def history(
        self, benchmark: str, counter: str | None = None, **filters: Unpack[HistoryFilters]
    ) -> History:
        """One series: by default the main counter of the whole benchmark, on the main branch.

        Raises `AmbiguousError`, listing the choices, if the filters leave several.
        """
        with self._database.reading() as connection:
            named: Filters = {**filters, "benchmark": benchmark, "counter": counter}
            return history(connection, self.config, named)

    def build(self, out: AnyPath = "site/html") -> Path:
        """Write the site into a folder, and give the path of its first page."""
        # Only this needs Jinja, so that queries do not wait for it.
        from benchbook.render import build

        return build(self._database, self.config, Path(out))
