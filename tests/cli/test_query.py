import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from benchbook.book import Book

COMMANDS = [["runs"], ["benchmarks"], ["counters"], ["profilers"], ["history", "a"], ["export"]]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_format_lists_the_same_rows(cli, book, results, command):
    book.ingest(results({"a": 1}), results({"a": 2}))
    printed = {
        format: cli(*command, "--format", format).stdout
        for format in ("json", "jsonl", "csv", "table", "markdown")
    }
    rows = json.loads(printed["json"])
    assert rows
    assert [json.loads(line) for line in printed["jsonl"].splitlines()] == rows
    assert [list(row) for row in csv.DictReader(io.StringIO(printed["csv"]))] == list(
        map(list, rows)
    )
    assert printed["table"].count("\n") == printed["markdown"].count("\n") == len(rows) + 2


def test_an_exported_line_is_a_whole_measurement(cli, book, results):
    entry = {"samples": [1, 2, 6], "unit": "ms", "scope": ["conv", "k"]}
    book.ingest(results({"a": entry}, commit="abcd", branch="main", suite="s"))
    expected = {
        "run": 1,
        "machine": "default",
        "date": "2025-01-01T00:00:00+00:00",
        "commit": "abcd",
        "branch": "main",
        "suite": "s",
        "benchmark": "a",
        "scope": ["conv", "k"],
        "profiler": "custom",
        "counter": "time",
        "unit": "s",
        "value": 0.002,
        "mean": pytest.approx(0.003),
        "samples": [0.001, 0.002, 0.006],
    }
    line = json.loads(cli("export", "--format", "jsonl").stdout)
    assert {key: line[key] for key in expected} == expected


def test_history_shows_readable_values_and_changes(cli, book, results):
    book.ingest(results({"a": 0.002}), results({"a": 0.0021}))
    assert cli("history", "a").stdout.splitlines()[-1].split()[-4:] == ["2.10", "ms", "1", "+5.0%"]


@pytest.mark.parametrize(
    ("format", "name", "shown"),
    [
        ("csv", "=SUM(A1)", "'=SUM(A1)"),
        ("markdown", "a|*b*<i>", r"a\|\*b\*\<i\>"),
        ("table", "\x1b]0;x\x07[red]", r"\x1b]0;x\x07[red]"),
    ],
)
def test_names_stay_text(cli, book, results, format, name, shown):
    book.ingest(results({name: 1}))
    assert shown in cli("benchmarks", "--format", format).stdout


def test_an_error_goes_to_stderr_with_status_2(cli, book, results):
    book.ingest(results({"gemm": 1}))
    outcome = cli("history", "gem")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert outcome.stderr == "error: no benchmark matches 'gem'; did you mean 'gemm'?\n"


def test_a_query_on_a_mistyped_path_creates_nothing(cli):
    assert cli("runs", "--db", "typo.db").exit_code == 2
    assert not Path("typo.db").exists()


def test_output_is_utf_8_whatever_the_locale(book, results):
    book.ingest(results({"größe": 1}))
    command = [sys.executable, "-m", "benchbook", "export"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "größe" in printed.decode()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-O2", "@SUM(A1)", "'=1"])
def test_a_spreadsheet_takes_an_exported_name_as_text(cli, book, results, name):
    book.ingest(results({name: -1}))
    [row] = csv.DictReader(io.StringIO(cli("export").stdout))
    assert (row["benchmark"], row["value"]) == (f"'{name}", "-1.0")


def test_a_carriage_return_in_a_name_starts_no_row(cli, book, results):
    book.ingest(results({"a\r=1+1": 1}))
    [row] = csv.DictReader(io.StringIO(cli("export").stdout, newline=""))
    assert row["benchmark"] == "a\r=1+1"


@pytest.fixture
def batched(book, results, monkeypatch):
    """Three runs, which an export takes one at a time."""
    entry = {"samples": [1, 2, 6], "scope": ["conv", "k"], "details": {"shape": "3x3"}}
    book.ingest(results({"a": 1}), results({"a": 2}), results({"größe": entry}, commit="abcd"))
    monkeypatch.setattr("benchbook.query.rows.run_batches", lambda runs, _: [[r] for r in runs])


@pytest.mark.parametrize("format", ["csv", "json", "jsonl"])
def test_an_export_prints_each_batch_before_it_reads_the_next(cli, batched, monkeypatch, format):
    whole, batches, printed = cli("export", "--format", format).stdout, Book.iter_measurements, []

    def watched(book, **filters):
        for batch in batches(book, **filters):
            yield batch
            printed.append(sys.stdout.tell())

    monkeypatch.setattr(Book, "iter_measurements", watched)
    cli("export", "--out", f"all.{format}")
    assert 0 < printed[0] < printed[1] < printed[2]
    assert Path(f"all.{format}").read_text("utf-8") == whole
    assert whole.count("default") == 3


def test_duckdb_reads_typed_parquet_with_a_row_group_for_each_batch(cli, batched):
    Path("all.parquet").write_bytes(cli("export", "--format", "parquet").stdout_bytes)
    with duckdb.connect() as duck:
        table = duck.sql("FROM 'all.parquet'")
        types = dict(zip(table.columns, map(str, table.types), strict=True))
        rows = table.select("run, commit, benchmark, scope, value, samples, details, epoch(date)")
        assert rows.fetchall() == [
            (1, None, "a", [], 1, [1], {}, 1735689600),
            (2, None, "a", [], 2, [2], {}, 1735776000),
            (3, "abcd", "größe", ["conv", "k"], 2, [1, 2, 6], {"shape": "3x3"}, 1735862400),
        ]
        groups = duck.sql("SELECT num_row_groups FROM parquet_file_metadata('all.parquet')")
        assert groups.fetchall() == [(3,)]
    assert list(types) == list(json.loads(cli("export", "--format", "json").stdout)[0])
    assert [types[name] for name in ("commit_date", "stated", "failed")] == [
        "TIMESTAMP WITH TIME ZONE",
        "MAP(VARCHAR, DOUBLE)",
        "BOOLEAN",
    ]


def test_an_empty_book_exports_its_columns(cli, book):
    cli("export", "--out", "none.parquet")
    with duckdb.connect() as duck:
        assert duck.sql("SELECT count(value) FROM 'none.parquet'").fetchall() == [(0,)]


def test_parquet_never_goes_to_a_terminal(book):
    near, far = os.openpty()
    command = [sys.executable, "-m", "benchbook", "export", "--format", "parquet"]
    with os.fdopen(near), os.fdopen(far) as terminal:
        done = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "give --out FILE" in done.stderr) == (2, True)


def test_a_failed_export_keeps_the_earlier_file(cli, book, write, monkeypatch):
    earlier = write("out/all.parquet", "earlier")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    outcome = cli("export", "--out", earlier)
    assert (outcome.exit_code, "`parquet` extra" in outcome.stderr) == (2, True)
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_an_export_never_replaces_a_book(cli, book):
    assert "is a database" in cli("export", "--out", "benchbook.db").stderr
    assert cli("runs").exit_code == 0
