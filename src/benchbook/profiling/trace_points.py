"""Trace points: nested scopes that report their time, calls and arguments to a running profiler.

Each thread and asyncio task has its own stack of frames, in a context variable. A frame records
which scope of which trace the code is in. Code with no frame reports to the oldest open trace, so
new threads are included, and a single profiler avoids the cost of a frame.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence, Sized
from contextvars import ContextVar
from enum import Enum, IntEnum
from functools import singledispatch, wraps
from numbers import Number
from pathlib import PurePath
from threading import get_ident
from time import perf_counter_ns
from typing import Any, TypeVar, cast, overload

from msgspec import Struct

from benchbook.errors import without_passwords
from benchbook.limits import NESTING
from benchbook.profiling.instrument import ProfilerError
from benchbook.records import Scope

F = TypeVar("F", bound=Callable[..., Any])
Arguments = dict[Scope, Mapping[str, str]]
Tallies = dict[tuple[int, Scope], tuple[int, int]]
"""Calls and nanoseconds, by thread and scope. Each thread writes its own, so none needs a lock."""

_MAX_TEXT_LENGTH = 80
_MAX_TUPLE_ITEMS = 6


class Trace(Struct, eq=False):
    """What the trace points report during one sample."""

    arguments: Arguments
    """The arguments of each scope's first call. Shared by samples, so they are formatted once."""
    tallies: Tallies = {}
    entered: bool = False
    """True once a trace point is entered. Until then, the next sample can reuse this trace."""


class _Frame(Struct):
    owner: object
    outer: "_Frame | None"
    trace: Trace
    scope: Scope = ()
    recursive: bool = False
    """True if the enclosing frame has the same scope, and so already counts this time."""
    began: int = 0


_open_traces: list[Trace] = []
_frame: ContextVar[_Frame | None] = ContextVar("benchbook_frame", default=None)


def open_trace(trace: Trace) -> None:
    """Start reporting trace points to `trace`."""
    _open_traces.append(trace)
    if _open_traces[0] is not trace:
        _frame.set(_Frame(trace, _frame.get(), trace))


def close_trace(trace: Trace) -> None:
    """Stop reporting trace points to `trace`."""
    _open_traces.remove(trace)
    if _frame.get() is not None:
        _pop_frame(trace)


def _pop_frame(owner: object) -> _Frame | None:
    """Pop and return the owner's frame, dropping any that a suspended generator left above it."""
    frame = _frame.get()
    while frame is not None:
        if frame.owner is owner:
            _frame.set(frame.outer)
            break
        frame = frame.outer
    return frame


def is_generator(function: object) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


class TracePoint(Struct, eq=False):
    """A named scope. Its state is in the frames, so threads and tasks can share one."""

    name: str
    arguments: Mapping[str, object]

    def __enter__(self) -> None:
        if _open_traces:
            self._enter()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if _frame.get() is None:
            return
        ended = perf_counter_ns()
        if frame := _pop_frame(self):
            tallies, key = frame.trace.tallies, (get_ident(), frame.scope)
            calls, time = tallies.get(key, (0, 0))
            tallies[key] = calls + 1, time if frame.recursive else time + ended - frame.began

    def _enter(self, *call: Any) -> None:
        outer = _frame.get()
        if outer is not None and outer.trace in _open_traces:
            trace, parent = outer.trace, outer.scope
        elif oldest := _open_traces[:1]:
            trace, parent = oldest[0], ()
        else:
            return
        trace.entered = True
        # Mutual recursion can nest without limit, so the first scope past NESTING absorbs the rest.
        recursive = parent[-1:] == (self.name,) or len(parent) > NESTING
        scope = parent if recursive else (*parent, self.name)
        if scope not in trace.arguments:
            # Describing an argument may re-enter this trace point.
            trace.arguments[scope] = {}
            passed = _bind_arguments(*call) if call else {}
            trace.arguments[scope] = _describe_all({**passed, **self.arguments})
        frame = _Frame(self, outer, trace, scope, recursive)
        _frame.set(frame)
        frame.began = perf_counter_ns()

    def __call__(self, function: F) -> F:
        if isinstance(function, type | staticmethod | classmethod | property):
            raise ProfilerError(
                f"{self.name!r} is not a function; put @trace_point just above `def`"
            )
        if is_generator(function):
            cause = f"{self.name!r} is a generator, which does no work when it is called"
            raise ProfilerError(f"{cause}; trace the loop that reads it, or the steps inside it")

        def traced(*args: Any, **kwargs: Any) -> Any:
            if not _open_traces:
                return function(*args, **kwargs)
            self._enter(function, args, kwargs)
            try:
                return function(*args, **kwargs)
            finally:
                self.__exit__(None, None, None)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            if _open_traces:
                self._enter(function, args, kwargs)
            try:
                return await function(*args, **kwargs)
            finally:
                self.__exit__(None, None, None)

        wrapper = awaited if inspect.iscoroutinefunction(function) else traced
        return cast(F, wraps(function)(wrapper))


@overload
def trace_point(name: F, /) -> F: ...
@overload
def trace_point(name: str, /, **arguments: object) -> TracePoint: ...
def trace_point(name: Any, /, **arguments: object) -> Any:
    """Mark a scope: `@trace_point`, `@trace_point("load")` or `with trace_point("load", n=3):`."""
    if isinstance(name, str) and name:
        return TracePoint(name, arguments)
    if not callable(name):
        raise ProfilerError(f"a trace point needs a name or a function, not {name!r}")
    qualified = getattr(name, "__qualname__", type(name).__name__)
    return TracePoint(qualified.rpartition("<locals>.")[2], arguments)(name)


@singledispatch
def describe(value: object) -> str:
    """Return short text for a trace point's argument, without array data or memory addresses.

    Add a type with `@describe.register`.
    """
    kind = type(value).__name__
    shape, dtype = getattr(value, "shape", None), getattr(value, "dtype", None)
    if shape is not None and dtype is not None:
        # Duck typing, so that NumPy, PyTorch and JAX need not be imported.
        return f"{str(dtype).removeprefix('torch.')}[{', '.join(map(str, shape))}]"
    return f"{kind}[{len(value)}]" if isinstance(value, Sized) else kind


@describe.register
def _(value: Number | PurePath | None) -> str:
    return str(value)


@describe.register
def _(value: str) -> str:
    return repr(value) if len(value) <= _MAX_TEXT_LENGTH else f"str[{len(value)}]"


@describe.register
def _(value: Enum | IntEnum) -> str:
    return f"{type(value).__name__}.{value.name}"


@describe.register(tuple)
def _(value: tuple[object, ...]) -> str:
    """Return a short tuple in full, since it is usually a shape or a stride."""
    if (
        len(value) <= _MAX_TUPLE_ITEMS
        and len(text := ", ".join(map(describe, value))) <= _MAX_TEXT_LENGTH
    ):
        return f"({text})"
    return f"tuple[{len(value)}]"


def _bind_arguments(
    function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
) -> Mapping[str, object]:
    """Return a call's arguments by parameter name, or {} if they cannot be bound."""
    try:
        return inspect.signature(function).bind(*args, **kwargs).arguments
    except (TypeError, ValueError):
        # A built-in may have no signature, and the function itself reports a bad call.
        return {}


def _describe_all(arguments: Mapping[str, object]) -> dict[str, str]:
    return {name: _describe_safely(value) for name, value in arguments.items()}


def _describe_safely(value: object) -> str:
    try:
        return without_passwords(describe(value)).encode(errors="replace").decode()
    except Exception:
        # Tracing must not break the program: in `__init__`, `len(self)` may raise.
        return type(value).__name__
