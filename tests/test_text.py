import sqlite3
from contextlib import closing

import pytest

TABLE = "date,benchmark,time (\N{MICRO SIGN}s)\n2025-01-01,größe,250\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_results_and_the_config_read_alike_in_each_encoding(write, cli, book, encoding):
    write("benchbook.toml", 'machine = "büro"'.encode(encoding))
    assert cli("ingest", write("t.csv", TABLE.encode(encoding))).exit_code == 0
    [row] = book.measurements()
    assert (row.machine, row.benchmark, row.value, row.unit) == ("büro", "größe", 0.00025, "s")


def test_one_stray_byte_does_not_garble_a_utf8_file(write, book):
    book.ingest(write("t.csv", TABLE.encode() + b"2025-01-01,b\xff,1\n"))
    assert book.history("größe").values == [0.00025]


def test_a_windows_file_keeps_the_identity_that_books_hold_it_under(write, book):
    book.ingest(write("t.csv", TABLE.encode("cp1252")))
    with closing(sqlite3.connect("benchbook.db")) as raw:
        assert raw.execute("SELECT identity FROM parts").fetchall() == [
            ("55d73515d6fada7bc10becf3be21d21a",)
        ]
