"""Labels the runs of parsed files, and stores those that are new."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from benchbook.config import Config
from benchbook.ingest.cache import FileCache
from benchbook.ingest.checkout import Checkout
from benchbook.ingest.definitions import define, holder_of
from benchbook.ingest.discover import STDIN, Found
from benchbook.ingest.duplicates import find_new_parts
from benchbook.ingest.identity import joined_identity, run_identity
from benchbook.ingest.labels import name_benchmarks, settle_labels
from benchbook.ingest.parse import Parsed
from benchbook.ingest.report import ReportBuilder
from benchbook.names import same_commit
from benchbook.records import Problem
from benchbook.store import notes, read, state
from benchbook.store.contents import decompress, store_as_delta
from benchbook.store.file_cache import FileStatus
from benchbook.store.measurements import PackedRun
from benchbook.store.renames import Renames
from benchbook.store.write import Writer

# Files share a transaction up to these limits, since a commit costs more than a small file does.
_GROUP_FILES = 200
_GROUP_BYTES = 4_000_000


class _Queued(NamedTuple):
    found: Found
    stamp: str | None
    modified: datetime
    parsed: Parsed
    per_commit: bool
    """True if it was named outright, so that its bytes at a new commit may be a new run."""


class FileWriter:
    """Queues parsed files, and takes the write lock only to store a group of them."""

    def __init__(
        self,
        writer: Writer,
        config: Config,
        checkout: Checkout,
        cache: FileCache,
        report: ReportBuilder,
        now: datetime,
    ) -> None:
        self._writer = writer
        self._config = config
        self._checkout = checkout
        self._cache = cache
        self._report = report
        self._now = now
        self._renames = Renames((), now)
        self._group: list[_Queued] = []
        self._last: list[_Queued] = []

    def add(
        self, found: Found, stamp: str | None, modified: datetime, parsed: Parsed, per_commit: bool
    ) -> None:
        """Queue a file, and store the group if it is full."""
        queue = self._last if _inherits_machine(parsed) else self._group
        queue.append(_Queued(found, stamp, modified, parsed, per_commit))
        size = sum(each.parsed.size for each in self._group)
        if len(self._group) >= _GROUP_FILES or size >= _GROUP_BYTES:
            self._store_group(self._group)
            self._group = []

    def finish(self) -> None:
        """Store the files that are still queued."""
        if self._group or self._last:
            self._store_group(self._group + self._last)

    def _store_group(self, group: list[_Queued]) -> None:
        changed = False
        with self._writer.transaction():
            for file in group:
                with self._report.catching(file.found.shown):
                    with self._writer.savepoint():
                        stored, status = self._store(file)
                    self._report.add(file.found.shown, stored, status)
                    if stored.run_ids and (remark := file.parsed.contents.remark):
                        self._report.remarks[file.found.shown] = remark
                    entry = self._cache.new_entry(file.parsed.source.digest, status)
                    self._cache.put(file.found, file.stamp, entry, parsed=True)
                    changed |= stored.stored_anything
            if changed:
                self._cache.save(self._writer.connection)
            if self._report.run_ids:
                # In the same transaction, so that `check` is right after an interrupted ingest.
                state.set_last_ingest(
                    self._writer.connection, self._checkout.ingest_of(self._report.run_ids)
                )

    def _store(self, file: _Queued) -> tuple[ReportBuilder, FileStatus]:
        writer, parsed = self._writer, file.parsed
        contents = parsed.contents.as_held(writer.connection, restore=parsed.options.restore)
        parsed = parsed._replace(contents=contents)
        if self._renames.log is not writer.renames:
            self._renames = Renames(writer.renames, self._now)
        new = find_new_parts(
            writer,
            parsed,
            self._checkout.current if file.per_commit else None,
            file.modified,
            self._renames,
            self._config.folder,
        )
        if new.additions:
            contents.readings.check_accepted()
        stored, known = ReportBuilder(), new.known
        is_dated = any(each.run.labels.date for each in new.additions.values())
        # If some of its runs are known, the labels are the same and the rest are being restored.
        if is_dated and not known and writer.has_source(parsed.source.digest):
            cause = "this file is already stored under other labels, so ingest puts it there twice"
            stored.problems.append(Problem(cause, "give a file the same options each time"))
        stored.problems += contents.warnings
        labelled = {
            part: self._label(part, each.run, file, stored.problems)
            for part, each in new.additions.items()
        }
        if labelled and not (known or new.source.grown_from):
            stored.problems += parsed.other_tools
        # An old result file must not take back what a newer one has defined.
        if labelled or not contents.runs:
            self._store_definitions_and_notes(parsed, stored)
        if labelled or stored.definitions:
            if new.earlier:
                # First, so that the new version can take the pages that this frees.
                data = decompress(parsed.compressed[parsed.source.digest])
                store_as_delta(writer.connection, *new.earlier, data)
            source_id = writer.add_source(new.source, parsed.compressed.__getitem__)
            for part, (run, identity) in labelled.items():
                writer.add_builtin(run)
                join = self._run_to_join(run, new.extended_runs.get(part))
                known[part] = run_id = writer.add_run(run, identity, {part: source_id}, join)
                stored.run_ids.add(run_id)
                stored.measurements += len(run.series)
        ids = tuple(dict.fromkeys(filter(None, known.values())))
        removed = list(known.values()).count(None)
        companions = {} if parsed.is_placed else parsed.source.companions
        status = FileStatus(ids, removed, placed=parsed.is_placed, depends_on=companions)
        return stored if stored.stored_anything else ReportBuilder(problems=new.warnings), status

    def _run_to_join(self, run: PackedRun, extended: int | None) -> int | None:
        """Return the run that a grown file continues, unless the labels show another execution."""
        if not extended or run.labels.run:
            return None
        [old] = read.runs(self._writer.connection, [extended])
        labels = run.labels
        same_code = same_commit(old.commit, labels.commit) or not (old.commit or labels.commit)
        return (
            extended
            if same_code and (old.machine, old.branch) == (labels.machine, labels.branch)
            else None
        )

    def _store_definitions_and_notes(self, parsed: Parsed, stored: ReportBuilder) -> None:
        connection, contents = self._writer.connection, parsed.contents
        holder = holder_of(parsed.origin, parsed.source)
        stored.definitions = define(
            connection, self._config, parsed.origin, holder, contents.definitions, stored.problems
        )
        if holder or contents.notes:
            stored.notes = notes.add(connection, map(self._renames.note, contents.notes), holder)

    def _label(
        self, part: str, run: PackedRun, file: _Queued, warnings: list[Problem]
    ) -> tuple[PackedRun, str]:
        """Return the run with its final labels and names, and the run's identity."""
        given, defaults = file.parsed.options.labels, self._config.defaults
        name = given.run or run.labels.run
        same_name = self._writer.runs_named(name) if name else {}
        machines = sorted(set(same_name.values()))
        if len(machines) == 1 and not defaults.machine:
            defaults = replace(defaults, machine=machines[0])
        labels = settle_labels(run.labels, given, defaults, self._checkout, file.modified, warnings)
        machine = self._renames.machine(str(labels.machine))
        if machines and machine not in machines and not (given.machine or run.labels.run):
            cause = f"the run {name!r} is on {machines[0]}, and this file is from {machine}"
            warnings.append(
                Problem(f"{cause}, so it is another run", "give --machine to join them")
            )
        identity = joined_identity(name, str(labels.machine)) if name else run_identity(part)
        if identity not in same_name:
            # A run keeps the identity that it had before its machine was renamed.
            identity = next((old for old, on in same_name.items() if on == machine), identity)
        run = name_benchmarks(run, given, defaults, file.parsed.source.path, warnings)
        return replace(self._renames.run(run), labels=replace(labels, machine=machine)), identity


def _inherits_machine(parsed: Parsed) -> bool:
    """True if the file has `--run` but no machine. It is stored last, and takes the run's."""
    given, runs = parsed.options.labels, list(parsed.contents.runs.values())
    has_none = bool(given.run and runs) and not (given.machine or runs[0].labels.machine)
    return has_none and parsed.source.path != STDIN
