"""Each fault gets one clear line and a status that is neither 0 nor 1, and changes nothing."""

import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import benchbook

QUERIES = [["runs"], ["benchmarks"], ["counters"], ["history", "b0"], ["export"], ["changes"]]


def sql(statement, path="benchbook.db"):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def room_for(size):
    """A `prepare` after which the system refuses to write a file past this size."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def refused(run, snapshot):
    def refused(*arguments, saying, **options):
        before = snapshot()
        ending = run(*arguments, **options)
        [line] = ending.stderr.splitlines()
        assert (ending.status, saying in line) == (2, True), line
        assert snapshot() == before

    return refused


@pytest.fixture
def new(cli, nights):
    """A file that is new to a book of two runs."""
    *stored, new = nights(3, benchmarks=2)
    cli("ingest", *stored)
    return new


@pytest.mark.parametrize("command", ["ingest results", "runs"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("benchbook.db").write_text("notes " * 99), "is not a database"),
        (lambda: os.truncate("benchbook.db", 6000), "is damaged"),
        (lambda: Path("benchbook.db").unlink() or sql("CREATE TABLE a (b)"), "another program"),
        (lambda: sql("UPDATE alembic_version SET version_num = '9999'"), "newer benchbook"),
        (lambda: Path("benchbook.db").unlink() or Path("benchbook.db").mkdir(), "cannot be opened"),
    ],
    ids=["text", "cut", "foreign", "newer", "folder"],
)
def test_what_is_not_our_book(new, refused, spoil, message, command):
    spoil()
    refused(*command.split(), saying=message)


@pytest.mark.parametrize("command", [*QUERIES, ["check"]], ids=lambda command: command[0])
def test_a_query_on_a_mistyped_path(cli, command):
    outcome = cli(*command, "--db", "typo/b.db")
    assert (outcome.exit_code, "no book at typo/b.db" in outcome.stderr) == (2, True)
    assert list(Path().iterdir()) == []


def test_a_full_disk_under_an_ingest(new, results, refused, run):
    large = results({f"b{n}": n for n in range(2000)})
    refused("ingest", large, prepare=room_for(40_000), saying="full")
    assert run("ingest", large).status == 0


def test_a_full_disk_under_an_upgrade_s_backup(new, next_release, refused):
    next_release()
    refused("runs", prepare=room_for(40_000), saying="full")


@pytest.fixture
def little_room(unprivileged):
    """A `prepare` with room for no page. The book is read-only, so that it needs none itself."""

    def little_room():
        Path("benchbook.db").chmod(0o444)
        unprivileged()
        room_for(500)()

    return little_room


def test_a_full_disk_under_an_export(new, refused, write, little_room):
    refused("export", "--out", write("all.csv", "earlier"), prepare=little_room, saying="large")


def test_a_full_disk_under_a_build(new, cli, run, snapshot, little_room):
    cli("build", "--out", "site")
    cli("build", new, "--out", "clean")
    old, ending = snapshot("site"), run("build", "--out", "site", prepare=little_room)
    assert (ending.status, ending.stderr.count("\n")) == (2, 1), ending.stderr
    assert snapshot("site")["index.html"] == old["index.html"]
    assert cli("build", "--out", "site").exit_code == 0
    assert snapshot("site") == snapshot("clean")


def test_a_migration_that_fails(new, next_release, run):
    head = next_release('    op.execute("DELETE FROM machines")\n')
    before = Path("benchbook.db").read_bytes()
    assert "not upgraded" in run("runs").stderr
    assert Path("benchbook.db").read_bytes() == before
    assert sql("SELECT count(*) FROM runs", f"benchbook.db.{head}.bak") == [(2,)]


@pytest.fixture(
    params=[(0o444, 0o555), (0o444, 0o755), (0o644, 0o555)], ids=["both", "file", "folder"]
)
def shelved(request, cli, nights, write, monkeypatch):
    """A book that cannot be written, and that has every file of the config's sources."""
    nights(2)
    write("benchbook.toml", '[[sources]]\npath = "results"\n')
    monkeypatch.setenv("BENCHBOOK_DB", "shelf/b.db")
    assert cli("ingest").exit_code == 0
    Path("shelf/b.db").chmod(request.param[0])
    Path("shelf").chmod(request.param[1])
    yield
    Path("shelf").chmod(0o755)


def test_a_read_only_book_answers_and_builds(shelved, run, unprivileged, snapshot):
    # A fresh checkout gives the files new times.
    for path in Path("results").iterdir():
        os.utime(path, (1e9, 1e9))
    before = snapshot("shelf")
    for command in (["history", "b0"], ["export"], ["build"]):
        ending = run(*command, prepare=unprivileged)
        assert (ending.status, bool(ending.stdout)) == (0, True), ending.stderr
    assert snapshot("shelf") == before


def test_a_read_only_book_takes_nothing_new(shelved, refused, results, unprivileged):
    refused("ingest", results({"b0": 3}), prepare=unprivileged, saying="is read-only")


def test_a_read_only_folder(new, refused, unprivileged):
    Path("shelf").mkdir(0o555)
    refused("ingest", new, "--db", "shelf/b.db", prepare=unprivileged, saying="cannot be opened")
    refused("ingest", new, "--db", "shelf/a/b.db", prepare=unprivileged, saying="denied")
    refused("build", "--out", "shelf", prepare=unprivileged, saying="denied")


def test_a_read_only_book_that_its_owner_changes_gives_no_torn_answer(new, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("benchbook.store.sqlite._is_protected", lambda _: True)
        reader = benchbook.open()
    with reader:
        next(batches := reader.iter_measurements())
        with benchbook.open() as owner:
            owner.ingest(new)
        with pytest.raises(benchbook.DatabaseError, match="changed while it was read"):
            list(batches)
        assert len(reader.runs()) == 3


def test_a_build_keeps_to_its_own_folder(new, refused, run, write):
    write("docs/thesis.txt", "mine")
    refused("build", "--out", "docs", saying="did not write")
    kept = [write("pages/CNAME", "mine"), write("pages/.git/HEAD", "mine")]
    for _ in range(2):
        assert run("build", "--out", "pages").status == 0
    assert [path.read_text() for path in kept] == ["mine", "mine"]


def test_a_defect_is_one_line_and_not_a_regression(new, run, monkeypatch):
    monkeypatch.setattr("benchbook.book.Book.check", lambda *_, **__: 1 / 0)
    ending = run("check")
    assert (ending.status, ending.stderr.count("\n")) == (70, 1)
    assert "ZeroDivisionError" in ending.stderr
    monkeypatch.setenv("BENCHBOOK_TRACEBACK", "1")
    assert "in check" in run("check").stderr


def into(stream, *arguments):
    """Run a whole interpreter, since its last flush is part of the matter."""
    command = [sys.executable, "-m", "benchbook", *arguments]
    done = subprocess.run(command, stdout=stream, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("command", ["--help", "export"])
def test_a_closed_pipe(new, closed_pipe, command):
    ending = into(closed_pipe, *command.split())
    assert ending == (141, "stopped, since the output's pipe was closed\n")


def test_a_closed_pipe_does_not_hide_a_regression(cli, results, closed_pipe):
    for seconds in ([1] * 20, [2]):
        cli("ingest", *(results({"a": {"samples": [s, s * 1.001] * 3}}) for s in seconds))
    assert into(closed_pipe, "check") == (1, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk_under_stdout(new):
    with Path("/dev/full").open("w") as full:
        status, line = into(full, "runs", "--format", "csv")
    assert (status, line.count("\n"), "No space left" in line) == (2, 1, True)
