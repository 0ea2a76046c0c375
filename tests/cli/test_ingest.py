import gzip
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest


def test_standard_input_with_labels(cli, book, data):
    packed = gzip.compress((data / "acl-json/v17.09-sum.json").read_bytes())
    labels = ["--machine", "pi5", "--commit", "abcd", "--date", "2025-01-02", "--meta", "cc=gcc=13"]
    outcome = cli("ingest", "-", *labels, input=packed)
    assert (outcome.exit_code, outcome.stderr) == (0, "Stored 1 run with 3 measurements.\n")
    [run] = book.runs()
    assert (run.machine, run.commit, run.date.day, run.meta["cc"]) == ("pi5", "abcd", 2, "gcc=13")


def test_a_skipped_file_says_how_to_make_it_a_new_run(cli, results):
    path = results({"a": 1})
    cli("ingest", path)
    message = cli("ingest", path).stderr
    assert "already stored as run 1" in message
    assert "--commit" in message


def test_a_dry_run_creates_no_database(cli, results):
    assert "Would store 1 run" in cli("ingest", results({"a": 1}), "--dry-run").stderr
    assert not Path("benchbook.db").exists()


def test_the_environment_names_the_database(cli, results, monkeypatch):
    monkeypatch.setenv("BENCHBOOK_DB", "elsewhere.db")
    cli("ingest", results({"a": 1}))
    assert [path.name for path in Path().glob("*.db")] == ["elsewhere.db"]


def test_build_takes_paths_and_sources_and_prints_the_address(cli, book, results, write):
    write("benchbook.toml", '[[sources]]\npath = "results"')
    results({"a": 1})
    outcome = cli("build", results({"a": 2}, path="new.json"), "--machine", "pi5")
    assert outcome.stdout == f"{Path('site/html/index.html').resolve().as_uri()}\n"
    assert [run.machine for run in book.runs()] == ["default", "pi5"]


def test_build_writes_the_site_despite_a_bad_file(cli, results, write):
    assert cli("build", results({"a": 1}), write("bad.json", "")).exit_code == 2
    assert Path("site/html/index.html").exists()


@pytest.mark.parametrize(
    "arguments", [[], ["x", "--meta", "novalue"], ["x", "--as", "nonsense"], ["x", "--db", ""]]
)
def test_misuse_exits_with_2(cli, arguments):
    outcome = cli("ingest", *arguments)
    assert outcome.exit_code == 2
    assert "error" in outcome.stderr.lower()


def test_a_terminal_gets_a_progress_bar(results):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "benchbook", "ingest", str(results({"a": 1}))]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert b"Ingesting" in shown
