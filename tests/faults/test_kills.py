"""Stopped at any moment, a command leaves a sound book, and running it again completes the job."""

import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

KILLS = int(os.environ.get("TEST_KILLS", "12"))
"""For each of the three kinds of work."""
WAYS = pytest.mark.parametrize(
    ("number", "times"),
    [(signal.SIGKILL, KILLS), (signal.SIGINT, KILLS // 5)],
    ids=["kill", "ctrl-c"],
)
RUNS = "SELECT count(series_id), min(value) FROM runs LEFT JOIN measurements ON id = run_id"


def state(path="book/b.db"):
    """The schema's revision, and the size and figure of each run, in a file that must be sound."""
    if not Path(path).exists():
        return None, []
    # From a copy, so that the next command is the one that must recover.
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree("book", "copy")
    with closing(sqlite3.connect(Path("copy", Path(path).name))) as book:
        assert book.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert book.execute("PRAGMA foreign_key_check").fetchall() == []
        if not book.execute("SELECT name FROM sqlite_master").fetchall():
            return None, []
        [(revision,)] = book.execute("SELECT version_num FROM alembic_version")
        return revision, sorted(book.execute(f"{RUNS} GROUP BY id"))


@pytest.fixture
def stopped(run, stop):
    """Do a command's work, then put `folder` back and stop it at seeded moments of that work."""

    def stopped(command, folder, number, times):
        shutil.copytree(folder, "before")
        seconds, moments = run(*command).seconds, random.Random(number)
        while times:
            shutil.rmtree(folder)
            shutil.copytree("before", folder)
            ending = stop(command, number, seconds * moments.uniform(0.02, 1))
            # It may have ended first.
            if ending.status:
                assert ending.status in (-signal.SIGKILL, 130), ending.stderr
                if ending.status == 130:
                    assert ending.stderr.endswith("interrupted; run it again to finish\n")
                    assert "Traceback" not in ending.stderr
                times -= 1
                yield

    return stopped


@WAYS
def test_an_ingest_into_a_new_file_stores_whole_runs(
    stopped, cli, nights, monkeypatch, number, times
):
    # Several transactions, as in an ingest of hundreds of files.
    monkeypatch.setattr("benchbook.ingest.write._GROUP_FILES", 2)
    nights(12, benchmarks=100)
    whole, left = [(100, night) for night in range(1, 13)], set()
    Path("book").mkdir()
    command = ("ingest", "results", "--db", "book/b.db")
    for _ in stopped(command, "book", number, times):
        _, runs = state()
        assert set(runs) <= set(whole)
        left.add(len(runs))
        assert cli(*command).exit_code == 0
        assert state()[1] == whole
    assert times < KILLS or len(left) > 1


@WAYS
def test_an_upgrade_happens_whole_or_not_at_all(stopped, cli, nights, next_release, number, times):
    cli("ingest", *nights(10, benchmarks=300), "--db", "book/b.db")
    old = (head := next_release()), [(300, night) for night in range(1, 11)]
    new = "next", [(300, 2 * night) for night in range(1, 11)]
    command, backup = ("profilers", "--db", "book/b.db"), f"book/b.db.{head}.bak"
    for _ in stopped(command, "book", number, times):
        assert (state(), state(backup)) in [(old, (None, [])), (old, old), (new, old)]
        assert cli(*command).exit_code == 0
        assert (state(), state(backup)) == (new, old)
        assert sorted(map(str, Path("book").iterdir())) == ["book/b.db", backup]


@WAYS
def test_a_build_leaves_a_site_that_the_next_completes(
    stopped, cli, nights, snapshot, monkeypatch, number, times
):
    if number == signal.SIGKILL:
        # With workers, as a large site has.
        monkeypatch.setattr("benchbook.parallel._MIN_TASKS", 1)
    first, *later = nights(3, benchmarks=2)
    cli("build", first, "--out", "site", "--db", "book/b.db")
    cli("ingest", *later, "--db", "book/b.db")
    cli("build", "--out", "clean", "--db", "book/b.db")
    old, new, book = snapshot("site"), snapshot("clean"), state()
    command = ("build", "--out", "site", "--db", "book/b.db")
    for _ in stopped(command, "site", number, times):
        left = snapshot("site")
        for page in (name for name in {*old, *left} if name.endswith(".html")):
            assert left[page] in (old.get(page), new.get(page))
        assert cli(*command).exit_code == 0
        assert (snapshot("site"), state()) == (new, book)
