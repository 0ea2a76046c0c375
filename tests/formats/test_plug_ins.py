"""Other packages' readers, found through real entry points by a new process."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import benchbook

MANUAL = (Path(__file__).parents[2] / "docs/readers.md").read_text("utf-8")
[LAPS] = re.findall(r"(?ms)^```python\n(.*?)^```", MANUAL)
WITH_FORMER_IMPORTS = """
from math import inf, nan
import numpy as np
import benchbook.reading.tables
from benchbook.reading import File, Format, documents, drained
from benchbook.reading.markup import xml_root
from benchbook.reading.prose import as_markdown
from benchbook.records import Benchmark, Counter, Measurement, Profiler, Run, measure
from benchbook.units import Unit

assert callable(documents) and benchbook.reading.tables.table_at
TIME = Counter(Profiler("theirs", "Timer"), "time", "s")
UNUSUAL = (
    *measure(Benchmark("array", "b"), TIME, Unit("s"), samples=np.array([1.0, 2.0, 4.0])),
    Measurement(Benchmark("no deviation", "b"), TIME, 3, stated={"stddev": nan}),
    Measurement(Benchmark("infinite", "b"), TIME, inf),
)
FORMATS = (Format("theirs", lambda file: file.has("^theirs"), lambda _: [Run("a", UNUSUAL)]),)
"""


@pytest.fixture
def install(write):
    def install(name, source):
        write(f"packages/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        write(
            f"packages/{name}-1.dist-info/entry_points.txt", f"[benchbook.formats]\n{name}={name}"
        )
        write(f"packages/{name}.py", source)

    return install


def command(*arguments):
    environment = os.environ | {"PYTHONPATH": "packages", "PYTHONDONTWRITEBYTECODE": "1"}
    words = [sys.executable, "-m", "benchbook", *arguments]
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def values():
    with benchbook.open() as book:
        return {row.benchmark: row.value for row in book.measurements()}


def test_the_manuals_plug_in_and_one_with_the_former_imports_both_work(install, write):
    install("laps", LAPS)
    install("theirs", WITH_FORMER_IMPORTS)
    write("results/laps.txt", "lap warmup 12.5 ms\nlap sprint\n")
    write("results/other.txt", "theirs\n")
    assert "laps.txt:2: warning: this lap has no time" in command("build", "results")
    assert values() == {"warmup": 0.0125, "array": 2, "no deviation": 3}


def test_a_broken_plug_in_is_named_and_its_files_are_read_once_it_is_repaired(
    install, write, results
):
    install("laps", "import a_missing_package")
    write("results/laps.txt", "lap warmup 12.5 ms\n")
    results({"a": 1})
    assert re.search("'laps' failed to load.*a_missing_package", command("ingest", "results"))
    assert values() == {"a": 1}
    install("laps", LAPS)
    command("ingest", "results")
    assert values() == {"a": 1, "warmup": 0.0125}
