"""A book of each released schema opens, holds all that it did, and can be written to."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import benchbook
from benchbook.store.tables import metadata
from benchbook.store.upgrade import HEAD

BOOKS = Path(__file__).parent / "books"


@pytest.fixture(params=sorted(BOOKS.glob("*.sql")), ids=lambda path: path.stem)
def old_file(request):
    with closing(sqlite3.connect("old.db")) as raw:
        raw.executescript(request.param.read_text("utf-8"))
    return Path("old.db")


@pytest.fixture
def old(old_file):
    with benchbook.open(old_file) as opened:
        yield opened


def test_it_can_be_read_and_merged_without_being_changed(old_file, book):
    before = old_file.read_bytes()
    with benchbook.open(old_file, readonly=True) as opened:
        assert opened.history("matmul/64").values == [0.002, 0.003]
    assert len(book.ingest(old_file).runs) == 4
    assert old_file.read_bytes() == before


def test_the_present_schema_has_a_book_with_rows_in_every_table():
    with closing(sqlite3.connect(":memory:")) as raw:
        raw.executescript((BOOKS / f"{HEAD}.sql").read_text("utf-8"))
        empty = [t for t in metadata.tables if not raw.execute(f"SELECT 1 FROM {t}").fetchone()]
    assert empty == []


def test_everything_is_found(old):
    first, *_ = runs = old.runs()
    assert [(run.id, run.name, run.machine) for run in runs] == [
        (1, None, "pi5"),
        (2, None, "pi5"),
        (4, "night", "npu"),
        (5, None, "box"),
    ]
    assert (first.commit, first.branch, first.meta) == ("a1b2c3d", "main", {"cc": "gcc"})
    assert first.commit_date == datetime(2024, 12, 31, tzinfo=UTC)
    assert first.failed == {"matmul/128": "out of memory"}
    assert [row.samples for row in old.history("matmul/64")] == [(0.001, 0.003), (0.002, 0.004)]
    [layer] = old.measurements(counter="beats")
    assert (layer.suite, layer.scope, layer.version) == ("models", ("conv 1", "kernel"), "v2")
    assert (layer.value, layer.stated["stddev"], layer.details) == (80, 16, {"shape": "8x8"})
    [size] = old.measurements(machine="box")
    assert (size.value, size.unit, size.parameters) == (640, "B", {"n": "10"})
    assert [(note.text, note.benchmark) for note in old.notes()] == [("The first.", "matmul")]
    assert old.verify() == []
    again = old.reingest()
    assert (again.runs, again.problems) == ([], [])


def test_it_takes_new_runs_and_remembers_what_it_had(old, write):
    def night(n):
        time = {"benchmark": "gemm/64", "counter": "time", "unit": "ms", "samples": [n, n + 2]}
        run = {"date": f"2025-01-0{n}", "machine": "pi5", "measurements": [time]}
        return write(f"new/{n}.json", {"benchbook": 1, "runs": [run]})

    report = old.ingest(night(2), night(3), night(6))
    assert ([run.id for run in report.runs], report.removed) == ([6], {"new/3.json": 1})
    assert old.history("matmul/64").values == [0.002, 0.003, 0.007]
    assert old.build("site").is_file()
