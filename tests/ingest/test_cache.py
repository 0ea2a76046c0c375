import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import benchbook
from benchbook import formats
from benchbook.readers import File

SOURCES = '[[sources]]\npath = "results"'


@pytest.fixture
def later(monkeypatch):
    """The files are no longer fresh."""
    monkeypatch.setattr(time, "time_ns", lambda now=time.time_ns: now() + 60 * 10**9)


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} was called"))


@pytest.mark.usefixtures("later")
def test_a_known_file_is_not_opened_and_a_touched_one_not_parsed(
    configured, results, write, monkeypatch
):
    book = configured(SOURCES)
    path = results({"a": 1})
    write("results/notes.md", "# Notes")
    book.ingest()
    forbid(monkeypatch, formats, "recognise")
    with monkeypatch.context() as patch:
        forbid(patch, File, "load")
        report = book.ingest()
    assert (report.skipped, report.unrelated) == ({"results/1.json": (1,)}, ["results/notes.md"])
    os.utime(path, (0, 0))
    assert book.ingest() == book.ingest("results") == report


def test_a_file_rewritten_within_one_tick_of_the_clock_is_read(book, results, monkeypatch):
    path = results({"a": 1}, "r.json", date="2025-01-01")
    status, stat = path.stat(), os.stat
    monkeypatch.setattr(time, "time_ns", lambda: status.st_ctime_ns)
    monkeypatch.setattr(
        os, "stat", lambda p, **more: status if str(p).endswith("r.json") else stat(p, **more)
    )
    book.ingest(path)
    book.ingest(results({"a": 2}, "r.json", date="2025-01-02"))
    assert book.history("a").values == [1, 2]


@pytest.mark.usefixtures("later")
def test_another_file_of_the_same_size_and_times_is_read(book, results, monkeypatch):
    first, second = results({"a": 1}, "a/r.json"), results({"a": 2}, "b/r.json")
    status, stat = first.stat(), os.stat

    def unpacked_together(path, **more):
        found = stat(path, **more)
        times = {"st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": status.st_ctime_ns}
        return os.stat_result(found, {"st_mtime": status.st_mtime, **times})

    monkeypatch.setattr(os, "stat", unpacked_together)
    book.ingest("a")
    shutil.rmtree("a")
    second.parent.rename("a")
    book.ingest("a")
    assert book.history("a").values == [1, 2]


def test_a_change_beside_an_undated_file_makes_a_new_run(configured, data):
    book = configured(SOURCES)
    shutil.copytree(data / "cargo-bench/criterion", "results")
    book.ingest()
    assert not book.ingest().runs
    path = min(Path("results").rglob("new/sample.json"))
    sample = json.loads(path.read_text())
    path.write_text(json.dumps(sample | {"times": [2 * each for each in sample["times"]]}))
    assert len(book.ingest().runs) == 1


def test_a_change_beside_a_dated_file_stored_with_options_makes_none(configured, data):
    book = configured(SOURCES)
    shutil.copytree(data / "asv/v2-results", "results")
    assert book.ingest("results", machine="ci").runs
    index = Path("results/benchmarks.json")
    index.write_text(index.read_text() + "\n")
    assert not book.ingest().runs


def test_a_definitions_file_that_goes_back_to_an_earlier_text_is_read(book, counts, write):
    book.ingest(counts({"beats": 1}))
    for multiplier in (4, 8, 4):
        book.ingest(write("c.toml", f"[counters.beats]\nmultiplier = {multiplier}"))
        assert book.history("b").values == [multiplier]


def test_an_unrelated_file_is_still_refused_by_name(book, write):
    path = write("results/notes.md", "# Notes")
    assert book.ingest("results").unrelated
    assert book.ingest(path).errors


def test_with_nothing_new_no_reader_loads_and_the_book_does_not_change(data, write):
    write("benchbook.toml", SOURCES + '\n[[sources]]\npath = "c.toml"')
    write("c.toml", '[counters.beats]\nunit = "B"')
    shutil.copytree(data / "asv/v2-results", "results")
    command = [sys.executable, "-X", "importtime", "-m", "benchbook", "ingest"]
    with benchbook.open() as book:
        assert book.ingest().runs
    before = Path("benchbook.db").read_bytes()
    for path in Path("results").rglob("*.json"):
        os.utime(path, (0, 0))
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("benchbook.formats" in log, "alembic" in log) == (False, False)
    assert Path("benchbook.db").read_bytes() == before
