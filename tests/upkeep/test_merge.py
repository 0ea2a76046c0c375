import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import benchbook

DEFINITION = '[counters.time]\ndescription = "{}"'
DOUBLING = "[counters.time]\nmultiplier = 2"


@pytest.fixture
def other():
    with benchbook.open("other.db") as opened:
        yield opened


def test_a_book_moves_whole_there_and_back(book, location, other, data, results, write, site_of):
    other.ingest(results({"gone": 1}))
    other.ingest(data / "asv/v2-results", data / "armnn-json", date="2025-02-01")
    other.ingest(results({"old": 1}, failed={"x": "crashed"}), write("c.toml", DOUBLING))
    other.ingest(results({"a": 1}), results({"b": 1}), run="night", commit="abcd")
    other.note("abcd", "Meant.")
    other.remove(1)
    other.rename("benchmark", "old", "new")

    report = book.ingest("other.db")
    assert (report.runs, report.notes, report.problems) == (other.runs(), 1, [])
    again = book.ingest("other.db")
    assert (again.runs, again.definitions, again.notes, again.problems) == ([], 0, 0, [])
    with benchbook.open("back.db") as back:
        assert not back.ingest(location).problems
        assert back.measurements() == book.measurements() == other.measurements()
        assert site_of(back, "back") == site_of(other, "first")
        assert (back.reingest().runs, back.verify()) == ([], [])
    [run] = book.ingest("results/1.json", results({"old": 2})).runs
    assert (run.id, book.history("new").values) == (len(other.runs()) + 2, [2, 4])


def test_each_books_renames_apply_to_the_other_and_only_once(book, other, results):
    book.ingest(results({"a": 1, "x": 1}))
    other.ingest(results({"a": 2, "x": 2}))
    book.rename("benchmark", "a", "b")
    other.rename("benchmark", "x", "y")
    [warning] = book.ingest("other.db").problems
    assert warning.cause == "it renames the benchmark 'x' to 'y', which changes 1 run here"
    assert book.history("b").values == book.history("y").values == [1, 2]
    book.rename("benchmark", "y", "x")
    assert not book.ingest("other.db").problems
    assert [each.name for each in book.benchmarks()] == ["b", "x"]


def test_a_merge_removes_nothing_and_brings_no_removed_run_back(book, other, results):
    paths = results({"a": 1}), results({"a": 2})
    for each, id in ((book, 1), (other, 2)):
        each.ingest(paths)
        each.remove(id)
    report = book.ingest("other.db")
    assert (report.removed, book.history("a").values) == ({"other.db": 1}, [2])
    assert "benchbook remove id:2" in report.problems[0].remedy
    book.ingest("other.db", restore=True)
    assert book.history("a").values == [1, 2]


def test_a_joined_run_takes_only_the_files_that_it_lacks(book, other, results, one):
    shared, ours, theirs = (results({"a": n}, commit="abcd") for n in (1, 2, 3))
    book.ingest(shared, ours, run="night")
    other.ingest(shared, theirs, run="night")
    book.ingest("other.db", "other.db")
    book.ingest("other.db")
    assert (one().samples, book.verify()) == ((1, 2, 3), [])


def test_this_books_definitions_stand(book, other, results, write):
    for each, text in ((book, "Ours."), (other, "Theirs.")):
        each.ingest(results({"a": 1}), write("c.toml", DEFINITION.format(text)))
    assert "'time' were not taken" in book.ingest("other.db").problems[0].cause
    book.reingest()
    assert book.counters()[0].description == "Ours."


def test_a_refused_or_dry_merge_leaves_nothing(book, other, results):
    other.ingest(results({"a": 1}))
    other.ingest(results({"a": 2}), run="night", commit="aaaa")
    assert len(book.ingest("other.db", dry_run=True).runs) == 2
    assert "own labels" in book.ingest("other.db", machine="pi5").errors[0].cause
    book.ingest(results({"b": 3}), run="night", commit="bbbb")
    assert "aaaa" in book.ingest("other.db").errors[0].cause
    assert [each.name for each in book.benchmarks()] == ["b"]


def test_a_book_is_merged_only_when_named_and_never_into_itself(other, results):
    other.ingest(results({"a": 1}))
    with benchbook.open("own.db") as book:
        book.ingest(results({"b": 1}))
        Path("results/1.json").unlink()
        report = book.ingest(".")
        assert [(p.file, p.cause) for p in report.problems] == [
            ("other.db", "this book was not merged")
        ]
        assert (report.runs, report.unrelated) == ([], [])
        assert book.ingest("own.db").errors[0].cause == "this is the book itself"


def test_a_fault_of_the_other_book_is_blamed_on_it(book, other, results):
    other.ingest(results({"a": 1}))
    with closing(sqlite3.connect("other.db")) as raw, raw:
        raw.execute("DROP TABLE notes")
    [error] = book.ingest("other.db", results({"b": 1})).errors
    assert (error.file, "no such table" in error.cause) == ("other.db", True)
    assert [each.name for each in book.benchmarks()] == ["b"]


@pytest.mark.parametrize("form", ["postgresql://me:{}@/db?host={}", "mysql://me:{}@{}"])
def test_a_password_reaches_no_message(cli, tmp_path, form):
    outcome = cli("ingest", form.format("secret", tmp_path))
    assert (outcome.exit_code, "secret" in outcome.output) == (2, False)
