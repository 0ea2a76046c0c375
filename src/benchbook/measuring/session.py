"""One `measure` or `bisect` command: labels its commits, and stores their runs and failures."""

import os
import secrets
import shutil
import socket
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchbook import formats
from benchbook.analysis.context import Context
from benchbook.config import Config
from benchbook.errors import ConfigError, Error, ReadError
from benchbook.git.repository import Repository
from benchbook.git.worktrees import remove_abandoned
from benchbook.ingest.checkout import Checkout
from benchbook.ingest.ci import current_job
from benchbook.ingest.graph import GraphUpdater
from benchbook.ingest.options import Options
from benchbook.ingest.pipeline import ingest
from benchbook.measuring.builds import Build, Failed, built
from benchbook.names import same_commit, short_hash
from benchbook.query.loading import load_table
from benchbook.query.view import ViewCache
from benchbook.readers import File
from benchbook.records import (
    FAILED_COMMANDS,
    MEASURED_ON,
    PAIR,
    UNCOMMITTED,
    Benchmark,
    Hints,
    Labels,
    Problem,
)
from benchbook.results import IngestReport, RunRow
from benchbook.store import state
from benchbook.store.contents import digest_of
from benchbook.store.database import Database
from benchbook.store.write import Writer
from benchbook.upkeep.merge import merge

Status = Callable[[str, int, int], None]
"""Is told what starts now, how many steps are done, and how many there may be in all."""

_ANY_BENCHMARK = Benchmark("[measure]", "[measure]")
"""What fails, while the book knows no benchmark of this machine."""


class Session:
    def __init__(
        self, database: Database, config: Config, machine: str | None, status: Status
    ) -> None:
        if not config.measure.command:
            raise ConfigError(
                "the config does not say how to measure; give [measure] a `command` that writes"
                " result files into $BENCHBOOK_OUT"
            )
        self.repo = Repository(config.folder / (config.repo or ""))
        if not self.repo.resolve("HEAD"):
            raise Error(f"{self.repo.path} is not in a git repository with a commit; check `repo`")
        self.config, self.status = config, status
        self.views = ViewCache(database, config)
        self.runs: list[RunRow] = []
        self.failed: dict[str, str] = {}
        self.problems: list[Problem] = []
        self._database, self._machine = database, machine or None
        self._host, self._job = socket.gethostname(), current_job(os.environ)
        self._commands = digest_of(ascii(config.measure).encode())[:12]
        self._unrecorded: list[str] = []
        remove_abandoned(self.repo)
        with Writer.open(database) as writer:
            updater = GraphUpdater(writer, config, self.repo, self._job)
            updater.refresh()
            with writer.reading() as connection:
                self._last_ingest = state.last_ingest(connection)
        self.graph, self.names = updater.graph, updater.names
        self._checkout = Checkout(self.repo, self._job, self.graph, self.names, Labels())

    def resolve(self, revision: str) -> str:
        """Return a revision's commit. A clone in CI may have a branch only as origin's."""
        if commit := self.repo.resolve(revision) or self.repo.resolve(f"origin/{revision}"):
            return commit
        raise Error(f"the repository has no commit {revision!r}; check the name, or fetch it")

    def _labels(self, commit: str) -> Labels:
        """Return a commit's labels. A long-lived branch's commit is never a proposal's."""
        labels = replace(self._checkout.labels(commit), commit=commit, machine=self._machine)
        meta = {key: text for key, text in labels.meta.items() if key not in UNCOMMITTED}
        branches = sorted(self.graph.branches, key=lambda name: not self.names.is_main(name))
        for name in filter(self.names.is_long_lived, branches):
            if commit in self.graph.line(self.graph.refs[f"heads/{name}"]).index:
                return replace(labels, branch=name, meta=meta)
        tips = (name for name in branches if self.graph.refs[f"heads/{name}"] == commit)
        return replace(labels, branch=labels.branch or next(tips, None), meta=meta)

    def earlier_runs(self) -> list[RunRow]:
        """Return this machine's runs, oldest first. With no machine given, the files name it."""
        names = {self.config.machine, self._job.hosted_runner, self._host, "default"}
        with self.views.view() as view:
            if self._machine:
                return [run for run in view.runs if run.machine == self._machine]
            return [
                run
                for run in view.runs
                if run.machine in names or run.meta.get(MEASURED_ON) == self._host
            ]

    def still_needed(self, commit: str, repeat: int, earlier: Collection[RunRow]) -> int:
        """Return how many more runs a commit needs. A failure stands until the commands change."""
        runs = (run for run in earlier if same_commit(run.commit, commit) and PAIR not in run.meta)
        own = [run.meta.get(FAILED_COMMANDS) for run in runs]
        if self._commands in own and None not in own:
            cause = "it failed before, and was skipped"
            self.problems.append(Problem(cause, "--force tries again", file=short_hash(commit)))
            return 0
        return max(repeat - own.count(None), 0)

    @contextmanager
    def building(self, commit: str) -> Iterator[Build]:
        """Set a commit up. A `Failed` from that or from the block is noted, and raised again."""
        try:
            with built(self.repo, self.config, commit) as build:
                yield build
        except Failed as error:
            if error.commit not in self.failed:
                self.failed[error.commit] = str(error)
                self._unrecorded.append(error.commit)
            raise

    def measure(self, build: Build, meta: Mapping[str, str] = {}) -> RunRow:
        """Run a build's benchmarks once, and store the run."""
        name, started = _run_name(build.commit), datetime.now(UTC)
        build.run(out := build.scratch / "measure" / name)
        report = self._ingest(build.commit, name, started, meta, out, build.scratch)
        shutil.rmtree(out, ignore_errors=True)
        if not report.runs:
            causes = [f"{Path(each.file).name}: {each.cause}" for each in report.errors]
            causes += (f"{Path(each).name}: the format is unknown" for each in report.unrelated)
            raise build.failure("; ".join(["$BENCHBOOK_OUT was left no results", *causes[:3]]))
        self.problems += (replace(e, file=Path(e.file).name) for e in report.problems)
        self.runs += report.runs
        self.record_failures()
        return report.runs[0]

    def _ingest(
        self,
        commit: str,
        name: str,
        date: datetime,
        meta: Mapping[str, str],
        given: Path | bytes,
        folder: Path,
        machine: str | None = None,
    ) -> IngestReport:
        labels = self._labels(commit)
        meta = {**labels.meta, **meta, MEASURED_ON: self._host}
        labels = replace(labels, run=name, date=date, meta=meta, machine=machine or labels.machine)
        # The graph is fresh, and a source's path should not show the temporary folder.
        config = replace(self.config, repo=None, sources=())
        config.folder = folder
        paths: Sequence[str | bytes] = (
            [given] if isinstance(given, bytes) else [*map(str, [given, *_plain_tables(given)])]
        )
        return ingest(self._database, config, paths, Options(labels, Hints()), iter, merge)

    def record_failures(self) -> None:
        """Store each failed commit as a run in which all of this machine's benchmarks failed.

        It waits for a commit that works, or for the end, since that may be the first to name them.
        """
        if not self._unrecorded:
            return
        worked = [
            run for run in self.runs or self.earlier_runs() if FAILED_COMMANDS not in run.meta
        ]
        benchmarks = self._benchmarks_of(worked[-1]) if worked else []
        for commit in self._unrecorded:
            name, now = _run_name(commit), datetime.now(UTC)
            machine = worked[-1].machine if worked else None
            suites: dict[str, dict[str, str]] = {}
            for each in benchmarks or [_ANY_BENCHMARK]:
                suites.setdefault(each.suite, {})[each.name] = self.failed[commit]
            for suite, failed in suites.items():
                run = {"measurements": [], "suite": suite, "failed": failed}
                data = msgspec.json.encode({"benchbook": 1, "runs": [run]})
                meta = {FAILED_COMMANDS: self._commands}
                report = self._ingest(commit, name, now, meta, data, self.config.folder, machine)
            self.runs += report.runs
        self._unrecorded.clear()

    def _benchmarks_of(self, run: RunRow) -> list[Benchmark]:
        with self.views.view() as view:
            series = [s for s in view.measured_series(view.benchmarks) if s.machine == run.machine]
            _, ids = view.measured([run], series)
        return list(dict.fromkeys(each.benchmark for each in series if each.id in ids))

    def context(self, runs: Collection[RunRow]) -> Context:
        """Load these runs alone, with the config's rules, to judge them between repeats."""
        machines = {run.machine for run in runs}
        with self.views.view() as view:
            series = [each for each in view.series(view.benchmarks) if each.machine in machines]
            series.sort(key=lambda each: each.order)
            table = load_table(view, view.branches.ordered, series, {run.id for run in runs})
        return Context(table, self.config, ())

    def admit(self, runs: Collection[RunRow]) -> None:
        """Let runs that were taken in pairs into the history."""
        with Writer.open(self._database) as writer, writer.transaction():
            for run in runs:
                writer.set_meta(run.id, {k: text for k, text in run.meta.items() if k != PAIR})

    def point_check_at(self, commit: str, runs: Collection[RunRow]) -> None:
        """Make a bare `check` judge this commit."""
        ids = tuple(run.id for run in runs if same_commit(run.commit, commit))
        self._set_last_ingest(state.LastIngest(ids, commit, self._job.trigger_commit))

    def restore_check(self) -> None:
        """Make a bare `check` judge what it did before this command."""
        if self._last_ingest:
            self._set_last_ingest(self._last_ingest)

    def _set_last_ingest(self, value: state.LastIngest) -> None:
        with self._database.writing() as connection, connection.begin():
            state.set_last_ingest(connection, value)


def _run_name(commit: str) -> str:
    return f"{short_hash(commit, 7)}-{secrets.token_hex(4)}"


def _plain_tables(folder: Path) -> Iterator[Path]:
    """Yield the tables of no known tool, which `ingest` reads only if they are named."""
    for path in sorted(folder.rglob("*.[ct]sv")):
        # Ingesting the folder reports a file that cannot be read.
        with suppress(ReadError):
            if not formats.recognise(File.load(path)):
                yield path
