"""A directory of counters registered from Python, modelled on Arm NN's `RegisterBackendCounters`.

Entries are validated, and uids are assigned, as Arm NN does it.
"""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, Literal, TypeVar, get_args

from msgspec.structs import replace

from benchbook.definitions import (
    CategoryDefinition,
    CounterDefinition,
    CounterSetDefinition,
    Definition,
    DeviceDefinition,
    ProfilerDefinition,
)
from benchbook.errors import NotFoundError, RegistrationError
from benchbook.records import Better

__all__ = ["Backend", "CounterDirectory", "RegisteredCounter", "RegistrationError"]

T = TypeVar("T")

# Arm NN's integers have 16 bits, and the highest uid is reserved.
_MAX_UINT16 = 65535
_LAST_UID = _MAX_UINT16 - 1
_NOT_IN_IDENTIFIER = re.compile(r"(?!\w)[\x00-\x7f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")

Class = Literal["delta", "absolute"]
Interpolation = Literal["linear", "step"]

_CLASSES: tuple[Class, ...] = ("delta", "absolute")
_INTERPOLATIONS: tuple[Interpolation, ...] = ("linear", "step")
_DEFAULTS = {"class_": "delta", "interpolation": "linear", "multiplier": 1}
# Arm NN's runtime reserves the uids below this. Starting here gives the same uids as in Arm NN.
_FIRST_UID = 5


@dataclass(frozen=True, slots=True)
class RegisteredCounter:
    """A counter with its uids. Core k has the k-th uid of each range."""

    definition: CounterDefinition
    uids: range
    backend_uids: range


class CounterDirectory:
    """Categories, devices, counter sets, and the counters of each backend.

    >>> directory = CounterDirectory()
    >>> directory.register_category("Memory")
    >>> directory.register_device("npu", cores=2)
    1
    >>> directory.backend("MyNpu").register_counter(
    ...     name="Reads", description="Bursts read.", category="Memory", device="npu"
    ... )
    6
    >>> directory.backend_uid(6)
    ('MyNpu', 1)

    `strict` accepts only what Arm NN can send: ASCII text, and units that are identifiers.
    An invalid entry raises `RegistrationError` and changes nothing.
    """

    def __init__(self, *, strict: bool = False) -> None:
        self.strict = strict
        self._categories: dict[str, CategoryDefinition] = {}
        # Devices and sets are indexed by both name and uid.
        self._devices: dict[str | int, DeviceDefinition] = {}
        self._sets: dict[str | int, CounterSetDefinition] = {}
        self._backends: dict[str, Backend] = {}
        self._counters: dict[int, RegisteredCounter] = {}
        self._names: dict[str, set[str]] = {}
        self._last_group_uid = 0
        self._next_uid = _FIRST_UID

    @property
    def counters(self) -> Mapping[int, RegisteredCounter]:
        """The counters by global uid, in order of registration. Each core has an entry."""
        return MappingProxyType(self._counters)

    def register_category(self, name: str, *, description: str | None = None) -> None:
        """Add a category, which all backends share."""
        validator = _Validator(f"the category {name!r}", self.strict)
        validator.new_name(validator.identifier("name", name), self._categories)
        description = validator.optional_text("description", description)
        self._categories[name] = CategoryDefinition(name=name, description=description)
        self._names[name] = set()

    def register_device(
        self,
        name: str,
        cores: int = 0,
        category: str | None = None,
        *,
        description: str | None = None,
    ) -> int:
        """Add a device and return its uid. The device's counters get one uid per core."""
        validator = _Validator(f"the device {name!r}", self.strict)
        validator.new_name(validator.text("name", name), self._devices)
        description = validator.optional_text("description", description)
        device = DeviceDefinition(
            name=name, cores=validator.size("cores", cores), description=description
        )
        uid = self._new_group_uid(validator, category)
        self._devices[name] = self._devices[uid] = device
        return uid

    def register_counter_set(
        self,
        name: str,
        count: int = 0,
        category: str | None = None,
        *,
        description: str | None = None,
    ) -> int:
        """Add a counter set and return its uid. `count` of its counters can be active at once."""
        validator = _Validator(f"the counter set {name!r}", self.strict)
        validator.new_name(validator.identifier("name", name), self._sets)
        description = validator.optional_text("description", description)
        counter_set = CounterSetDefinition(
            name=name, count=validator.size("count", count), description=description
        )
        uid = self._new_group_uid(validator, category)
        self._sets[name] = self._sets[uid] = counter_set
        return uid

    def backend(self, name: str) -> "Backend":
        """Return the named backend, creating it on first use. It is its counters' profiler."""
        _Validator(f"the backend {name!r}", self.strict).text("name", name)
        return self._backends.setdefault(name, Backend(self, name))

    def global_uid(self, backend: str, uid: int) -> int:
        """Return the global uid for a backend's local uid."""
        if backend not in self._backends or uid not in self._backends[backend].global_uids:
            raise NotFoundError(f"the backend {backend!r} has no counter with the uid {uid!r}")
        return self._backends[backend].global_uids[uid]

    def backend_uid(self, uid: int) -> tuple[str, int]:
        """Return the backend's name and its local uid for a global uid."""
        if not (counter := self._counters.get(uid)):
            raise NotFoundError(f"no counter has the global uid {uid!r}")
        return counter.definition.profiler, counter.backend_uids[counter.uids.index(uid)]

    def definitions(self) -> list[Definition]:
        """Return everything registered, as the definitions that a book stores."""
        return [
            *self._categories.values(),
            *dict.fromkeys(self._devices.values()),
            *dict.fromkeys(self._sets.values()),
            *(ProfilerDefinition(name=name) for name in self._backends),
            *self._counter_definitions(),
        ]

    def _counter_definitions(self) -> Iterator[CounterDefinition]:
        # Names are unique per category here, but must be unique per profiler in a book.
        seen = set()
        for counter in dict.fromkeys(each.definition for each in self._counters.values()):
            # Clear default values, so that they do not override another definition.
            at_default = [key for key, value in _DEFAULTS.items() if getattr(counter, key) == value]
            counter = replace(counter, **dict.fromkeys(at_default))
            if (counter.profiler, counter.name) in seen:
                yield replace(counter, name=f"{counter.category}/{counter.name}")
            else:
                seen.add((counter.profiler, counter.name))
                yield counter

    def _new_group_uid(self, validator: "_Validator", category: str | None) -> int:
        """Return the next uid for a device or set. As in Arm NN, the category is only checked."""
        if category is not None:
            validator.lookup(
                "category", validator.text("category name", category), self._categories
            )
        self._last_group_uid += 1
        return self._last_group_uid

    def _add(self, category: str, counter: RegisteredCounter) -> None:
        self._names[category].add(counter.definition.name)
        self._counters |= dict.fromkeys(counter.uids, counter)
        self._next_uid = max(self._next_uid, counter.uids.stop)


class Backend:
    """A source of counters, with its own local uids for them."""

    def __init__(self, directory: CounterDirectory, name: str) -> None:
        self.name = name
        self._directory = directory
        self._global_uids: dict[int, int] = {}
        self._next_uid = 0

    @property
    def global_uids(self) -> Mapping[int, int]:
        """The global uid for each local uid."""
        return MappingProxyType(self._global_uids)

    def register_counter(
        self,
        uid: int | None = None,
        category: str = "",
        class_: Class | int = "delta",
        interpolation: Interpolation | int = "linear",
        multiplier: float = 1.0,
        name: str = "",
        description: str = "",
        units: str | None = None,
        cores: int | None = None,
        device: str | int | None = None,
        counter_set: str | int | None = None,
        *,
        better: Better | None = None,
        global_uid: int | None = None,
    ) -> int:
        """Add a counter and, as Arm NN does, return the global uid of its last core.

        The arguments are in Arm NN's order; `category`, `name` and `description` are required.
        `uid` and `global_uid` default to the next free ones, and `cores` to those of the device.
        A device or a set is given by its name or uid; 0 means none.
        """
        directory = self._directory
        validator = _Validator(f"the counter {name!r} of {self.name!r}", directory.strict)
        # The checks are in Arm NN's order too, so both report the same fault first.
        counter = CounterDefinition(
            profiler=self.name,
            category=validator.identifier("category name", category),
            class_=validator.choice("class", class_, _CLASSES),
            interpolation=validator.choice("interpolation", interpolation, _INTERPOLATIONS),
            multiplier=validator.multiplier(multiplier),
            name=validator.text("name", name),
            description=validator.text("description", description),
            unit=validator.units(units),
            better=validator.direction(better),
        )
        validator.lookup("category", category, directory._categories)
        validator.new_name(name, directory._names[category], f"the category {category!r}")
        if counter_set not in (None, 0):
            found_set = validator.lookup("counter set", counter_set, directory._sets)
            counter = replace(counter, counter_set=found_set.name)
        if device not in (None, 0):
            found_device = validator.lookup("device", device, directory._devices)
            counter = replace(counter, device=found_device.name)
            cores = found_device.cores if cores is None else cores
        cores = validator.size("cores", cores or 0)
        first_local = self._next_uid if uid is None else validator.size("uid", uid)
        first = (
            directory._next_uid if global_uid is None else validator.size("global uid", global_uid)
        )
        local_uids = validator.free_uids("uid", first_local, cores, self._global_uids)
        uids = validator.free_uids("global uid", first, cores, directory._counters)

        directory._add(category, RegisteredCounter(counter, uids, local_uids))
        self._global_uids.update(zip(local_uids, uids, strict=True))
        self._next_uid = max(self._next_uid, local_uids.stop)
        return uids[-1]


@dataclass(frozen=True, slots=True)
class _Validator:
    """Validates one entry's fields. A check returns the value to store or raises an error."""

    entry: str
    strict: bool

    def error(self, rule: str, cause: str) -> RegistrationError:
        return RegistrationError(self.entry, rule, cause)

    def text(self, field: str, value: object) -> str:
        if not isinstance(value, str) or not value:
            raise self.error(field, f"its {field} must be a non-empty string, not {value!r}")
        if bad := (_NOT_ASCII if self.strict else _NOT_UNICODE).search(value):
            allowed = "ASCII in a strict directory" if self.strict else "valid Unicode"
            raise self.error(field, f"its {field} must be {allowed}, and {bad[0]!r} is not")
        return value

    def identifier(self, field: str, value: object) -> str:
        text = self.text(field, value)
        if bad := _NOT_IN_IDENTIFIER.search(text):
            cause = f"its {field} may contain letters, digits and underscores, but not {bad[0]!r}"
            raise self.error(field, cause)
        return text

    def optional_text(self, field: str, value: object) -> str | None:
        return None if value in (None, "") else self.text(field, value)

    def units(self, value: object) -> str | None:
        units = self.optional_text("units", value)
        return self.identifier("units", units) if units and self.strict else units

    def choice(self, field: str, value: object, options: tuple[T, ...]) -> T:
        """Return the option that `value` names, either directly or by Arm NN's number for it."""
        for number, option in enumerate(options):
            if value in (number, option):
                return option
        choices = " or ".join(f"{option!r} ({number})" for number, option in enumerate(options))
        raise self.error(field, f"its {field} must be {choices}, not {value!r}")

    def direction(self, value: Better | None) -> Better | None:
        if value not in (None, *get_args(Better)):
            cause = f"its direction must be 'lower', 'higher' or 'unknown', not {value!r}"
            raise self.error("direction", cause)
        return value

    def multiplier(self, value: object) -> float:
        if not (isinstance(value, Real) and value and isfinite(value)):
            cause = f"its multiplier must be a finite number other than 0, not {value!r}"
            raise self.error("multiplier", cause)
        return float(value)

    def size(self, field: str, value: object) -> int:
        if not (isinstance(value, Integral) and 0 <= int(value) <= _MAX_UINT16):
            cause = f"its {field} must be a whole number from 0 to {_MAX_UINT16}, not {value!r}"
            raise self.error(field, cause)
        return int(value)

    def new_name(self, name: str, taken: Container[Any], place: str = "the directory") -> None:
        """Raise if the name is already taken."""
        if name in taken:
            raise self.error("duplicate name", f"{place} already has an entry with that name")

    def lookup(self, kind: str, key: object, registered: Mapping[Any, T]) -> T:
        """Return the entry registered under a name or uid. Raise if there is none."""
        if not isinstance(key, str | int) or key not in registered:
            raise self.error(f"unknown {kind}", f"the {kind} {key!r} must be registered first")
        return registered[key]

    def free_uids(self, kind: str, first: int, cores: int, taken: Container[int]) -> range:
        """Return a uid per core (at least one) from `first`. Raise if any is taken or too large."""
        uids = range(first, first + max(cores, 1))
        if uids[-1] > _LAST_UID:
            raise self.error("uid overflow", f"its {kind} {uids[-1]} is above {_LAST_UID}")
        for uid in uids:
            if uid in taken:
                raise self.error("duplicate uid", f"the {kind} {uid} belongs to another counter")
        return uids
