import json

import pytest

SUITE = "pyperf/v2.11-suite.json"


def test_the_values_of_all_processes_are_samples(data, ingest, one):
    [run] = ingest(SUITE).runs
    calibration, first, second = json.loads((data / SUITE).read_text())["benchmarks"][0]["runs"]
    row = one("sort/100", "time")
    assert row.samples == (*first["values"], *second["values"])
    assert (row.unit, row.details) == ("s", {"tags": "lists"})
    assert (run.machine, run.meta["python_implementation"]) == ("host1", "cpython")
    assert f"{run.date:%Y-%m-%d %H:%M:%S.%f}" == calibration["metadata"]["date"]


def test_a_description_documents_its_benchmark(book, ingest):
    ingest(SUITE)
    assert [each.description for each in book.benchmarks()] == ["Sorts a sorted list.", ""]


def test_each_measuring_process_gives_its_peak_memory(ingest, one):
    ingest(SUITE)
    assert len(one("sort/100", "mem_max_rss").samples) == 2
    assert one("startup", "command_max_rss").unit == "B"


@pytest.mark.parametrize(
    ("unit", "counter", "base"), [("byte", "memory", "B"), ("integer", "value", "")]
)
def test_a_lone_benchmark_is_described_by_the_file(ingest, one, write, unit, counter, base):
    suite = {
        "metadata": {"name": "fill", "unit": unit},
        "benchmarks": [{"runs": [{"values": [7]}]}],
    }
    ingest(write("a.json", {"version": "1.0", **suite}).absolute())
    row = one("fill", counter)
    assert (row.unit, row.value) == (base, 7)


def test_version_5_and_a_benchmark_that_only_calibrated(ingest, one, write):
    benchmarks = [
        {"common_metadata": {"name": "old"}, "runs": [{"samples": [1.0, 3.0]}]},
        {"common_metadata": {"name": "stopped"}, "runs": [{"warmups": [[1, 2.0]]}]},
    ]
    path = write("a.json", {"version": 5, "benchmarks": benchmarks})
    [problem] = ingest(path.absolute(), date="2025-01-01").problems
    assert "'stopped' has no values" in problem.cause
    assert one().samples == (1, 3)


def test_tracked_memory_is_the_main_counter(book, write):
    run = {"values": [100], "metadata": {"mem_max_rss": 900}}
    metadata = {"name": "a", "unit": "byte"}
    book.ingest(
        write("a.json", {"version": "1.0", "metadata": metadata, "benchmarks": [{"runs": [run]}]})
    )
    assert book.history("a").values == [100]
