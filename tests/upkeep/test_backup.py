import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import benchbook


@pytest.fixture
def stored(results):
    with benchbook.open("b.db") as book:
        book.ingest(results({"a": {"samples": [1], "mean": 1}}), results({"a": 2}, machine="pi5"))
        assert book.verify() == []


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("DELETE FROM series WHERE id = 1", "1 row of measurements with no row in series"),
        ("DELETE FROM machines", "2 rows of runs with no row in machines"),
        ("UPDATE runs SET machine_id = 1", "1 measurement in a series of another machine"),
        ("UPDATE measurements SET samples = x'0102'", "2 measurements with samples that are cut"),
        ("DELETE FROM measurements WHERE run_id = 2", "1 run with no results"),
        ("DELETE FROM parts", "2 runs with no source"),
        ("UPDATE measurements SET stated = '{\"mean'", "the statistics cannot be read"),
        ("UPDATE runs SET date = 'soon'", "the runs cannot be read"),
        ("UPDATE contents SET data = x'00'", "results/1.json, its stored copy is damaged"),
        ('UPDATE sources SET companions = \'{"x": "ab"}\'', "its stored copy is missing"),
    ],
)
def test_verify_names_the_damage(damage, cause):
    with closing(sqlite3.connect("b.db")) as raw, raw:
        raw.execute(damage)
    with benchbook.open("b.db", readonly=True) as book:
        assert any(cause in problem.cause for problem in book.verify())


@pytest.mark.usefixtures("stored")
def test_verify_finds_an_overwritten_page(cli):
    with closing(sqlite3.connect("b.db")) as raw:
        [page] = raw.execute("SELECT rootpage FROM sqlite_master WHERE name = 'parts'").fetchone()
        [size] = raw.execute("PRAGMA page_size").fetchone()
    with Path("b.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    outcome = cli("verify", "--db", "b.db")
    assert (outcome.exit_code, "b.db: error:" in outcome.stderr) == (2, True)


def test_a_backup_is_one_file_with_what_was_committed(book, results):
    book.ingest(results({"a": 1}))

    def backing_up(files):
        book.backup("safe/copy.db")
        return files

    book.ingest(results({"a": 2}), progress=backing_up)
    assert [path.name for path in Path("safe").iterdir()] == ["copy.db"]
    with benchbook.open("safe/copy.db", readonly=True) as copy:
        assert (copy.history("a").values, copy.verify()) == ([1], [])


def test_a_backup_replaces_nothing(book, write):
    path = write("mine.db", "precious")
    with pytest.raises(benchbook.Error, match="exists"):
        book.backup(path)
    with pytest.raises(benchbook.Error, match="cannot be written"):
        book.backup("mine.db/copy.db")
    with pytest.raises(benchbook.Error, match=r"gone\.db-wal exists"):
        book.backup(write("gone.db-wal", "of a deleted book").with_suffix(".db"))
    assert path.read_text() == "precious"


@pytest.mark.parametrize(
    "url",
    ["postgresql://me:secret@/db", "mysql://me:secret@/db", "password=secret", "sqlite:///a.db"],
)
def test_a_url_is_no_name_for_a_backup(url):
    with benchbook.open(":memory:") as book, pytest.raises(benchbook.Error) as raised:
        book.backup(url)
    assert ("is a file" in str(raised.value), "secret" in str(raised.value)) == (True, False)
    assert list(Path().iterdir()) == []
