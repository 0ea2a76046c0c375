"""Reports fit the terminal and lead with the answer."""

import os
import pty
import shlex
import subprocess
import sys

import pytest
from rich.cells import cell_len

from benchbook.cli import main

LONG = "suite.of_many_parts." * 4 + "\u57fa\u51c6"


@pytest.fixture
def slowed(book, results):
    def figures(value):
        both = [{"value": value}, {"value": 1 / value, "counter": "rate", "unit": "items/s"}]
        return {f"{LONG}/{size}": both for size in (1, 2, 3)}

    for number in range(12):
        for machine in ("left-" + "x" * 30, "right"):
            value = 2 if number == 11 else 1
            book.ingest(results(figures(value), machine=machine, commit=f"{number:04}abc"))


@pytest.mark.parametrize("width", [80, None])
def test_reports_fit(width, slowed, cli, monkeypatch):
    if width:
        monkeypatch.setenv("COLUMNS", str(width))
    commands = ["check", "changes", "changes --all-steps", "compare 0000abc 0011abc", "rank"]
    for command in [*commands, f"history {LONG}/1", "--help"]:
        printed = cli(*command.split()).stdout.splitlines()
        assert 40 < max(map(cell_len, printed)) <= (width or 160), command


def test_a_finding_is_one_heading_with_its_echoes_beneath(slowed, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "900")
    first, _, change, finding, echoes = cli("changes").stdout.replace(LONG, "b").splitlines()
    assert first == "1 change, 1 open. The largest open one is b/1 +100.0%, at 0011abc."
    assert change == "2025-01-23  0011abc"
    assert finding == f"  b/1 +100.0% on left-{'x' * 30} (time 1.00 s to 2.00 s; worse, open)"
    assert echoes == "      also +100.0% on right, rate, b/2 +100.0% and 1 more"


def test_history_shows_machines_side_by_side_and_a_chart_on_a_terminal(slowed, cli):
    printed = cli("history", f"{LONG}/1").stdout
    assert printed.splitlines()[-1].split()[2:] == ["0011abc", "2.00", "s", "2.00", "s"]
    assert cli("history", f"{LONG}/1", "--format", "csv").exit_code == 2
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "benchbook", "history", f"{LONG}/1", "--machine", "right"]
    subprocess.run(command, stdout=theirs, check=True, env=os.environ | {"COLUMNS": "80"})
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        drawn = terminal.read(10_000).decode().splitlines()
    assert drawn[-5].split() == ["2.00", "s", "\u2502", "\u2588" * 4]
    assert drawn[-1].split() == ["1.00", "s", "\u2502" + "\u2581" * 44 + "\u2588" * 4]


def test_help_has_an_example_of_every_command_which_parses(cli):
    lines = cli("--help").stdout.splitlines()
    examples = [
        shlex.split(e.split(" benchbook ")[1].split(">")[0]) for e in lines if "  benchbook " in e
    ]
    assert sorted(name for name, *_ in examples) == sorted(main.commands)
    for name, *arguments in examples:
        main.commands[name].make_context(name, arguments).close()
