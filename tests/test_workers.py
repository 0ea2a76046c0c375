"""Large batches fork workers. A real process shows that they change nothing but the time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="workers need Linux and two cores",
)

BUILD = """
import os, sys, benchbook
name, forks = sys.argv[1], []
os.register_at_fork(before=lambda: forks.append(1))
if name == "alone":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with benchbook.open(f"{name}.db") as book:
    report = book.ingest("results")
    book.build(name)
    print(bool(forks), len(report.runs), [(each.file, each.cause) for each in report.problems])
"""


def test_workers_give_the_same_book_and_site(results, write):
    for number in range(110):
        figures = {f"b{n}": 1 + (number > 50 + n % 9) + number % 3 / 100 for n in range(95)}
        results(figures, date=f"{2000 + number}-01-01")
    write("results/55.json", Path("results/55.json").read_text()[:-99])
    said, files = {}, {}
    for name in ("alone", "forked"):
        said[name] = subprocess.check_output([sys.executable, "-c", BUILD, name], text=True)
        files[name] = {p.relative_to(name): p.read_bytes() for p in Path(name).rglob("*.*")}
    assert said["alone"].startswith("False 109 [('results/55.json', 'broken JSON")
    assert said["forked"] == said["alone"].replace("False", "True")
    assert files["forked"] == files["alone"]


SQUARES = """
import multiprocessing.synchronize, os, signal, sys, time
from benchbook.workers import ahead
parent, mishap = os.getpid(), sys.argv[1]
def square(number):
    time.sleep(0.002 * (number % 3))
    if os.getpid() != parent and number > 20:
        exec(mishap)
    return number * number, os.getpid() != parent
exec(sys.argv[2])
with ahead(square, range(60), 3) as results:
    squares, by_worker = zip(*results)
print(list(squares) == [number * number for number in range(60)], any(by_worker))
"""
REFUSED = "def refuse(*_, **__): raise PermissionError\n{} = refuse"


@pytest.mark.parametrize(
    ("in_a_worker", "at_first", "workers_help"),
    [
        ("", "", True),
        ("1 / 0", "", True),
        ("os.kill(os.getpid(), signal.SIGKILL)", "", True),
        ("", REFUSED.format("os.fork"), False),
        ("", REFUSED.format("multiprocessing.synchronize.Lock.__init__"), False),
    ],
    ids=["well", "failing", "killed", "no-fork", "no-lock"],
)
def test_results_come_whole_and_in_order_whatever_befalls_workers(
    in_a_worker, at_first, workers_help
):
    said = subprocess.check_output(
        [sys.executable, "-c", SQUARES, in_a_worker, at_first], text=True
    )
    assert said == f"True {workers_help}\n"
