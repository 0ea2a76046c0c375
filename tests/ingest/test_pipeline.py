import gzip
import random
from pathlib import Path

import pytest

BAD = {
    "empty": (b"", "empty"),
    "binary": (random.Random(1).randbytes(4000), "binary"),
    "unknown": (b"Dear diary,\nnothing ran today.\n", "unknown"),
    "unknown-json": (b'{"weather": "fine"}', "unknown"),
    "broken-json": (b'{"context": {"date": 1,, }', "broken JSON"),
    "cut-json": (
        b'{"context": {}, "benchmarks": [{"name": "a", "real_time": 1}, {"na',
        "cut short",
    ),
    "prose-json": (b'{"a": not what JSON is', "broken JSON: expecting"),
    "cut-gzip": (gzip.compress(b"x" * 999)[:-9], "gzip"),
    "deep": (b'{"a":' * 100_000, "nested"),
    "wrong-type": (b'{"context": {}, "benchmarks": [{"name": 7}]}', "benchmarks[0]"),
    "surrogate": (
        b'{"context": {}, "benchmarks": [{"name": "\\ud800", "real_time": 1}]}',
        "Unicode",
    ),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_gets_one_line_and_the_others_are_stored(cli, book, write, results, kind):
    content, cause = BAD[kind]
    outcome = cli("ingest", results({"a": 1}), write("bad.dat", content), results({"a": 2}))
    [line, summary] = outcome.stderr.splitlines()
    assert line.startswith("bad.dat")
    assert cause in line
    assert (outcome.exit_code, summary) == (2, "Stored 2 runs with 2 measurements.")
    assert [each.name for each in book.benchmarks()] == ["a"]


def test_a_missing_file_is_a_problem_and_does_not_raise(book):
    [error] = book.ingest("absent.json").errors
    assert (error.file, error.cause) == ("absent.json", "no such file or directory")


def test_a_file_that_fails_late_leaves_nothing_behind(book, write, results):
    sound = {"date": "2025-01-01", "measurements": [{"benchmark": "a", "value": 1}]}
    twice = {"date": "2025-01-02", "measurements": [{"benchmark": "b", "value": 1}] * 2}
    report = book.ingest(
        write("x.json", {"benchbook": 1, "runs": [sound, twice]}), results({"b": 5})
    )
    assert "twice" in report.errors[0].cause
    assert [(m.benchmark, m.value) for m in book.measurements()] == [("b", 5)]
    assert [each.name for each in book.counters()] == ["time"]


def test_a_folders_unrelated_files_are_counted_and_its_broken_results_reported(
    book, write, results
):
    results({"a": 1})
    for name, content in {
        "notes.md": "# Notes",
        "x.png": b"\x89PNG\0\1",
        "cut.json": '{"a',
    }.items():
        write(f"results/{name}", content)
    write("results/.git/config.json", "{")
    report = book.ingest("results")
    assert len(report.runs) == 1
    assert report.unrelated == ["results/notes.md", "results/x.png"]
    assert [error.file for error in report.errors] == ["results/cut.json"]


def test_a_dry_run_reports_the_same_and_stores_nothing(book, results):
    paths = [results({"a": 1}), results({"a": 2})]
    assert len(book.ingest(paths, dry_run=True).runs) == 2
    assert (book.runs(), book.benchmarks()) == ([], [])


def test_an_empty_list_of_paths_is_not_the_configs_sources(configured, results):
    results({"a": 1})
    assert not configured('[[sources]]\npath = "results"').ingest([]).runs


def test_a_forced_format_is_used(book, results):
    assert "commit_hash" in book.ingest(results({"a": 1}), format="asv").errors[0].cause


def test_units_that_differ_in_scale_are_one_series_and_in_dimension_two(book, results):
    for value, unit in ((1500, "us"), (2, "ms"), (7, "KiB")):
        book.ingest(results({"a": {"value": value, "unit": unit}}))
    assert book.history("a", unit="s").values == [0.0015, 0.002]
    assert book.history("a", unit="B").values == [7168]


def test_a_log_of_two_tools_says_which_was_not_read(book, write, data):
    logs = (data / "acl-pretty/v17.09-sum.txt", data / "google-benchmark/v1.9.5-mixed.txt")
    path = write("both.log", b"\n".join(log.read_bytes() for log in logs))
    [warning] = book.ingest(path, date="2025-01-01").problems
    assert warning.remedy == "ingest it again with --as google-benchmark"
    assert book.ingest(path, date="2025-01-01", format="google-benchmark").runs


def test_a_link_into_a_hidden_store_is_read(book, results):
    kept = results({"a": 1}, path="project/.git/annex/1.json")
    Path("project/nightly.json").symlink_to(kept.resolve())
    assert len(book.ingest("project").runs) == 1
