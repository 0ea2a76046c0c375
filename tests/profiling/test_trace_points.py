import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum

import numpy as np
import pytest

from benchbook.profiling import Profiler, ProfilerError, describe, trace_point


@trace_point
def leaf(value=None):
    """Gives it back."""
    return value


def calls(profiler):
    return {"/".join(scope): figures["calls"] for scope, figures in profiler.scopes().items()}


def test_with_no_profiler_a_trace_point_only_passes_through():
    with trace_point("idle"):
        assert (leaf(3), leaf.__name__, leaf.__doc__) == (3, "leaf", "Gives it back.")
        with Profiler() as profiler:
            leaf()
    assert calls(profiler) == {"leaf": [1]}


@pytest.mark.parametrize("instrument", ["wall_clock_timer", "none"])
def test_scopes_nest_under_the_counter_of_the_whole(book, instrument):
    with Profiler(instrument) as profiler, trace_point("layer", width=3):
        leaf(np.zeros((2, 3), np.float32))
        with trace_point("wait"):
            time.sleep(0.005)
        leaf("second")
    profiler.submit(book, "net")
    rows = {row.scope: row for row in book.measurements(profiler="WallClockTimer", counter="time")}
    whole, layer, wait = (rows[scope].value for scope in [(), ("layer",), ("layer", "wait")])
    assert whole > layer > wait + rows["layer", "leaf"].value > wait > 0.004
    assert rows["layer",].details == {"width": "3"}
    assert rows["layer", "leaf"].details == {"value": "float32[2, 3]"}
    assert [row.value for row in book.measurements(counter="calls", scope="layer/leaf")] == [2]
    assert all(counter.description for counter in book.counters())


def test_samples_line_up_and_a_failed_one_leaves_nothing():
    profiler = Profiler()
    for count in (2, 0, 1):
        with profiler:
            for _ in range(count):
                leaf()
        with pytest.raises(TypeError), profiler, trace_point("doomed"):
            leaf(1, 2)
    assert calls(profiler) == {"leaf": [2, 0, 1]}


def test_recursion_is_one_scope_whose_time_counts_once():
    @trace_point
    def descend(depth):
        return descend(depth - 1) if depth else time.sleep(0.002)

    with Profiler() as profiler:
        descend(20)
    assert calls(profiler) == {"descend": [21]}
    assert profiler.scopes()["descend",]["time"] < profiler.measurements()["time"]


def test_threads_keep_their_own_nesting_and_lose_no_call():
    together, shared = threading.Barrier(4), trace_point("shared")

    def work(number):
        with trace_point(f"t{number % 2}"), shared:
            together.wait()
            for _ in range(2000):
                leaf()

    with Profiler() as profiler, trace_point("main"), ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    each = {"": [2], "/shared": [2], "/shared/leaf": [4000]}
    expected = {f"t{n}{rest}": count for n in (0, 1) for rest, count in each.items()}
    assert calls(profiler) == {"main": [1], **expected}


def test_profilers_in_two_threads_hear_only_their_own():
    together = threading.Barrier(2)

    def work(name):
        with Profiler() as profiler:
            together.wait()
            with trace_point(name):
                together.wait()
        return calls(profiler)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, "ab")) == [{"a": [1]}, {"b": [1]}]


def test_tasks_nest_under_their_maker_and_time_their_waits():
    @trace_point("fetch")
    async def fetch(name):
        with trace_point(name):
            await asyncio.sleep(0.005)
            leaf()

    async def measure(names):
        with Profiler() as profiler, trace_point("all"):
            await asyncio.gather(*map(fetch, names))
        return profiler

    async def both():
        return await asyncio.gather(measure("ab"), measure("c"))

    first, second = asyncio.run(both())
    assert calls(second).keys() == {"all", "all/fetch", "all/fetch/c", "all/fetch/c/leaf"}
    under = {f"all/fetch/{name}{rest}": [1] for name in "ab" for rest in ("", "/leaf")}
    assert calls(first) == {"all": [1], "all/fetch": [2], **under}
    assert first.scopes()["all", "fetch"]["time"][0] > 0.009


def test_the_innermost_profiler_hears_a_trace_point():
    with Profiler() as outer, trace_point("around"):
        with Profiler() as inner, trace_point("within"):
            pass
        leaf()
    assert (calls(outer), calls(inner)) == ({"around": [1], "around/leaf": [1]}, {"within": [1]})


def test_a_scope_that_outlasts_its_sample_counts_in_none():
    profiler = Profiler().start()
    with trace_point("long"):
        profiler.stop()
        profiler.start()
    leaf()
    profiler.stop()
    assert calls(profiler) == {"leaf": [0, 1]}


def test_an_abandoned_generator_does_not_disturb_the_nesting():
    def items():
        with trace_point("items"):
            yield

    with Profiler() as profiler:
        with trace_point("first"):
            next(suspended := items())
        with trace_point("second"):
            suspended.close()
            leaf()
    assert calls(profiler).keys() == {"first", "second", "second/leaf"}
    with pytest.raises(ProfilerError, match="is a generator"):
        trace_point(items)
    with pytest.raises(ProfilerError, match="generator does no work"):
        profiler.repeat(items)


@pytest.mark.parametrize("thing", [Exception, staticmethod(len)])
def test_what_a_function_cannot_stand_in_for_is_refused(thing):
    with pytest.raises(ProfilerError, match="is not a function"):
        trace_point(thing)


def test_functions_that_call_each_other_can_be_stored(book):
    ping = trace_point("ping")(lambda n: n and pong(n - 1))
    pong = trace_point("pong")(lambda n: ping(n))
    with Profiler() as profiler:
        ping(60)
    assert list(calls(profiler).values()) == [[1]] * 100
    profiler.submit(book, "a")


def test_a_password_is_not_stored_or_told(book, one):
    with Profiler() as profiler:
        leaf(url := "postgresql://me:sesame@/db")
    with pytest.raises(ProfilerError, match=r"me:\*\*\*@"):
        profiler.submit(url, "a")
    profiler.submit(book, "a")
    assert one(counter="calls", scope="leaf").details == {"value": "'postgresql://me:***@/db'"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.ones((4, 8), np.int8), "int8[4, 8]"),
        (np.float32(1.5), "1.5"),
        ((3, None, "same"), "(3, None, 'same')"),
        (("x" * 50,) * 2, "tuple[2]"),
        ([1] * 500, "list[500]"),
        ("x" * 500, "str[500]"),
        (object(), "object"),
        (IntEnum("Layout", "NHWC").NHWC, "Layout.NHWC"),
    ],
)
def test_arguments_become_short_text(value, text):
    assert describe(value) == text


def test_a_type_can_be_described_and_a_broken_description_does_no_harm(book, one):
    class Window:
        @trace_point
        def __init__(self, taps):
            self.taps = taps

    describe.register(Window, lambda window: f"{window.taps} taps")
    with Profiler() as profiler:
        leaf(Window(5))
    profiler.submit(book, "a")
    assert one(counter="calls", scope="leaf").details == {"value": "5 taps"}
    assert one(counter="calls", scope="Window.__init__").details == {"self": "Window", "taps": "5"}
