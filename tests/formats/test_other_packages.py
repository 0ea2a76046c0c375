"""Another package's reader may hand in what none of ours does."""

from math import inf, nan

import numpy as np
import pytest

from benchbook import formats
from benchbook.readers import Format
from benchbook.records import Benchmark, Counter, Measurement, Profiler, Run, measure
from benchbook.units import Unit

BENCHMARK, COUNTER = Benchmark("b", "b"), Counter(Profiler("theirs", "Timer"), "time", "s")


@pytest.mark.parametrize(
    ("measurements", "values"),
    [
        (measure(BENCHMARK, COUNTER, Unit("s"), samples=np.array([1.0, 2.0, 4.0])), [2]),
        ([Measurement(BENCHMARK, COUNTER, 3, stated={"stddev": nan})], [3]),
        ([Measurement(BENCHMARK, COUNTER, inf)], []),
    ],
    ids=["array", "no-deviation", "infinite"],
)
def test_its_results_are_listed_and_built(book, write, monkeypatch, measurements, values):
    theirs = Format("theirs", lambda _: True, lambda file: [Run(file.text, tuple(measurements))])
    monkeypatch.setitem(formats.known_formats(), "theirs", theirs)
    assert not book.ingest(write("a.log", "a"), format="theirs").errors
    assert [each.value for each in book.measurements()] == values
    assert book.build("html").exists()
