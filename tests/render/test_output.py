"""The incremental build: it writes little, and what it leaves equals a clean build."""

import shutil
from pathlib import Path

import pytest

import benchbook


@pytest.fixture
def history(book, results):
    """Two machines, one of which regresses."""
    for number in range(24):
        slow = 2 if number > 13 and number % 2 else 1
        figures = {"a": {"samples": [slow, slow + number / 1000]}, f"b/{number % 4}": 1}
        book.ingest(results(figures, machine=f"m{number % 2}", commit=f"c0ffee{number:02}"))
    book.build("html")
    return book


def times(folder):
    return {str(p): (p.stat().st_ino, p.stat().st_mtime_ns) for p in Path(folder).rglob("*.*")}


def rewritten(book):
    before = times("html")
    book.build("html")
    return {path for path, time in times("html").items() if before.get(path) != time}


def test_with_nothing_new_nothing_is_written(history):
    assert rewritten(history) == set()


def test_one_more_run_rewrites_only_its_page_and_the_one_before(history, results):
    history.ingest(results({"a": 1}, machine="m0"))
    pages = {Path(path).stem for path in rewritten(history) if path.startswith("html/runs/")}
    assert pages == {"index", *(run.identity[:16] for run in history.runs(machine="m0")[-2:])}


def test_a_missing_page_is_written_again(history):
    page = next(Path("html/data/runs").iterdir())
    page.unlink()
    assert str(page) in rewritten(history)


def test_after_any_change_the_site_equals_a_clean_build(
    history, results, write, configured, contents
):
    def check(book=history):
        before = contents("html")
        book.build("html")
        book.build("clean")
        assert before != contents("html") == contents("clean")
        shutil.rmtree("clean")

    for change in (
        lambda: history.note("c0ffee15", "meant", accept=True),
        lambda: history.ingest(results({"a": 3}, machine="m1", date="2025-01-09T12:00")),
        lambda: history.ingest(results({"a": 1}, machine="elder", date="2024-12-31")),
        lambda: history.ingest(results({"a": 1}, machine="m1", branch="fix")),
        lambda: history.ingest(results({"a": 1}, machine="m1"), results({"a": 1}, machine="m1")),
        lambda: history.remove("c0ffee15", "c0ffee04"),
        lambda: history.remove(machine="elder"),
        lambda: history.rename("benchmark", "a", "z"),
        lambda: history.ingest(
            write("c.toml", '[counters.time]\nmultiplier = 2\nbetter = "higher"')
        ),
    ):
        change()
        check()
    check(configured('[[rules]]\nbudget = "3 s"\n[site]\ndistributions = 3\nlist_sources = true'))
    for text in ("one", "two"):
        write("ours/run.html.jinja", text)
        check(configured('[site]\ntemplates = "ours"'))
    check(configured(""))


def test_a_build_that_fails_changes_no_page_and_the_next_completes(
    history, results, write, configured, contents
):
    before = contents("html")
    history.ingest(results({"new": 1}, machine="m0"))
    write("ours/run.html.jinja", "{{ nothing }}")
    with pytest.raises(benchbook.ConfigError):
        configured('[site]\ntemplates = "ours"').build("html")
    del before[".benchbook-site"]
    assert before.items() <= contents("html").items()
    history.build("html")
    history.build("clean")
    assert contents("html") == contents("clean")


def test_a_rebuild_removes_only_its_own_stale_files(history, write, contents):
    mine = write("html/runs/notes.txt", "mine")
    with benchbook.open("empty.db") as empty:
        empty.build("html")
        empty.build("clean")
    assert mine.read_text() == "mine"
    mine.unlink()
    assert contents("html") == contents("clean")


def test_a_folder_with_other_peoples_files_is_refused(book, write, contents):
    write("html/index.html", "mine")
    with pytest.raises(benchbook.Error, match="did not write"):
        book.build("html")
    assert contents("html") == {"index.html": b"mine"}
    shutil.move("html/index.html", "html/CNAME")
    assert book.build("html").exists()


def test_a_run_that_returns_in_another_suite_changes_the_pages_after_it(
    book, results, configured, contents
):
    paths = [results({"a": 1 + number / 100}) for number in range(4)]
    book.ingest(paths)
    book.build("html")
    book.remove(2)
    book = configured('suite = "s"')
    book.ingest(paths[1], restore=True)
    for out in ("html", "clean"):
        book.build(out)
    assert contents("html") == contents("clean")


def test_a_database_url_is_no_folder(book):
    with pytest.raises(benchbook.Error, match="give --out a path"):
        book.build("postgresql://me:secret@host/book")
