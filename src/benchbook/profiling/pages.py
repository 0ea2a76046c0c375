"""What an instrument's class says about itself, as definitions for its reference page."""

import inspect
import json
from abc import ABC
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from benchbook.profiling.instrument import LIBRARY, Counter, Instrument


def counter_definitions(instruments: Iterable[Instrument]) -> list[dict[str, Any]]:
    """For benchbook's JSON. A counter with only a name and a unit has nothing to add."""
    owned = ((type(each).__name__, counter) for each in instruments for counter in each.counters)
    return [
        {key: value for key, value in msgspec.to_builtins(counter).items() if key != "kind"}
        | {"library": LIBRARY, "profiler": profiler}
        for profiler, counter in owned
        if counter != Counter(counter.name, unit=counter.unit)
    ]


def class_definitions(instruments: Iterable[Instrument]) -> str:
    """A definitions file for users' own classes and their bases. benchbook's are built in."""
    classes = dict.fromkeys(cls for each in instruments for cls in type(each).__mro__)
    return "\n".join(_table(cls) for cls in classes if _is_users(cls))


def _is_users(cls: type) -> bool:
    return cls.__module__.partition(".")[0] not in ("benchbook", "builtins", "abc", "typing")


def _table(cls: type) -> str:
    fields = {
        "library": LIBRARY,
        "description": inspect.cleandoc(cls.__doc__ or ""),
        "bases": [base.__name__ for base in cls.__bases__ if base not in (object, ABC)],
        "members": list(_members(cls)),
    }
    lines = (f"{key} = {_toml(value)}\n" for key, value in fields.items())
    return f"[profilers.{_toml(cls.__name__)}]\n{''.join(lines)}"


def _members(cls: type) -> Iterator[dict[str, object]]:
    for name, raw in vars(cls).items():
        if name.startswith("_") and name != "__init__":
            continue
        member = getattr(cls, name)
        is_method = inspect.isroutine(member) and callable(member)
        marks = {
            "static": isinstance(raw, staticmethod | classmethod),
            "pure": getattr(raw, "__isabstractmethod__", False),
            "override": name != "__init__" and any(hasattr(base, name) for base in cls.__bases__),
        }
        # A plain value's docstring is that of its type.
        has_own_words = hasattr(raw, "__get__") and (name != "__init__" or raw.__doc__)
        yield {
            "name": name,
            "kind": "method" if is_method else "type" if inspect.isclass(member) else "field",
            "signature": name + _signature(member) if is_method else name,
            "description": (has_own_words and inspect.getdoc(member)) or "",
            "marks": [mark for mark, holds in marks.items() if holds],
        }


def _signature(method: Any) -> str:
    try:
        return str(inspect.signature(method))
    except ValueError:
        return "(...)"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
