"""`Book`, the public API that programs and commands call.

Methods import what only they need, since importing is much of a short command's time.
"""

import datetime
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, Unpack, cast

from msgspec import convert

from benchbook.config import load_config
from benchbook.counters.directory import CounterDirectory
from benchbook.errors import Error, require_extra
from benchbook.git.data_branch import DataBranch
from benchbook.git.repository import Repository
from benchbook.ingest.ci import current_job
from benchbook.ingest.options import Options, Progress, hints_from, labels_from
from benchbook.names import not_found
from benchbook.query import rows
from benchbook.query.history import history
from benchbook.query.run_names import RunName
from benchbook.query.selection import Filters, HistoryFilters, SeriesFilters, normalised, select
from benchbook.query.view import ViewCache
from benchbook.records import Note, Problem
from benchbook.results import (
    BenchmarkRow,
    Bisection,
    Change,
    Compacted,
    Comparison,
    CounterRow,
    Exchange,
    History,
    Index,
    IngestReport,
    Listing,
    Measured,
    MeasurementRow,
    NoiseRow,
    NoteRow,
    ProfilerRow,
    Pushed,
    Ranking,
    Renamed,
    RunRow,
    Verdict,
)
from benchbook.results.display import Displayed
from benchbook.results.listings import Marks
from benchbook.store import notes
from benchbook.store.database import Database
from benchbook.store.location import looks_like_url
from benchbook.units import counted

if TYPE_CHECKING:
    import pandas

AnyPath = str | PathLike[str]


class Book(Displayed):
    """A database of results, with its config. Create one with `benchbook.open`."""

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
        self._views = ViewCache(self._database, self.config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def _summary(self) -> str:
        with self._views.view() as view:
            runs, benchmarks = view.runs, view.benchmarks
        if not runs:
            return f"The book {self._database.address} is empty."
        counts = {"run": runs, "benchmark": benchmarks, "machine": {run.machine for run in runs}}
        held = ", ".join(counted(len(things), noun) for noun, things in counts.items())
        dates = f"{runs[0].date:%Y-%m-%d} to {runs[-1].date:%Y-%m-%d}"
        return f"The book {self._database.address}: {held}, measured from {dates}."

    def ingest(
        self,
        *paths: AnyPath | bytes | Iterable[AnyPath],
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
        parameters: str | Iterable[str] | None = None,
        dry_run: bool = False,
        restore: bool = False,
        progress: Progress = iter,
    ) -> IngestReport:
        """Store the new runs of files, folders, other books, `-` or a file's bytes.

        With no path, read the config's sources. `restore` stores removed runs again. A bad file
        is reported in `problems` and does not raise. `progress` wraps the list of files, as `tqdm`
        does.
        """
        from benchbook.ingest.pipeline import ingest
        from benchbook.upkeep.merge import merge

        names = {"run": run, "machine": machine, "suite": suite, "benchmark": benchmark}
        revision = {"date": date, "commit": commit, "commit_date": commit_date, "branch": branch}
        try:
            labels = labels_from({**names, **revision}, meta or {})
        except ValueError as error:
            raise Error(f"{error}; write it as 2025-04-03 or 2025-04-03T12:00:00Z") from None
        hints = hints_from(
            events=events,
            device=device,
            classes=classes,
            date_order=date_order,
            decimal=decimal,
            parameters=parameters,
        )
        options = Options(labels, hints, format, Path(repo) if repo else None, dry_run, restore)
        groups = ([each] if isinstance(each, str | bytes | PathLike) else each for each in paths)
        flat = [fspath(path) for group in groups for path in group]
        return ingest(
            self._database, self.config, flat if paths else None, options, progress, merge
        )

    def define(self, directory: CounterDirectory) -> list[Problem]:
        """Store a directory's definitions. Return warnings about stored values they rescale."""
        from benchbook.ingest.definitions import define

        if not isinstance(directory, CounterDirectory):
            raise Error("define() takes a CounterDirectory; a definitions file goes to ingest()")
        warnings: list[Problem] = []
        with self._database.writing() as connection, connection.begin():
            define(connection, self.config, "user", "", directory.definitions(), warnings)
        return warnings

    def runs(self, **filters: Unpack[Filters]) -> Listing[RunRow]:
        """Return the runs, oldest first."""
        with self._views.view() as view:
            return view.listed(rows.runs(view, select(view, filters)))

    def benchmarks(self, **filters: Unpack[Filters]) -> Listing[BenchmarkRow]:
        """Return the benchmarks, each with its counters (the main one first) and its machines."""
        with self._views.view() as view:
            return view.listed(rows.benchmarks(view, select(view, filters)))

    def counters(
        self, *, all_definitions: bool = False, **filters: Unpack[Filters]
    ) -> Listing[CounterRow]:
        """Return counters and their definitions. `all_definitions` adds built-ins with no data."""
        with self._views.view(all_definitions) as view:
            return view.listed(rows.counters(view, normalised(filters)))

    def profilers(self, *, all_definitions: bool = False) -> Listing[ProfilerRow]:
        """Return the profiler classes, with their bases and members."""
        with self._views.view(all_definitions) as view:
            return rows.profilers(view, rows.all_counters(view))

    def stubs(self) -> str:
        """Return a definitions file with a blank entry for each undocumented counter with data."""
        from benchbook.counters.toml_file import stubs

        with self._views.view() as view:
            counters = sorted(view.counters_with_data(), key=lambda c: c.key)
        return stubs(counter for counter in counters if not counter.documented)

    def measurements(self, **filters: Unpack[Filters]) -> Listing[MeasurementRow]:
        """Return the measurements of every branch, including failed and derived ones."""
        with self._views.view() as view:
            selection = select(view, filters)
            return view.listed(rows.measurements(view, selection.runs, selection.series))

    def iter_measurements(
        self, **filters: Unpack[Filters]
    ) -> Generator[Listing[MeasurementRow], None, None]:
        """Yield `measurements` in one or more batches of whole runs, to limit memory."""
        with self._views.view() as view:
            selection = select(view, filters)
            yield from rows.measurement_batches(view, selection.runs, selection.series)

    def history(
        self, benchmark: str, counter: str | None = None, **filters: Unpack[HistoryFilters]
    ) -> History:
        """Return one series: by default the whole benchmark's main counter, on the main branch.

        Raises `AmbiguousError`, listing the choices, if several series match.
        """
        with self._views.view() as view:
            named: Filters = {**filters, "benchmark": benchmark, "counter": counter}
            found = history(view, normalised(named))
        found._marks = partial(self._marks_of, found)
        return found

    def _marks_of(self, history: History) -> Marks:
        from benchbook.analysis.listings import marks

        with self._views.view() as view:
            return marks(view, self.config, history)

    def frame(
        self, *, by: Literal["commit", "run"] = "commit", **filters: Unpack[Filters]
    ) -> "pandas.DataFrame":
        """Return a history as a wide frame: a row for each commit or run, a column for each series.

        A commit's value is the median of its runs.
        """
        require_extra("frame()", "pandas", "pandas")
        from benchbook.query.frame import frame

        with self._views.view() as view:
            return frame(view, by, normalised(filters))

    def index(self, **filters: Unpack[Filters]) -> Index:
        """Return each machine's index: one figure for each commit, which follows all benchmarks."""
        from benchbook.analysis.listings import index

        with self._views.view() as view:
            return view.listed(index(view, self.config, normalised(filters)))

    def noise(self, **filters: Unpack[SeriesFilters]) -> Listing[NoiseRow]:
        """Return each series' noise from run to run and its usual range, the noisiest first."""
        from benchbook.analysis.listings import noise

        with self._views.view() as view:
            return view.listed(noise(view, self.config, normalised(cast(Filters, filters))))

    def rank(self, *sides: RunName, by: str | None = None, **filters: Unpack[Filters]) -> Ranking:
        """Compare any number of sides, as `compare` names them. With none, they are the machines.

        With `by`, the sides are that parameter's values.
        """
        from benchbook.analysis.ranking import ranking

        with self._views.view() as view:
            return ranking(view, self.config, sides, by, normalised(filters))

    def compare(self, a: RunName, b: RunName, **filters: Unpack[Filters]) -> Comparison:
        """Compare two runs, commits, branches, machines, hosts or dates, the worst series first."""
        from benchbook.analysis.compare import comparison

        with self._views.view() as view:
            return comparison(view, self.config, a, b, normalised(filters))

    def changes(
        self,
        revisions: str | None = None,
        *,
        min_size: float | None = None,
        **filters: Unpack[Filters],
    ) -> Listing[Change]:
        """Return a branch's lasting steps by commit, oldest first. By default it is the main one.

        `revisions` is a range such as `v1.0..v1.1`, and `min_size` a fraction.
        """
        from benchbook.analysis.changes import changes

        with self._views.view() as view:
            return view.listed(changes(view, self.config, revisions, min_size, normalised(filters)))

    def check(
        self,
        run: RunName | None = None,
        *,
        baseline: RunName | None = None,
        base: str | None = None,
        strict: bool = False,
        fail_on: str | Iterable[str] = (),
        **filters: Unpack[SeriesFilters],
    ) -> Verdict:
        """Judge a run, or else the commit just ingested, against its base branch's earlier runs.

        `strict` also fails on earlier regressions that are still open, and `fail_on` on other
        verdicts, such as `vanished` and `failed`.
        """
        from benchbook.analysis.check import check

        commits = current_job(os.environ).commits
        with self._views.view() as view:
            return check(
                view,
                self.config,
                run,
                cast(Filters, filters),
                baseline=baseline,
                base=base,
                strict=strict,
                fail_on=fail_on,
                ci_commits=commits,
            )

    def note(
        self,
        target: RunName,
        text: str = "",
        *,
        accept: bool = False,
        benchmark: str | None = None,
        counter: str | None = None,
        machine: str | None = None,
    ) -> NoteRow:
        """Attach text to a run, commit or change. `accept` closes the regressions there."""
        from benchbook.analysis.notes import note_for, note_rows

        filters: Filters = {"benchmark": benchmark, "counter": counter, "machine": machine}
        with self._views.view() as view:
            note = note_for(view, self.config, target, text, accept, filters)
            [row] = note_rows(view, [note])
        with self._database.writing() as connection, connection.begin():
            notes.add(connection, [note])
        return row

    def notes(self) -> Listing[NoteRow]:
        """Return every note, in the order of their runs."""
        from benchbook.analysis.notes import note_rows

        with self._views.view() as view:
            return note_rows(view, notes.notes(view.connection))

    def notes_toml(self) -> str:
        """Return every note as TOML that `ingest` can read."""
        from benchbook.formats.notes_file import notes_toml

        return notes_toml(convert(self.notes(), list[Note], from_attributes=True))

    def remove_note(self, id: str) -> None:
        with self._database.writing() as connection, connection.begin():
            if not notes.remove(connection, [id]):
                raise not_found("note", id, (each.id for each in notes.notes(connection)))

    def build(self, out: AnyPath = "site/html", *, all_definitions: bool = False) -> Path:
        """Write the site into a folder, and return the path of its index page."""
        from benchbook.render.build import build

        if looks_like_url(fspath(out)):
            raise Error("a site goes into a folder; give --out a path, and --db the URL")
        if self.config.repo is not None and not self._database.readonly:
            self.ingest([])  # Refreshes the commit graph.
        all_definitions = all_definitions or self.config.all_definitions
        with self._views.view(all_definitions, self.config.site.libraries) as view:
            return build(view, self.config, Path(out))

    def report(
        self,
        a: RunName,
        b: RunName,
        *,
        format: Literal["html", "markdown"] = "html",
        **filters: Unpack[Filters],
    ) -> str:
        """Return a self-contained page about B against A, whose sides are those of `compare`."""
        from benchbook.render.report import report

        if format not in ("html", "markdown"):
            raise Error(f"a report is 'html' or 'markdown', and not {format!r}")
        with self._views.view() as view:
            return report(view, self.config, a, b, format, normalised(filters))

    def remove(
        self,
        *runs: RunName,
        branch: str | None = None,
        machine: str | None = None,
        before: str | datetime.date | datetime.timedelta | None = None,
        dry_run: bool = False,
    ) -> Listing[RunRow]:
        """Remove and return the runs that meet every condition. Later ingests skip them.

        `before` is a date or an age, such as `"90d"`.
        """
        from benchbook.upkeep.remove import remove

        return remove(self._database, self.config, runs, branch, machine, before, dry_run)

    def rename(
        self,
        kind: Literal["benchmark", "suite", "counter", "machine"],
        old: str,
        new: str,
        *,
        suite: str | None = None,
        profiler: str | None = None,
        dry_run: bool = False,
    ) -> Renamed:
        """Rename a benchmark, suite, counter or machine, merging it if the new name exists.

        The rename also applies to files ingested later. `suite` and `profiler` choose between
        benchmarks or counters that share a name.
        """
        from benchbook.upkeep.rename import rename

        return rename(self._database, self.config, kind, old, new, suite, profiler, dry_run)

    def reingest(
        self, *runs: RunName, dry_run: bool = False, progress: Progress = iter
    ) -> IngestReport:
        """Parse the stored sources of these runs, or of all runs, with the current readers."""
        from benchbook.upkeep.reingest import reingest

        return reingest(self._database, self.config, runs, dry_run, progress)

    def compact(
        self,
        *,
        before: str | datetime.date | datetime.timedelta | None = None,
        dry_run: bool = False,
    ) -> Compacted:
        """Thin samples and drop sources as `[retention]` says, in all runs or those `before`."""
        from benchbook.upkeep.compact import compact

        return compact(self._database, self.config, before, dry_run)

    def pull(self, remote: str = "origin") -> Exchange:
        """Take in what is new on the remote's branch `benchbook-data`."""
        from benchbook.exchange.pull import pull

        return pull(self._database, self.config, self._data_branch(remote))

    def push(self, remote: str = "origin") -> Pushed:
        """Pull, and then add what is new here to the remote's branch `benchbook-data`."""
        from benchbook.exchange.push import push

        return push(self._database, self.config, self._data_branch(remote))

    def _data_branch(self, remote: str) -> DataBranch:
        repo = Repository(self.config.folder / (self.config.repo or ""))
        return DataBranch(repo, remote, self.config.data_branch)

    def measure(
        self,
        *revisions: str,
        every: int = 1,
        repeat: int | None = None,
        against: str | None = None,
        machine: str | None = None,
        force: bool = False,
        status: Callable[[str, int, int], None] = lambda *_: None,
    ) -> Measured:
        """Run the config's `[measure]` commands on commits and ranges, or else on HEAD.

        With `against`, one commit takes turns with that revision, and `check` judges the pairs.
        `status` is told what starts, how many steps are done, and how many there may be.
        """
        from benchbook.measuring.measure import measure
        from benchbook.measuring.session import Session

        session = Session(self._database, self.config, machine, status)
        return measure(session, revisions, every, repeat, against, force)

    def bisect(
        self,
        change: str | None = None,
        *,
        benchmark: str | None = None,
        counter: str | None = None,
        branch: str | None = None,
        repeat: int | None = None,
        machine: str | None = None,
        status: Callable[[str, int, int], None] = lambda *_: None,
    ) -> Bisection:
        """Measure inside a change's range, or the only open one's, until one commit is left.

        `benchmark` and `counter` choose the step to follow. `machine` labels the new runs.
        """
        from benchbook.measuring.bisect import bisect
        from benchbook.measuring.session import Session

        session = Session(self._database, self.config, machine, status)
        filters: Filters = {"benchmark": benchmark, "counter": counter, "branch": branch}
        return bisect(session, change, repeat, filters)

    def verify(self) -> list[Problem]:
        """Check the database for damage, and return the problems found."""
        from benchbook.upkeep.verify import verify

        return verify(self._database)

    def backup(self, path: AnyPath) -> Path:
        """Copy the whole book into a new SQLite file, even while others write to it."""
        from benchbook.upkeep.backup import backup

        return backup(self._database, self.config, Path(path))
