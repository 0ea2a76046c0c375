"""The instruments that ask the kernel. Software events take the same path as hardware ones."""

import errno
import mmap
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from benchbook.profiling import (
    Counter,
    Instrument,
    MeasurementWarning,
    PMUCounter,
    Profiler,
    ProfilerError,
    UnavailableError,
    pmu,
)
from benchbook.profiling.events import Event, find_event

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

PAGES = 2000
CYCLES = Event("cycles", 0, 0)


def touch(pages=PAGES):
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1


@pytest.fixture
def faults():
    try:
        return PMUCounter("page-faults:u")
    except UnavailableError as error:
        pytest.skip(str(error))


def test_resource_usage_counts_the_sample_alone(book):
    profiler = Profiler("resource_usage")
    for pages in (5 * PAGES, PAGES):
        with profiler:
            touch(pages)
    found = profiler.measurements()
    assert found["page faults"] == pytest.approx([5 * PAGES, PAGES], rel=0.05)
    larger, smaller = found["peak memory"]
    assert larger - smaller == pytest.approx(4 * PAGES * mmap.PAGESIZE, rel=0.1)
    assert found["cpu time"][0] == pytest.approx(
        found["user time"][0] + found["system time"][0], abs=3e-6
    )
    profiler.submit(book, "a")
    assert [bool(counter.description) for counter in book.counters()] == [True] * 8


def test_an_inner_profiler_does_not_erase_the_outer_ones_peak():
    with Profiler("resource_usage") as outer:
        touch(5 * PAGES)
        with Profiler("resource_usage") as inner:
            pass
    [high], [low] = (each.measurements()["peak memory"] for each in (outer, inner))
    assert high - low > 4 * PAGES * mmap.PAGESIZE


def test_events_count_over_old_and_new_threads(book, one, faults):
    with ThreadPoolExecutor(1) as old:
        old.submit(int).result()
        with Profiler(faults, "task-clock:u", "wall_clock") as profiler:
            touch()
            old.submit(touch).result()
            with ThreadPoolExecutor(1) as new:
                new.submit(touch).result()
    profiler.submit(book, "a")
    assert one(counter="page-faults:u").value == pytest.approx(3 * PAGES, rel=0.05)
    clock = one(counter="task-clock:u")
    assert (clock.unit, 0 < clock.value < 60) == ("s", True)
    assert all(counter.description for counter in book.counters())


def test_an_exception_leaks_no_descriptor(faults):
    def descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    before, profiler, during = descriptors(), Profiler(faults), []
    with pytest.raises(ZeroDivisionError), profiler:
        during.append(descriptors()) or 1 / 0
    assert during[0] > before == descriptors()


def refusing(monkeypatch, number, allowed=()):
    def open_event(event, thread, flags):
        if event.modifiers in allowed:
            return Path(os.devnull).open("rb")
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pmu, "_open", open_event)


@pytest.mark.parametrize(
    ("number", "remedy"),
    [(errno.ENOENT, "virtual PMU"), (errno.EACCES, "paranoid"), (errno.EPERM, "PERFMON")],
)
def test_an_event_that_cannot_count_says_how_to_enable_it(monkeypatch, number, remedy):
    refusing(monkeypatch, number)
    with pytest.raises(UnavailableError, match=f"cannot count cycles.*{remedy}"):
        Profiler("pmu")
    assert not any(isinstance(each, PMUCounter) for each in Profiler("all").instruments)


def test_without_privilege_events_count_in_user_space_and_say_so(monkeypatch):
    refusing(monkeypatch, errno.EACCES, allowed=["u"])
    [counter] = Profiler("pmu_cycles", "pmu", "r3").instruments
    assert [each.name for each in counter.counters] == ["cycles:u", "instructions:u", "r03:u"]
    with pytest.raises(UnavailableError, match="paranoid"):
        PMUCounter("context-switches")


def test_a_multiplexed_count_is_scaled_and_keeps_its_share(book, one):
    class Multiplexed(Instrument):
        counters = (Counter("cycles"),)
        start = stop = lambda self: None

        def measurements(self):
            return {"cycles": pmu.total(CYCLES, [pmu.Count(300, 100, 25), pmu.Count(0, 0, 0)])}

    with Profiler(Multiplexed()) as profiler:
        pass
    profiler.submit(book, "a")
    assert (one().value, one().details) == (1200, {"running": "25.00%"})


@pytest.mark.parametrize(
    ("count", "cause"), [((0, 9, 0), "never had a slot"), ((0, 9, 9), "read 0")]
)
def test_what_was_not_counted_is_not_zero(count, cause):
    with pytest.warns(MeasurementWarning, match=cause):
        assert pmu.total(CYCLES, [pmu.Count(*count)]) is None


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("branch-misses", ("branch-misses", 0, 5)),
        ("cpu-migrations", ("cpu-migrations", 1, 4)),
        ("l1-dcache-load-misses:u", ("L1-dcache-load-misses:u", 3, 0x10000)),
        ("LLC-stores", ("LLC-stores", 3, 0x102)),
        ("r1a3", ("r1a3", 4, 0x1A3)),
        ("L1D_CACHE_REFILL", ("l1d_cache_refill", 8, 0x03)),
        ("cpu/split/k", ("cpu/split/k", 4, 0x1_0004_00C2)),
    ],
)
def test_events_have_the_kernels_numbers(write, spelling, expected):
    files = {
        "armv8_pmuv3/type": "8",
        "armv8_pmuv3/events/l1d_cache_refill": "event=0x0003",
        "armv8_pmuv3/format/event": "config:0-15",
        "cpu/type": "4",
        "cpu/events/split": "event=0x1c2,edge",
        "cpu/format/event": "config:0-7,32-35",
        "cpu/format/edge": "config:18",
    }
    for name, text in files.items():
        write(f"sources/{name}", f"{text}\n")
    event = find_event(spelling, Path("sources"))
    assert (event.label, event.type, event.config) == expected


@pytest.mark.parametrize(
    ("spelling", "message"), [("page-fault", "use page-faults"), ("cycles:pp", "use :u or :k")]
)
def test_a_wrong_event_is_refused(spelling, message):
    with pytest.raises(ProfilerError, match=message):
        PMUCounter(spelling)
