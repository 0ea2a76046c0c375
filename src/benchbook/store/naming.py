"""What a rename does to a name, and what a log of renames does to the names in a run."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, Literal, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from benchbook.records import Benchmark, Counter, Note, Profiler
from benchbook.store.packing import PackedRun, SeriesName

Kind = Literal["benchmark", "suite", "counter", "machine"]
Thing = Benchmark | Counter | str
"""A machine is its name."""

T = TypeVar("T", bound=Thing)
_Named = TypeVar("_Named", bound=Thing | SeriesName)


class Rename(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    old: str
    new: str
    made: datetime
    suite: str = ""
    """That of a benchmark."""
    profiler: Profiler | None = None
    """That of a counter."""

    def __call__(self, thing: T) -> T:
        """The thing under its new name, or as it was."""
        return cast("T", self._renamed(thing)) if self.covers(thing, self.old) else thing

    def _renamed(self, thing: Thing) -> Thing:
        if isinstance(thing, str):
            # asv's machines are `host/environment`, and stay apart when the host is renamed.
            host, slash, environment = thing.partition("/")
            return f"{self.new}{slash}{environment}" if _fits(host, self.old) else self.new
        if isinstance(thing, Counter):
            return replace(thing, name=self.new)
        return replace(thing, suite=self.new) if self.kind == "suite" else self._benchmark(thing)

    def covers(self, thing: Thing, name: str) -> bool:
        if isinstance(thing, str):
            names = (thing, thing.partition("/")[0])
            return self.kind == "machine" and any(_fits(each, name) for each in names)
        if isinstance(thing, Counter):
            return (thing.profiler, thing.name) == (self.profiler, name)
        if self.kind == "benchmark":
            return thing.suite == self.suite and name in (thing.name, thing.family)
        return self.kind == "suite" and thing.suite == name

    def note(self, note: Note) -> Note:
        named = self.kind != "suite" and getattr(note, self.kind) == self.old
        return replace(note, **{self.kind: self.new}) if named else note

    def _benchmark(self, old: Benchmark) -> Benchmark:
        from benchbook.reading import slashed_benchmark

        if old.name != self.old:
            return replace(old, name=old.name.replace(self.old, self.new, 1), family=self.new)
        arguments = old.name.removeprefix(old.family)
        if arguments and self.new.endswith(arguments):
            return replace(old, name=self.new, family=self.new.removesuffix(arguments) or self.new)
        return slashed_benchmark(self.new, old.suite)


def _fits(name: str, glob: str) -> bool:
    return name == glob or fnmatchcase(name, glob.replace("[", "[[]"))


def key_of(thing: Thing | SeriesName) -> tuple[object, ...]:
    """What identifies it in the book."""
    if isinstance(thing, Benchmark):
        return thing.suite, thing.name
    if isinstance(thing, Counter):
        return thing.profiler, thing.name, thing.dimension
    if isinstance(thing, str):
        return (thing,)
    return key_of(thing[0]), thing[1], key_of(thing[2])


class Renames:
    """A log, as it applies to the files that were ingested at one time."""

    def __init__(self, log: Sequence[Rename], ingested: datetime) -> None:
        self.log = log
        self._ingested = ingested
        self._last: dict[SeriesName, SeriesName] = {}
        self._machines: dict[str, str] = {}

    def machine(self, name: str) -> str:
        if name not in self._machines:
            self._machines |= self._follow([name])
        return self._machines[name]

    def note(self, note: Note) -> Note:
        for rename in self.log:
            note = rename.note(note)
        return note

    def run(self, run: PackedRun) -> PackedRun:
        """Its benchmarks and counters under their present names."""
        if all(rename.kind == "machine" for rename in self.log):
            return run
        # Nearly every run has the series of the one before.
        if self._last.keys() != set(run.series):
            self._last = self._follow(run.series)
        failed = self._follow([each.benchmark for each in run.failures])
        failures = [replace(each, benchmark=failed[each.benchmark]) for each in run.failures]
        return replace(run, series=[self._last[each] for each in run.series], failures=failures)

    def _follow(self, things: Iterable[_Named]) -> dict[_Named, _Named]:
        """A thing keeps its name where the run also has the new one, as in the book."""
        names = {thing: thing for thing in things}
        taken = set(map(key_of, names))
        for position in range(len(self.log)):
            moves = {
                first: new
                for first, now in names.items()
                if (new := self._step(first, now, position)) != now
                and (key_of(new) not in taken or key_of(new) == key_of(now))
            }
            if moves:
                names |= moves
                taken = set(map(key_of, names.values()))
        return names

    def _step(self, first: Any, now: Any, position: int) -> Any:
        """What one rename makes of a series or a thing, which the file called `first`."""
        if isinstance(now, tuple):
            benchmark = self._step(first[0], now[0], position)
            return benchmark, now[1], self._step(first[2], now[2], position)
        rename = self.log[position]
        new = rename(now)
        # A name that has since been given to something else means that thing in later files.
        if new != now == first and any(
            later.kind == rename.kind
            and later.made <= self._ingested
            and later.covers(now, later.new)
            for later in self.log[position + 1 :]
        ):
            return now
        return new
