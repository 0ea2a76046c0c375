"""Trace points: nested scopes that report to a running profiler.

Each thread and asyncio task has its own chain of frames, in a context variable. A frame says which
scope of which trace the code is in. Code with no frame reports to the oldest open trace, so a new
thread is heard, and a lone profiler need not pay for a frame.
"""

import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from threading import get_ident
from time import perf_counter_ns
from typing import Any, TypeVar, cast, overload

from msgspec import Struct

from benchbook.limits import NESTING
from benchbook.profiling.arguments import by_name, describe_all
from benchbook.profiling.instrument import ProfilerError
from benchbook.records import Scope

F = TypeVar("F", bound=Callable[..., Any])
Arguments = dict[Scope, Mapping[str, str]]
Tallies = dict[tuple[int, Scope], tuple[int, int]]
"""Calls and nanoseconds, by thread and scope. Each thread writes its own, so none needs a lock."""


class Trace(Struct, eq=False):
    """What the trace points report during one sample."""

    arguments: Arguments
    """Of each scope's first call. Samples share it, so that only one pays for the text."""
    tallies: Tallies = {}
    entered: bool = False
    """Until a trace point is entered, the trace can serve the next sample."""


class _Frame(Struct):
    owner: object
    outer: "_Frame | None"
    trace: Trace
    scope: Scope = ()
    recursive: bool = False
    """The frame around it is the same scope, and has its time already."""
    began: int = 0


_open: list[Trace] = []
_frame: ContextVar[_Frame | None] = ContextVar("benchbook_frame", default=None)


def open_trace(trace: Trace) -> None:
    _open.append(trace)
    if _open[0] is not trace:
        _frame.set(_Frame(trace, _frame.get(), trace))


def close_trace(trace: Trace) -> None:
    _open.remove(trace)
    if _frame.get() is not None:
        _leave(trace)


def _leave(owner: object) -> _Frame | None:
    """Drop the owner's frame, with any that a suspended generator has left on top of it."""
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
        if _open:
            self._enter()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if _frame.get() is None:
            return
        ended = perf_counter_ns()
        if frame := _leave(self):
            tallies, key = frame.trace.tallies, (get_ident(), frame.scope)
            calls, time = tallies.get(key, (0, 0))
            tallies[key] = calls + 1, time if frame.recursive else time + ended - frame.began

    def _enter(self, *call: Any) -> None:
        outer = _frame.get()
        if outer is not None and outer.trace in _open:
            trace, parent = outer.trace, outer.scope
        elif oldest := _open[:1]:
            trace, parent = oldest[0], ()
        else:
            return
        trace.entered = True
        # Functions that call each other nest without end. The scope past the limit takes the rest.
        recursive = parent[-1:] == (self.name,) or len(parent) > NESTING
        scope = parent if recursive else (*parent, self.name)
        if scope not in trace.arguments:
            # Describing an argument may call this very trace point.
            trace.arguments[scope] = {}
            passed = by_name(*call) if call else {}
            trace.arguments[scope] = describe_all({**passed, **self.arguments})
        frame = _Frame(self, outer, trace, scope, recursive)
        _frame.set(frame)
        frame.began = perf_counter_ns()

    def __call__(self, function: F) -> F:
        if isinstance(function, type | staticmethod | classmethod | property):
            raise ProfilerError(f"{self.name!r} is no function; put @trace_point right above `def`")
        if is_generator(function):
            cause = f"{self.name!r} is a generator, which does no work when it is called"
            raise ProfilerError(f"{cause}; trace the loop that reads it, or the steps inside it")

        def traced(*args: Any, **kwargs: Any) -> Any:
            if not _open:
                return function(*args, **kwargs)
            self._enter(function, args, kwargs)
            try:
                return function(*args, **kwargs)
            finally:
                self.__exit__(None, None, None)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            if _open:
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
