import dataclasses
import shutil

import pytest
from msgspec.structs import replace

import benchbook
from benchbook.formats import known_formats
from benchbook.records import Run


@pytest.fixture
def reader(monkeypatch):
    """Have today's reader of benchbook's format pass each run through a function."""

    def reader(change):
        format = known_formats()["benchbook"]

        def read(file):
            return [change(item) if isinstance(item, Run) else item for item in format.read(file)]

        monkeypatch.setitem(known_formats(), "benchbook", dataclasses.replace(format, read=read))

    return reader


def doubled(run):
    measurements = [replace(m, value=2 * m.value, samples=()) for m in run.measurements]
    return replace(run, measurements=tuple(measurements))


def test_the_kept_files_and_their_companions_are_all_that_it_needs(book, data):
    for name in ("asv/v2-results", "vela/5.2.0-split", "cargo-bench/criterion", "doxygen"):
        shutil.copytree(data / name, f"results/{name}")
    book.ingest("results", suite="")
    book.ingest((data / "acl-pretty/v17.09-sum.txt").read_bytes(), benchmark="named")
    before = book.measurements(), book.runs(), book.profilers()
    shutil.rmtree("results")
    report = book.reingest()
    assert (report.runs, report.problems, report.definitions) == ([], [], 0)
    assert (book.measurements(), book.runs(), book.profilers()) == before
    assert {"asv", "Vela"} <= {row.library for row in before[0]}


def test_a_better_reader_changes_results_and_no_label_of_ci_or_the_config(
    configured, results, reader, monkeypatch, column
):
    book = configured('machine = "lab"\nsuite = "then"')
    with monkeypatch.context() as job:
        job.setenv("GITHUB_ACTIONS", "true")
        job.setenv("GITHUB_SHA", "abcd1234")
        job.setenv("GITHUB_REF_NAME", "main")
        runs = book.ingest(results({"a": 1}, commit="abcd"), results({"a": 2}, date=None)).runs
    book = configured('machine = "other"\nsuite = "now"')
    reader(doubled)
    assert len(book.reingest(dry_run=True).runs) == 2
    assert book.history("a").values == [1, 2]
    assert [run.id for run in book.reingest(2).runs] == [2]
    assert [run.id for run in book.reingest().runs] == [1]
    assert (book.history("a", suite="then").values, book.runs()) == ([2, 4], runs)
    assert column(book, "SELECT revision FROM runs") == [1, 1]


def test_what_a_better_reader_no_longer_gives_is_gone_and_what_it_adds_is_there(
    book, results, reader
):
    book.ingest(results({"a": 1, "noise": 2}, meta={"os": "linux"}), meta={"cc": "gcc"})
    reader(
        lambda run: replace(
            run, measurements=run.measurements[:1], labels=replace(run.labels, branch="dev")
        )
    )
    [run] = book.reingest().runs
    assert (run.branch, run.meta) == ("dev", {"os": "linux", "cc": "gcc"})
    assert [each.name for each in book.benchmarks()] == ["a"]


def test_a_joined_run_is_pooled_again_and_a_removed_one_stays_away(book, results, one):
    book.ingest(results({"a": 1}), results({"a": 3}, date="2025-01-01T02:00"), run="night")
    book.remove(book.ingest(results({"b": 1})).runs[0].id)
    report = book.reingest()
    assert (report.runs, report.problems, one().samples) == ([], [], (1, 3))


def test_a_run_whose_source_is_now_refused_stays_as_it_was(book, results, reader):
    book.ingest(results({"a": 1}), results({"a": 2}))

    def choosy(run):
        if run.measurements[0].value == 1:
            raise benchbook.ReadError("too odd", "make it even")
        return doubled(run)

    reader(choosy)
    [error] = book.reingest().errors
    assert (error.file, error.cause) == ("results/1.json", "too odd")
    assert book.history("a").values == [1, 4]


def test_only_the_last_version_of_a_definitions_file_counts(book, counts, write):
    book.ingest(counts({"beats": 1}))
    for multiplier in (4, 8):
        book.ingest(write("c.toml", f"[counters.beats]\nmultiplier = {multiplier}"))
    assert (book.reingest().definitions, book.history("b").values) == (0, [8])
