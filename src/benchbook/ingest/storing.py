"""Reading the files that may be new, labelling their runs, and storing those that are."""

from collections.abc import Generator, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from benchbook import formats
from benchbook.config import Config
from benchbook.ingest.defining import define, holder_of
from benchbook.ingest.finding import STDIN
from benchbook.ingest.identity import joined_identity
from benchbook.ingest.labelling import collect, name_benchmarks, settle_labels
from benchbook.ingest.loading import Loaded
from benchbook.ingest.parsing import Parsed, Parser, source_of
from benchbook.ingest.remembering import Memory
from benchbook.ingest.surroundings import Surroundings
from benchbook.ingest.tally import Tally
from benchbook.reading import Format
from benchbook.records import Problem, Source
from benchbook.store import notes, sources
from benchbook.store.naming import Renames
from benchbook.store.packing import PackedRun
from benchbook.store.sightings import Outcome
from benchbook.store.writes import Writer
from benchbook.workers import collecting_seldom

# Files share a transaction up to here. A commit costs more than a small file does.
_GROUP_FILES = 200
_GROUP_BYTES = 4_000_000
_FIRST_GROUP_FILES = 25
"""Groups grow from this, so that in a small batch too, storing overlaps the workers' reading."""


class _Read(NamedTuple):
    loaded: Loaded
    format: Format
    source: Source
    parsed: Parsed

    @property
    def is_placed(self) -> bool:
        runs = self.parsed.contents.runs.values()
        return bool(runs) and all(run.labels.date or run.labels.commit for run in runs)


class Storer:
    """Reads a group of files while others may write, and then takes one turn to store them."""

    def __init__(
        self,
        writer: Writer,
        config: Config,
        surroundings: Surroundings,
        memory: Memory,
        tally: Tally,
        parser: Parser,
    ) -> None:
        for name in filter(None, (source.format for source in config.sources)):
            formats.format_named(name)
        self._writer = writer
        self._config = config
        self._surroundings = surroundings
        self._memory = memory
        self._tally = tally
        self._parser = parser
        self._now = datetime.now(UTC)
        self._renames = Renames((), self._now)

    def store(self, files: Iterable[Loaded]) -> None:
        group: list[_Read] = []
        waiting: list[_Read] = []
        size, most = 0, _FIRST_GROUP_FILES
        with collecting_seldom():
            for loaded in files:
                with self._tally.refusing(loaded.found.shown):
                    if each := self._read(loaded):
                        (waiting if _can_learn_its_machine(each) else group).append(each)
                        size += len(each.source.data)
                if len(group) >= min(most, _GROUP_FILES) or size >= _GROUP_BYTES:
                    self._store_group(group)
                    group, size, most = [], 0, most + len(group) // 8
            self._store_group(group + waiting)

    def _read(self, loaded: Loaded) -> _Read | None:
        found, file = loaded.found, loaded.file
        if not (parsed := self._parser.parsed(loaded)):
            beside = formats.is_companion(file)
            self._pass_over(loaded, Outcome(unrelated=not beside, companion=beside))
            return None
        source = source_of(found, file, parsed.format, loaded.options, self._config)
        each = _Read(loaded, formats.format_named(parsed.format), source, parsed)
        if each.is_placed and (earlier := self._memory.swept(found, loaded.digest, file.hints)):
            self._pass_over(loaded, replace(earlier, placed=True, depends_on={}), swept=True)
            return None
        return each

    def _pass_over(self, loaded: Loaded, outcome: Outcome, swept: bool = False) -> None:
        self._tally.pass_over(loaded.found.shown, outcome)
        self._memory.learn(loaded.found, loaded.stamp, loaded.digest, outcome, swept)

    def _store_group(self, group: list[_Read]) -> None:
        if not group:
            return
        changed = False
        with self._writer.transaction():
            for each in group:
                found = each.loaded.found
                with self._tally.refusing(found.shown):
                    with self._writer.whole():
                        stored, outcome = self._store(each)
                    self._tally.add(found.shown, stored, outcome)
                    self._memory.learn(found, each.loaded.stamp, each.loaded.digest, outcome)
                    changed |= stored.has_news
            if changed:
                self._memory.save(self._writer.connection)

    def _store(self, each: _Read) -> tuple[Tally, Outcome]:
        writer, options, contents = self._writer, each.loaded.options, each.parsed.contents
        if self._renames.log is not writer.renames:
            self._renames = Renames(writer.renames, self._now)
        had = writer.stored_as(contents.runs, restore=options.restore)
        unseen = {part: run for part, run in contents.runs.items() if part not in had}
        stored = Tally()
        dated = any(run.labels.date for run in unseen.values())
        # With some of its runs here, the labels are the same: the rest are being restored.
        if dated and not had and writer.has_source(each.loaded.digest):
            cause = (
                "this file is already stored under other labels, so its runs are now there twice"
            )
            stored.problems.append(Problem(cause, "give a file the same options each time"))
        new = {
            part: collect(self._identified(part, run, each), stored.problems)
            for part, run in unseen.items()
        }
        stored.problems += contents.warnings
        if new and not had:
            stored.problems += each.parsed.others
        # An old result file must not take back what a newer one has defined.
        if new or not contents.runs:
            self._define(each, stored)
        if new or stored.definitions:
            source_id = self._keep(each)
            for part, (run, identity) in new.items():
                writer.add_builtin(run)
                had[part] = run_id = writer.add_run(run, identity, {part: source_id})
                stored.run_ids.add(run_id)
                stored.measurements += len(run.series)
        ids = tuple(filter(None, had.values()))
        beside = {} if each.is_placed else each.parsed.companions
        outcome = Outcome(ids, len(had) - len(ids), placed=each.is_placed, depends_on=beside)
        return stored if stored.has_news else Tally(), outcome

    def _define(self, each: _Read, stored: Tally) -> None:
        connection, origin = self._writer.connection, each.format.origin
        holder = holder_of(origin, each.source)
        stored.definitions, effects = define(
            connection, self._config, origin, holder, each.parsed.contents.definitions
        )
        stored.problems += effects
        if holder or each.parsed.contents.notes:
            said = map(self._renames.note, each.parsed.contents.notes)
            stored.notes = notes.add(connection, said, holder)

    def _keep(self, each: _Read) -> int:
        source, digest = each.source, each.loaded.digest
        beside = {each.parsed.companions[name]: data for name, data in source.companions.items()}
        suite = self._config.defaults.suite

        def compressed(its: str) -> bytes:
            early = None if its in beside else each.parsed.compressed
            return early or sources.compress(beside.get(its, source.data))

        kept = sources.Kept.of(source, digest, each.parsed.companions, suite, self._now)
        return self._writer.add_source(kept, compressed)

    def _identified(
        self, part: str, run: PackedRun, each: _Read
    ) -> Generator[Problem, None, tuple[PackedRun, str]]:
        """The run with its final labels and names, and its identity."""
        given, defaults = each.source.options, self._config.defaults
        name = given.run or run.labels.run
        namesakes = self._writer.named(name) if name else {}
        machines = sorted(set(namesakes.values()))
        if len(machines) == 1 and not defaults.machine:
            defaults = replace(defaults, machine=machines[0])
        labels = yield from settle_labels(
            run.labels, given, defaults, self._surroundings, each.loaded.modified
        )
        machine = self._renames.machine(str(labels.machine))
        if machines and machine not in machines and not (given.machine or run.labels.run):
            cause = f"the run {name!r} is on {machines[0]}, and this file is from {machine}"
            yield Problem(f"{cause}, so it is another run", "give --machine to join them")
        identity = joined_identity(name, str(labels.machine)) if name else part
        if identity not in namesakes:
            # A run keeps the identity that it had before its machine was renamed.
            identity = next((its for its, on in namesakes.items() if on == machine), identity)
        run = yield from name_benchmarks(run, given, defaults, each.source.path)
        return replace(self._renames.run(run), labels=replace(labels, machine=machine)), identity


def _can_learn_its_machine(each: _Read) -> bool:
    """A file of a named run that states no machine goes last, so that another file can."""
    given, runs = each.source.options, list(each.parsed.contents.runs.values())
    unplaced = bool(given.run and runs) and not (given.machine or runs[0].labels.machine)
    return unplaced and each.source.path != STDIN
