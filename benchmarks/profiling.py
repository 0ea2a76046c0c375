"""What measuring costs, and whether `benchbook record` counts page faults as `perf stat` does.

Run it with no arguments. It exits with 1 if an empty region takes 2 microseconds or more, or if
the page faults differ by more than 5%.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from time import perf_counter_ns, process_time

import benchbook
from benchbook.profiling import Profiler, trace_point

LOOPS, ROUNDS, RUNS = 20_000, 15, 5
COMMAND = [sys.executable, "-S", "-c", "pass"]


def plain():
    pass


traced = trace_point(plain)


def cost(statement, setup="pass"):
    """Nanoseconds of CPU time for one pass: the median of the rounds, with the collector on."""
    names = {**globals(), "clock": perf_counter_ns}
    timer = timeit.Timer(statement, f"import gc; gc.enable(); {setup}", process_time, names)
    return statistics.median(timer.repeat(ROUNDS, LOOPS)) / LOOPS * 1e9


def overheads():
    pair = cost("began = clock(); clock() - began")
    region = cost("with profiler: pass", "profiler = Profiler('wall_clock_timer')")
    call = cost("plain()")
    print(f"perf_counter_ns pair          {pair:6.0f} ns")
    print(f"empty wall-clock region       {region:6.0f} ns, {region / pair:.1f} times the pair")
    profiler = Profiler("wall_clock_timer")
    profiler.repeat(plain, LOOPS)
    floor = statistics.median(profiler.measurements()["time"]) * 1e9
    print(f"  what an empty call reads as {floor:6.0f} ns")
    block = "with trace_point('step'): pass"
    print(f"idle trace point, decorator   {cost('traced()') - call:6.0f} ns more than the call")
    print(f"idle trace point, with block  {cost(block):6.0f} ns")
    with profiler:
        print(f"active trace point, decorator {cost('traced()') - call:6.0f} ns more than the call")
    return region < 2000


def perf_faults():
    stat = ["perf", "stat", "-x,", "-e", "page-faults", "--", *COMMAND]
    done = subprocess.run(stat, capture_output=True, text=True, check=True)
    return int(done.stderr.partition(",")[0])


def page_faults():
    if not shutil.which("perf"):
        print("page faults were not compared: perf is not installed")
        return True
    expected = statistics.median(perf_faults() for _ in range(RUNS))
    print(f"page faults of python -S -c pass, by perf stat {expected:6.0f}")
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "faults.db")
        record = [sys.executable, "-m", "benchbook", "record", "--db", database]
        options = ["--repeat", str(RUNS), "--instruments", "resource_usage,page-faults"]
        subprocess.run([*record, *options, "--", *COMMAND], capture_output=True, check=True)
        with benchbook.open(database) as book:
            rows = book.measurements(counter="page?faults*")
    for row in rows:
        print(f"  by record's {row.profiler:32} {row.value:6.0f}, {row.value / expected - 1:+.1%}")
    return all(abs(row.value / expected - 1) <= 0.05 for row in rows)


if __name__ == "__main__":
    sys.exit(0 if all([overheads(), page_faults()]) else 1)
