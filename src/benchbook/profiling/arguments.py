"""A call's arguments as short text, which holds no data of arrays and no memory address."""

import inspect
from collections.abc import Callable, Mapping, Sequence, Sized
from enum import Enum, IntEnum
from functools import singledispatch
from numbers import Number
from pathlib import PurePath

from benchbook.errors import without_passwords

_LONGEST = 80
_FEW = 6


@singledispatch
def describe(value: object) -> str:
    """How a trace point shows an argument. Add a type with `@describe.register`."""
    kind = type(value).__name__
    shape, dtype = getattr(value, "shape", None), getattr(value, "dtype", None)
    if shape is not None and dtype is not None:
        # By their looks, so that NumPy, PyTorch and JAX need not be imported.
        return f"{str(dtype).removeprefix('torch.')}[{', '.join(map(str, shape))}]"
    return f"{kind}[{len(value)}]" if isinstance(value, Sized) else kind


@describe.register
def _(value: Number | PurePath | None) -> str:
    return str(value)


@describe.register
def _(value: str) -> str:
    return repr(value) if len(value) <= _LONGEST else f"str[{len(value)}]"


@describe.register
def _(value: Enum | IntEnum) -> str:
    return f"{type(value).__name__}.{value.name}"


@describe.register(tuple)
def _(value: tuple[object, ...]) -> str:
    """A short tuple is usually a shape or a stride."""
    if len(value) <= _FEW and len(text := ", ".join(map(describe, value))) <= _LONGEST:
        return f"({text})"
    return f"tuple[{len(value)}]"


def by_name(
    function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
) -> Mapping[str, object]:
    try:
        return inspect.signature(function).bind(*args, **kwargs).arguments
    except (TypeError, ValueError):
        # A built-in may have no signature, and a wrong call is for the function to refuse.
        return {}


def describe_all(arguments: Mapping[str, object]) -> dict[str, str]:
    return {name: _safely(value) for name, value in arguments.items()}


def _safely(value: object) -> str:
    try:
        return without_passwords(describe(value)).encode(errors="replace").decode()
    except Exception:
        # Watching a program must not break it: `self` has no length yet in `__init__`.
        return type(value).__name__
