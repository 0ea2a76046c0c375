"""The `Profiler`, which starts and stops instruments and collects their samples."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from time import perf_counter_ns
from typing import TYPE_CHECKING, Self, SupportsFloat, Unpack, overload

from benchbook.profiling.instrument import Instrument, ProfilerError, Readings, WallClockTimer
from benchbook.profiling.registry import InstrumentType, instruments_named
from benchbook.profiling.samples import Entry, Samples, is_wall_clock
from benchbook.profiling.submission import RunLabels, python_facts, run_document, store, write
from benchbook.profiling.trace_points import Trace, close_trace, is_generator, open_trace
from benchbook.records import Scope

if TYPE_CHECKING:
    from benchbook.book import AnyPath, Book
    from benchbook.results import RunRow


class Profiler:
    """Takes a sample of its instruments and of the trace points in each `with` block.

    Instruments are given as objects, as types, or by name. The default is the wall clock.
    """

    def __init__(self, *instruments: Instrument | InstrumentType | str) -> None:
        self.facts = python_facts()
        """Metadata stored with each run, in addition to the machine's."""
        self._instruments: list[Instrument] = [WallClockTimer()]
        self._has_chosen_instruments = False
        self._others: list[Instrument] = []
        """All instruments but the wall clock, which is inlined: two calls cost more than a read."""
        self._counters: set[str] = set()
        self._started: list[Instrument] = []
        self._running = False
        self.reset()
        self.add(*instruments)

    @property
    def instruments(self) -> tuple[Instrument, ...]:
        return tuple(self._instruments)

    def add(self, *instruments: Instrument | InstrumentType | str) -> None:
        """Add instruments. They start in order, but the wall clock last, to not time the others."""
        self._require_stopped("add")
        instances, names = [], []
        for each in instruments:
            if isinstance(each, Instrument):
                instances.append(each)
            elif isinstance(each, InstrumentType | str):
                names.append(each)
            else:
                raise ProfilerError(f"{each!r} is not an instrument; give an instance, or a name")
        # The first instruments added replace the default clock, unless it already has samples.
        keep_current = self._has_chosen_instruments or self._samples.nanoseconds or not instruments
        combined = [
            *(self._instruments if keep_current else ()),
            *instances,
            *instruments_named(names),
        ]
        counters = [counter.name for each in combined for counter in each.counters]
        if duplicates := [name for name in counters if counters.count(name) > 1]:
            raise ProfilerError(f"two instruments count {duplicates[0]!r}; drop one, or rename it")
        self._instruments = combined
        self._others = [each for each in combined if not is_wall_clock(each)]
        self._counters = {counter.name for each in self._others for counter in each.counters}
        self._has_chosen_instruments |= bool(instruments)

    def start(self) -> Self:
        """Begin a sample."""
        if self._running:
            raise ProfilerError("the profiler is already running; stop it first, or use another")
        self._running = True
        open_trace(self._trace)
        if self._others:
            self._start_others()
        self._began = perf_counter_ns()
        return self

    __enter__ = start

    def stop(self) -> None:
        """Stop the instruments, the last one first, and keep their sample."""
        if not self._running:
            raise ProfilerError("the profiler is not running; call start() before stop()")
        self.__exit__(None, None, None)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        ended = perf_counter_ns()
        # The block may have cancelled its own sample.
        if kind is not None or not self._running:
            self.cancel()
            return
        samples, trace = self._samples, self._trace
        if self._others:
            samples.rows.append(self._stop_others())
        self._running = False
        close_trace(trace)
        if trace.entered:
            # A thread that is still in a scope keeps writing to the original, so copy it.
            samples.tallies[len(samples.nanoseconds)] = trace.tallies.copy()
            self._new_trace()
        samples.nanoseconds.append(ended - self._began)

    def _start_others(self) -> None:
        try:
            for instrument in self._others:
                instrument.start()
                self._started.append(instrument)
        except BaseException:
            self.cancel()
            raise

    def _stop_others(self) -> Readings:
        """Stop the instruments in reverse order, and return their validated readings."""
        try:
            while self._started:
                self._started.pop().stop()
            row = {k: v for each in self._others for k, v in each.measurements().items()}
            for name, reading in row.items():
                if name not in self._counters:
                    raise ProfilerError(f"no instrument declares {name!r}; add it to `counters`")
                if not (reading is None or isinstance(reading, SupportsFloat)):
                    raise ProfilerError(f"{name!r} read {reading!r}; give a number, or None")
        except BaseException:
            self.cancel()
            raise
        return row

    def cancel(self) -> None:
        """Discard the sample in progress, if any. All instruments stop, even if one raises."""
        if self._running:
            self._running = False
            close_trace(self._trace)
            self._new_trace()
            started, self._started = self._started, []
            with ExitStack() as stops:
                for instrument in started:
                    stops.callback(instrument.stop)

    def repeat(self, function: Callable[[], object], times: int = 10, *, warmup: int = 1) -> None:
        """Call a function `warmup` times unmeasured, then `times` times as samples."""
        if times < 1 or warmup < 0:
            raise ProfilerError("times must be at least 1, and warmup at least 0")
        if inspect.iscoroutinefunction(function):
            raise ProfilerError("repeat() cannot await; put `with profiler:` around the await")
        if is_generator(function):
            raise ProfilerError("a generator does no work when it is called; repeat a loop over it")
        for _ in range(warmup):
            function()
        for _ in range(times):
            with self:
                function()

    def measurements(self) -> dict[str, list[float]]:
        """Return each counter's samples, in the counter's declared unit."""
        timed = self._samples.nanoseconds and any(map(is_wall_clock, self._instruments))
        return ({"time": self._samples.times()} if timed else {}) | self._samples.by_counter()

    def scopes(self) -> dict[Scope, dict[str, list[float]]]:
        """Return the `time` and `calls` samples of each trace point, by scope path."""
        return self._samples.by_scope()

    def keep(self, benchmark: str) -> None:
        """Save the samples under a benchmark name, so the next benchmark joins the same run."""
        self._require_stopped("keep")
        self._kept += self._entries(benchmark)
        self._clear()

    def fail(self, benchmark: str, reason: str) -> None:
        """Discard the samples, and record in the run that this benchmark failed."""
        self.cancel()
        self._failed[_checked_name(benchmark)] = reason
        self._clear()

    @overload
    def submit(
        self, book: Book, benchmark: str | None = None, **labels: Unpack[RunLabels]
    ) -> RunRow: ...
    @overload
    def submit(
        self, book: AnyPath, benchmark: str | None = None, **labels: Unpack[RunLabels]
    ) -> None: ...
    def submit(
        self, book: Book | AnyPath, benchmark: str | None = None, **labels: Unpack[RunLabels]
    ) -> RunRow | None:
        """Store the current and kept samples as one run, then clear them. An error clears nothing.

        Given a book, return the new run. Given a path, write benchbook's JSON to that file.
        """
        self._require_stopped("submit")
        if benchmark is None and (self._samples.nanoseconds or not (self._kept or self._failed)):
            raise ProfilerError("the samples have no name; give submit() a benchmark")
        entries = [*self._kept, *(() if benchmark is None else self._entries(benchmark))]
        labels["meta"] = {**self.facts, **(labels.get("meta") or {})}
        results = run_document(entries, self._failed, self._instruments, labels)
        if isinstance(book, str | PathLike):
            write(Path(book), results, self._instruments, labels)
            run = None
        else:
            run = store(book, results, self._instruments, labels)
        self.reset()
        return run

    def reset(self) -> None:
        """Discard all samples, including kept ones. The instruments stay."""
        self.cancel()
        self._clear()
        self._kept: list[Entry] = []
        self._failed: dict[str, str] = {}

    def _clear(self) -> None:
        self._samples = Samples()
        self._new_trace()

    def _new_trace(self) -> None:
        self._trace: Trace = Trace(self._samples.arguments)

    def _entries(self, benchmark: str) -> list[Entry]:
        if entries := list(self._samples.entries(_checked_name(benchmark), self._instruments)):
            return entries
        raise ProfilerError(f"{benchmark!r} has no samples; take some with `with profiler:`")

    def _require_stopped(self, method: str) -> None:
        if self._running:
            raise ProfilerError(f"the profiler is running; stop it before {method}()")


def _checked_name(benchmark: str) -> str:
    if not (isinstance(benchmark, str) and benchmark):
        raise ProfilerError(f"a benchmark's name must be a non-empty string, not {benchmark!r}")
    return benchmark
