"""What things mean: the counters, profilers and descriptions that the site has pages for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchbook.counters import formulas
from benchbook.counters.descriptions import benchmark_description, merged, of_kind
from benchbook.counters.recipes import STAND_INS, spellings
from benchbook.counters.reference import device_key
from benchbook.definitions import (
    BenchmarkDefinition,
    CategoryDefinition,
    CounterSetDefinition,
    DeviceDefinition,
    ProfilerDefinition,
    Statement,
)
from benchbook.names import natural_key
from benchbook.query import rows
from benchbook.query.view import View
from benchbook.render.model import Site, grouped
from benchbook.results import CounterRow, ProfilerRow


class Piece(NamedTuple):
    """A stretch of a formula's text, and the counter that it names, if it does."""

    text: str
    counter: CounterRow | None = None


class Formulas:
    def __init__(self, counters: Sequence[CounterRow], with_data: set[tuple[str, ...]]) -> None:
        self._with_data = with_data
        self._named = defaultdict(list)
        for counter in counters:
            for name in spellings(counter):
                self._named[name].append(counter)
        self._users: dict[tuple[str, ...], dict[CounterRow, None]] = defaultdict(dict)
        for user in counters:
            for text in filter(None, [user.formula, *(each.formula for each in user.variants)]):
                for token in formulas.inputs(text):
                    for counter in self._meanings(token.input, user):
                        self._users[counter.key][user] = None

    def users(self, counter: CounterRow) -> list[CounterRow]:
        """The counters whose formulas use this one."""
        return list(self._users.get(counter.key, ()))

    def lacking(self, user: CounterRow) -> list[str]:
        """The inputs of a counter's formula that no run has."""
        names = dict.fromkeys(token.input for token in formulas.inputs(user.formula or ""))
        meanings = {name: self._meanings(name, user) for name in names}
        return [
            name
            for name, found in meanings.items()
            if not found or found[0].key not in self._with_data
        ]

    def pieces(self, text: str, user: CounterRow) -> Iterator[Piece]:
        end = 0
        for token in formulas.inputs(text):
            yield Piece(text[end : token.start])
            yield Piece(token.text, next(iter(self._meanings(token.input, user)), None))
            end = token.start + len(token.text)
        yield Piece(text[end:])

    def _meanings(self, name: str, user: CounterRow) -> list[CounterRow]:
        """Best first: what has data, and what is in the formula's own library."""
        found = [
            each
            for key in (name.casefold(), STAND_INS.get(name.casefold(), ""))
            for each in self._named.get(key, ())
            if each.key != user.key
            and (
                each.library == user.library
                or (user.origin != "builtin" and each.key in self._with_data)
                or not user.library
            )
        ]
        return sorted(
            found, key=lambda c: (c.key not in self._with_data, c.library != user.library)
        )


def why_not_computed(formula: str) -> str:
    try:
        formulas.parse(formula)
    except formulas.FormulaError as error:
        return str(error)
    return ""


class Group(NamedTuple):
    """A category, a device or a counter set."""

    kind: str
    name: str
    description: str
    size: int | None
    """A device's cores, or how many of a set's counters can be active at once."""
    counters: Sequence[CounterRow]


def groups(counters: Sequence[CounterRow], statements: Sequence[Statement]) -> Iterator[Group]:
    """Those that have a counter on the site, and those that the user defined."""
    members: dict[tuple[str, str], dict[CounterRow, str]] = defaultdict(dict)
    for counter in counters:
        devices = [("device", variant.device) for variant in counter.variants]
        named = [("category", counter.category), ("counter set", counter.counter_set)]
        for kind, name in (*named, *devices, ("device", counter.device)):
            if name:
                members[group_key(kind, name)][counter] = name
    kinds: dict[str, type[CategoryDefinition | DeviceDefinition | CounterSetDefinition]] = {
        "category": CategoryDefinition,
        "device": DeviceDefinition,
        "counter set": CounterSetDefinition,
    }
    for kind, record in kinds.items():
        definitions = defaultdict(list)
        for each in of_kind(statements, record):
            definitions[group_key(kind, each.name)].append(each)
        own = of_kind((each for each in statements if each.origin != "builtin"), record)
        keys = {key for key in members if key[0] == kind} | {group_key(kind, e.name) for e in own}
        for key in sorted(keys, key=lambda key: natural_key(key[1])):
            fields = merged(definitions[key])
            name = fields.get("name") or min(members[key].values())
            size = fields.get("cores") or fields.get("count")
            yield Group(kind, name, fields.get("description", ""), size, list(members[key]))


def group_key(kind: str, name: str) -> tuple[str, str]:
    return kind, device_key(name) if kind == "device" else name


class ReferenceModel:
    def __init__(self, view: View, site: Site) -> None:
        measured = view.counters(site.table.all_series)
        unmeasured = view.unmeasured(measured)
        statements = view.reference.statements
        self.counters = [*measured, *(row for row, heir in unmeasured.items() if not heir)]
        self.counters.sort(key=lambda each: (natural_key(each.name), each.key))
        self.moved = {row: heir for row, heir in unmeasured.items() if heir}
        """Counters that had a page as a bare definition, and now have one with their data."""
        self.profilers = {(p.library, p.name): p for p in rows.profilers(view, self.counters)}
        bare = {each.name for each in of_kind(statements, ProfilerDefinition) if not each.library}
        shown = {name for _, name in self.profilers}
        self.bare_profilers = sorted(n for n in bare & shown if ("", n) not in self.profilers)
        """Likewise, the names of profilers that were defined without their library."""
        self.formulas = Formulas(self.counters, {each.key for each in measured})
        self.groups = list(groups(self.counters, statements))
        self.devices = {name: view.reference.devices_of([name]) for name in site.machines}
        about = of_kind(statements, BenchmarkDefinition)
        self.descriptions = {b: benchmark_description(b, about) for b in view.benchmarks.values()}
        self.lines_of = grouped(site.lines, lambda line: line.series.counter.key)

    @property
    def undocumented(self) -> list[CounterRow]:
        return [each for each in self.counters if each.key in self.lines_of and not each.documented]

    def devices_of(self, machine: str) -> list[Group]:
        devices = (each for each in self.groups if each.kind == "device")
        return [each for each in devices if device_key(each.name) in self.devices[machine]]

    def profiler_of(self, counter: CounterRow) -> ProfilerRow | None:
        return self.profilers.get((counter.library, counter.profiler))
