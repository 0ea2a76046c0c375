"""What the counter directory demands of names and numbers."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from benchbook.errors import Error
from benchbook.records import Better

T = TypeVar("T")

# Arm NN's integers have 16 bits, and it keeps the highest for itself.
_LARGEST = 65535
_LAST_UID = _LARGEST - 1
_NOT_IN_IDENTIFIER = re.compile(r"(?!\w)[\x00-\x7f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


class RegistrationError(Error, ValueError):
    """The directory refuses an entry, and stays as it was. `rule` is a fixed short name."""

    def __init__(self, entry: str, rule: str, cause: str) -> None:
        super().__init__(entry, rule, cause)
        self.entry = entry
        self.rule = rule
        self.cause = cause

    def __str__(self) -> str:
        return f"cannot register {self.entry}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Rules:
    """The checks on one entry. Each gives the value to keep, or raises."""

    entry: str
    strict: bool

    def broken(self, rule: str, cause: str) -> RegistrationError:
        return RegistrationError(self.entry, rule, cause)

    def text(self, field: str, value: object) -> str:
        if not isinstance(value, str) or not value:
            raise self.broken(field, f"its {field} must be text that is not empty, not {value!r}")
        if bad := (_NOT_ASCII if self.strict else _NOT_UNICODE).search(value):
            allowed = "ASCII in a strict directory" if self.strict else "valid Unicode"
            raise self.broken(field, f"its {field} must be {allowed}, and {bad[0]!r} is not")
        return value

    def identifier(self, field: str, value: object) -> str:
        text = self.text(field, value)
        if bad := _NOT_IN_IDENTIFIER.search(text):
            cause = f"its {field} may hold letters, digits and underscores, but not {bad[0]!r}"
            raise self.broken(field, cause)
        return text

    def optional_text(self, field: str, value: object) -> str | None:
        return None if value in (None, "") else self.text(field, value)

    def units(self, value: object) -> str | None:
        units = self.optional_text("units", value)
        return self.identifier("units", units) if units and self.strict else units

    def choice(self, field: str, value: object, words: tuple[T, ...]) -> T:
        """One of the words, or Arm NN's number for it."""
        for number, word in enumerate(words):
            if value in (number, word):
                return word
        choices = " or ".join(f"{word!r} ({number})" for number, word in enumerate(words))
        raise self.broken(field, f"its {field} must be {choices}, not {value!r}")

    def direction(self, value: Better | None) -> Better | None:
        if value not in (None, *get_args(Better)):
            cause = f"its direction must be 'lower', 'higher' or 'unknown', not {value!r}"
            raise self.broken("direction", cause)
        return value

    def multiplier(self, value: object) -> float:
        if not (isinstance(value, Real) and value and isfinite(value)):
            cause = f"its multiplier must be a finite number other than 0, not {value!r}"
            raise self.broken("multiplier", cause)
        return float(value)

    def size(self, field: str, value: object) -> int:
        if not (isinstance(value, Integral) and 0 <= int(value) <= _LARGEST):
            cause = f"its {field} must be a whole number from 0 to {_LARGEST}, not {value!r}"
            raise self.broken(field, cause)
        return int(value)

    def new_name(self, name: str, taken: Container[Any], place: str = "the directory") -> None:
        if name in taken:
            raise self.broken("duplicate name", f"{place} already has one of that name")

    def known(self, kind: str, key: object, things: Mapping[Any, T]) -> T:
        if not isinstance(key, str | int) or key not in things:
            raise self.broken(f"unknown {kind}", f"the {kind} {key!r} must be registered first")
        return things[key]

    def free_uids(self, kind: str, first: int, cores: int, taken: Container[int]) -> range:
        """A uid for each core, or one for a counter without cores."""
        uids = range(first, first + max(cores, 1))
        if uids[-1] > _LAST_UID:
            raise self.broken("uid overflow", f"its {kind} {uids[-1]} is above {_LAST_UID}")
        for uid in uids:
            if uid in taken:
                raise self.broken("duplicate uid", f"the {kind} {uid} is another counter's")
        return uids
