"""Joining definitions to counters. Nothing is joined in the store, so either may come first."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict

from benchbook.counters.events import is_of_pmu, parse_event, raw_code
from benchbook.counters.formulas import is_computable
from benchbook.definitions import CounterDefinition, Origin, Statement
from benchbook.names import glob_matches
from benchbook.records import Counter, Profiler
from benchbook.results import CounterRow, Variant
from benchbook.units import parse_unit

Devices = frozenset[str]
"""The devices of a machine, as `device_key` spells them."""

_RANKS = {"builtin": 1, "catalogue": 2, "result": 3, "user": 4}


class _Entry(NamedTuple):
    place: int
    origin: Origin
    definition: CounterDefinition

    @property
    def device(self) -> str:
        return device_key(self.definition.device or "")

    @property
    def weight(self) -> tuple[int, bool, bool, int]:
        """Heavier entries override. A list for no device in particular says least."""
        rank = 0 if self.origin == "catalogue" and not self.device else _RANKS[self.origin]
        return rank, bool(self.definition.profiler), bool(self.device), self.place


def device_key(name: str) -> str:
    """`Neoverse N1` and `neoverse-n1` are one device."""
    return re.sub(r"[\W_]+", "", name.casefold())


class Reference:
    """The counter definitions of a book, and the devices that its config gives each machine."""

    def __init__(
        self, statements: Sequence[Statement], devices: Mapping[str, Sequence[str]]
    ) -> None:
        self.statements = statements
        self._devices = {glob: frozenset(map(device_key, names)) for glob, names in devices.items()}
        self._by_name: dict[str, list[_Entry]] = defaultdict(list)
        self._by_code: dict[int | None, list[_Entry]] = defaultdict(list)
        self._groups: dict[Counter, list[_Entry]] = defaultdict(list)
        self._described: dict[tuple[Counter, Devices, bool], CounterRow] = {}
        for place, (origin, definition) in enumerate(statements):
            if isinstance(definition, CounterDefinition):
                self._add(_Entry(place, origin, definition))

    def _add(self, entry: _Entry) -> None:
        definition = entry.definition
        for name in {each.casefold() for each in (definition.name, *(definition.aliases or ()))}:
            self._by_name[name].append(entry)
        if (code := raw_code(definition)) is not None:
            self._by_code[code].append(entry)
        profiler = Profiler(definition.library, definition.profiler)
        self._groups[Counter(profiler, definition.name)].append(entry)

    def devices_of(self, machines: Iterable[str]) -> Devices:
        return frozenset(
            device
            for machine in machines
            for glob, devices in self._devices.items()
            if glob_matches(machine, glob)
            for device in devices
        )

    def describe(self, counter: Counter, devices: Devices, measured: bool = True) -> CounterRow:
        """A counter as it is defined on these devices."""
        key = (counter, devices, measured)
        if key not in self._described:
            related = self._related(counter, devices, measured)
            holding = [entry for entry in related if self._holds(entry, related, devices)]
            self._described[key] = _row(counter, holding, related, measured)
        return self._described[key]

    def derived(self, devices: Devices) -> list[CounterRow]:
        """The counters that have a formula on these devices, the least overriding first."""
        groups = [
            (c, es) for c, es in self._groups.items() if any(e.definition.formula for e in es)
        ]
        groups.sort(key=lambda group: (_RANKS[group[1][0].origin], repr(group[0])))
        rows = (self.describe(counter, devices, measured=False) for counter, _ in groups)
        return [row for row in rows if row.computed]

    def defined(self, devices: Devices) -> dict[CounterRow, Origin]:
        """Every counter that a definition names, with the origin that introduced it."""
        rows = {}
        for counter, entries in self._groups.items():
            own = sorted(entry.device for entry in entries)
            shown = devices if devices.intersection(own) or not own[0] else frozenset(own[:1])
            first = min(entries, key=lambda entry: _RANKS[entry.origin])
            rows[self.describe(counter, shown, measured=False)] = first.origin
        return rows

    def _related(self, counter: Counter, devices: Devices, measured: bool) -> list[_Entry]:
        """The entries that speak of a counter on any device, the lightest first."""
        event = parse_event(counter.name)
        # armv8_cortex_a53/ names one of a machine's kinds of core.
        own = frozenset(each for each in devices if device_key(event.pmu).endswith(each))
        devices = own or devices

        def speaks(entry: _Entry) -> bool:
            said, profiler = entry.definition, counter.profiler
            if entry.origin == "catalogue" and measured:
                on_device = not entry.device or entry.device in devices
                return on_device and is_of_pmu(event, said.profiler)
            same_library = said.library in ("", profiler.library)
            return same_library and said.profiler.casefold() in ("", profiler.name.casefold())

        names = {counter.name.casefold(), event.name} if measured else {counter.name.casefold()}
        found = [entry for name in names for entry in self._by_name.get(name, ()) if speaks(entry)]
        # A number means something only on a known device.
        found += [
            entry
            for entry in self._by_code.get(event.raw_code, ())
            if speaks(entry) and (entry.device in devices or entry.origin == "user")
        ]
        proper = {entry.definition.name.casefold() for entry in found} - names
        found += [entry for name in proper for entry in self._by_name[name] if speaks(entry)]
        if measured and not all(entry.definition.formula for entry in found):
            # A catalogue's metric `Instructions` is not the event `instructions`.
            found = [e for e in found if e.origin != "catalogue" or not e.definition.formula]

        def weight(entry: _Entry) -> tuple[Any, ...]:
            return entry.weight[0], entry.definition.name == counter.name, entry.weight

        return sorted(set(found), key=weight)

    def _holds(self, entry: _Entry, related: Collection[_Entry], devices: Devices) -> bool:
        if not entry.device or entry.device in devices:
            return True
        # A user's only definition names its device as a fact, unless the config makes it a choice.
        alone = all(
            other.device == entry.device for other in related if other.origin == entry.origin
        )
        assigned = any(entry.device in each for each in self._devices.values())
        return entry.origin in ("user", "result") and alone and not assigned


def _row(
    counter: Counter, holding: Sequence[_Entry], related: Sequence[_Entry], measured: bool
) -> CounterRow:
    fields: dict[str, Any] = {}
    origins: dict[str, Origin] = {}
    names = []
    for _, origin, definition in holding:
        given = {key: value for key, value in asdict(definition).items() if value not in (None, "")}
        if measured and definition.formula:
            # The tool has computed this one, and scaled it too.
            given = {
                key: value for key, value in given.items() if key not in ("multiplier", "unit")
            }
        fields |= given
        origins |= dict.fromkeys(given, origin)
        names += [definition.name, *(definition.aliases or ())]
    multiplier = fields.get("multiplier", 1.0)
    unit, factor = _unit(counter, fields.get("unit"), origins.get("unit"))
    variants = {
        entry.device: Variant(str(said.device), said.code, said.encoding, said.formula)
        for entry in related
        if entry.device and ((said := entry.definition).code is not None or said.formula)
    }
    formula = fields.get("formula")
    return CounterRow(
        name=counter.name,
        profiler=counter.profiler.name,
        library=counter.profiler.library,
        dimension=counter.dimension,
        unit=unit,
        description=fields.get("description", "").strip(),
        better=fields.get("better", counter.better),
        class_=fields.get("class_", "absolute" if formula and not measured else "delta"),
        interpolation=fields.get("interpolation", "linear"),
        multiplier=multiplier,
        scale=multiplier * factor,
        category=fields.get("category"),
        device=fields.get("device"),
        counter_set=fields.get("counter_set"),
        aliases=tuple(sorted(set(names) - {counter.name})),
        code=fields.get("code", _common_code(variants.values())),
        encoding=fields.get("encoding"),
        formula=formula,
        computed=bool(formula and not measured and is_computable(formula)),
        variants=tuple(variants[device] for device in sorted(variants)),
        main=fields.get("main", False),
        origin=origins.get("formula") or origins.get("description"),
    )


def _unit(counter: Counter, defined: str | None, origin: Origin | None) -> tuple[str, float]:
    """The base unit to show, and the factor to it. Only the user may overrule a file's unit."""
    unit = parse_unit(defined or "")
    if defined and (not counter.dimension or (origin == "user" and unit.base != counter.dimension)):
        return unit.base, unit.to_base(1)
    return counter.dimension or counter.unit or "", 1


def _common_code(variants: Iterable[Variant]) -> int | None:
    codes = {variant.code for variant in variants}
    return codes.pop() if len(codes) == 1 else None
