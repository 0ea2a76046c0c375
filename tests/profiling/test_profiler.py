import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchbook.profiling import (
    Counter,
    Instrument,
    InstrumentType,
    Profiler,
    ProfilerError,
    ResourceUsage,
    WallClockTimer,
)


class Meter(Instrument):
    """Reads a "meter"."""

    def start(self):
        """Zero the meter."""

    def stop(self):
        pass


class PowerMeter(Meter):
    """Samples the supply rail.

    It needs a shunt.
    """

    counters = (Counter("energy", unit="mJ", description="Drawn from the rail.", better="lower"),)

    def __init__(self, readings=(5,) * 9):
        self._readings = iter(readings)

    @property
    def ohms(self):
        """The shunt's resistance."""

    def measurements(self):
        return {"energy": next(self._readings)}


class Spy(Instrument):
    def __init__(self, name, log, fails=""):
        self.name, self.log, self.fails = name, log, fails
        self.counters = [Counter(name)]

    def note(self, step):
        self.log.append(f"{step} {self.name}")
        if step == self.fails:
            raise OSError(step)

    def start(self):
        self.note("start")

    def stop(self):
        self.note("stop")

    def measurements(self):
        return {self.name: 1}


def sampled(*instruments, times=1):
    profiler = Profiler(*instruments)
    profiler.repeat(lambda: None, times, warmup=0)
    return profiler


def test_the_wall_clock_is_the_default_and_reads_seconds():
    profiler, began = Profiler(), time.perf_counter()
    with profiler:
        time.sleep(0.01)
    [reading] = profiler.measurements()["time"]
    assert 0.009 < reading < time.perf_counter() - began
    assert list(sampled(PowerMeter()).measurements()) == ["energy"]
    assert sampled("none").measurements() == {}


def test_a_subclass_of_the_clock_is_asked_like_any_instrument():
    class Doubled(WallClockTimer):
        def measurements(self):
            return {"time": 100 + super().measurements()["time"]}

    assert 100 < sampled(Doubled()).measurements()["time"][0] < 200


def test_instruments_stop_in_reverse():
    log = []
    profiler = Profiler(Spy("a", log))
    profiler.add(Spy("b", log))
    profiler.start()
    profiler.stop()
    assert log == ["start a", "start b", "stop b", "stop a"]
    assert profiler.measurements() == {"a": [1], "b": [1]}


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        ("start", "start a, start b, stop a"),
        ("body", "start a, start b, start c, stop c, stop b, stop a"),
        ("stop", "start a, start b, start c, stop c, stop b, stop a"),
    ],
)
def test_an_exception_discards_the_sample_and_stops_what_started(fails, expected):
    log = []
    middle = Spy("b", log, fails)
    profiler = Profiler("wall_clock", Spy("a", log), middle, Spy("c", log))
    with pytest.raises(OSError, match=fails), profiler:
        Spy("", [], fails).note("body")
    assert (", ".join(log), profiler.measurements()) == (expected, {})
    middle.fails = ""
    with profiler:
        pass
    assert [len(samples) for samples in profiler.measurements().values()] == [1, 1, 1, 1]


def test_a_block_can_cancel_its_own_sample():
    with sampled() as profiler:
        profiler.cancel()
    assert len(profiler.measurements()["time"]) == 1


def test_warming_up_is_not_measured():
    calls, profiler = [], Profiler()
    profiler.repeat(lambda: calls.append(1), 3, warmup=2)
    assert (len(calls), len(profiler.measurements()["time"])) == (5, 3)
    profiler.reset()
    assert profiler.measurements() == {}


def test_a_reading_that_is_missing_is_not_zero():
    meter = PowerMeter([1, None, float("nan"), 0])
    assert sampled(meter, times=4).measurements() == {"energy": [1, 0]}


async def coroutine():
    pass


def undeclared():
    meter = PowerMeter()
    meter.counters = ()
    return meter


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda p: p.stop(), r"call start\(\) before stop"),
        (lambda p: p.start().start(), "already running"),
        (lambda p: p.start().submit("a.json", "a"), "stop it before submit"),
        (lambda p: p.submit("a.json", "a"), "'a' has no samples"),
        (lambda p: sampled().submit("a.json"), "give submit.. a benchmark"),
        (lambda p: sampled().submit("a.db", "a"), "benchbook.open"),
        (lambda p: sampled().submit("a.json", "a", mashine="m"), "no 'mashine'"),
        (lambda p: sampled().submit("a.json", "a", date="soon"), "not a date"),
        (lambda p: p.add(PowerMeter), "give an instance"),
        (lambda p: p.add(PowerMeter(), PowerMeter()), "two instruments count 'energy'"),
        (lambda p: p.add("wall_clok"), "use wall_clock_timer"),
        (lambda p: p.repeat(coroutine), "cannot await"),
        (lambda p: sampled(PowerMeter(["5"])), "give a number"),
        (lambda p: sampled(undeclared()), "no instrument declares 'energy'"),
    ],
)
def test_misuse_is_a_clear_error(misuse, message):
    profiler = Profiler()
    with pytest.raises(ProfilerError, match=message):
        misuse(profiler)
    profiler.cancel()


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("none", "NONE", 0),
        ("wall_clock", "WALL_CLOCK_TIMER", 0x0100),
        ("Wall_Clock_Timer_ms", "WALL_CLOCK_TIMER", 0x0100),
        ("pmu", "PMU", 0x0200),
        ("pmu_cycles", "PMU_CYCLE_COUNTER", 0x0201),
        ("pmu_instructions", "PMU_INSTRUCTION_COUNTER", 0x0202),
        ("mali", "MALI", 0x0300),
        ("ALL", "ALL", 0xFFFFFFFF),
    ],
)
def test_instrument_types_are_compute_librarys(text, name, value):
    kind = InstrumentType.parse(text)
    assert (str(kind), f"{kind}", kind, InstrumentType.parse(name)) == (name, name, value, value)


def test_all_takes_what_is_available():
    kinds = {type(each) for each in sampled(InstrumentType.ALL, "wall_clock").instruments}
    assert kinds >= {WallClockTimer, ResourceUsage}


def test_submit_stores_then_clears(book, one):
    profiler = sampled(PowerMeter([5, 7, 9]), times=3)
    run = profiler.submit(book, "gemm/64", machine="pi5", commit="abc1234", meta={"threads": 4})
    row = one()
    assert (row.benchmark, row.machine, row.commit) == ("gemm/64", "pi5", "abc1234")
    assert (row.profiler, row.unit, row.samples) == ("PowerMeter", "J", (0.005, 0.007, 0.009))
    assert (run.meta["threads"], {"os", "python"} <= run.meta.keys()) == ("4", True)
    assert profiler.measurements() == {}


@pytest.mark.parametrize("labels", [{}, {"date": "2025-04-03"}])
def test_equal_figures_are_still_two_runs(book, labels):
    for _ in range(2):
        sampled(PowerMeter()).submit(book, "a", **labels)
    assert [run.machine for run in book.runs()] == [socket.gethostname()] * 2


def test_the_configs_machine_beats_the_hosts_name(configured):
    assert sampled().submit(configured('machine = "rig"'), "a").machine == "rig"


def test_several_benchmarks_make_one_run(book):
    profiler = sampled()
    profiler.keep("a")
    profiler.fail("b", "out of memory")
    profiler.repeat(lambda: None, 2)
    run = profiler.submit(book, "c", run="nightly")
    assert sampled().submit(book, "d", run="nightly").id == run.id
    counts = {row.benchmark: len(row.samples) for row in book.measurements(run=run.id)}
    assert (counts, run.failed) == ({"a": 1, "c": 2, "d": 1}, {"b": "out of memory"})


def test_a_refused_run_keeps_its_samples(book):
    sampled().submit(book, "a", run="nightly", commit="aaaa111")
    profiler = sampled()
    with pytest.raises(ProfilerError, match="nothing was stored"):
        profiler.submit(book, "b", run="nightly", commit="bbbb222")
    assert profiler.submit(book, "b").id == 2


@pytest.mark.parametrize("through_a_file", [False, True])
def test_an_own_instrument_gets_its_page(book, through_a_file):
    sampled(PowerMeter()).submit("out/r.json" if through_a_file else book, "a")
    if through_a_file:
        assert book.ingest("out").problems == []
    pages = {each.name: each for each in book.profilers()}
    assert {name: each.bases for name, each in pages.items()} == {
        "Instrument": (),
        "Meter": ("Instrument",),
        "PowerMeter": ("Meter",),
    }
    assert pages["PowerMeter"].description == "Samples the supply rail.\n\nIt needs a shunt."
    members = {each.name: each for each in pages["PowerMeter"].members}
    assert list(members) == ["counters", "__init__", "ohms", "measurements"]
    assert (members["ohms"].kind, members["ohms"].description) == (
        "field",
        "The shunt's resistance.",
    )
    assert members["measurements"].marks == ("override",)
    assert [(c.description, c.better) for c in book.counters()] == [
        ("Drawn from the rail.", "lower")
    ]


def test_the_built_in_page_lists_an_instruments_members(book):
    [page] = [
        each
        for each in book.profilers(all_definitions=True)
        if (each.library, each.name) == ("benchbook", "Instrument")
    ]
    assert [m.name for m in page.members] == [n for n in vars(Instrument) if n[0] != "_"]


def test_a_file_grows_by_a_run_and_is_never_overwritten(book, write):
    for commit in ("aaaa111", "bbbb222"):
        sampled(PowerMeter()).submit("r.json", "a", commit=commit, suite="s")
    assert len(json.loads(Path("r.json").read_text())["counters"]) == 1
    book.ingest("r.json")
    assert [(m.suite, m.commit) for m in book.measurements()] == [
        ("s", "aaaa111"),
        ("s", "bbbb222"),
    ]
    other = write("other.json", {"runs": []})
    with pytest.raises(ProfilerError, match="is not benchbook's JSON"):
        sampled().submit(other, "a")
    assert json.loads(other.read_text()) == {"runs": []}


def test_a_file_needs_no_heavy_package_and_nothing_of_posix(book, one):
    code = """
import os, subprocess, sys
sys.modules.update(dict.fromkeys(["sqlalchemy", "numpy", "resource", "fcntl"]))
from benchbook.profiling import Profiler
sys.platform = "win32"
profiler = Profiler("all")
profiler.repeat(int, 2)
profiler.submit("r.json", "a")
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    book.ingest("r.json")
    assert (one().profiler, len(one().samples)) == ("WallClockTimer", 2)


def test_the_manuals_examples_run(book):
    text = (Path(__file__).parents[2] / "docs/profiling.md").read_text("utf-8")
    names = {"__name__": "manual"}
    for block in text.split("```python\n")[1:]:
        exec(block.partition("```")[0], names)
    assert {row.profiler for row in book.measurements()} >= {"TracePoint", "GarbageCollector"}
