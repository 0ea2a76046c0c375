import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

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
