import json
import os
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner

import benchbook
from benchbook.cli import main

DATA = Path(__file__).parent / "formats" / "data"


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test has a folder of its own, and is not labelled by the CI job that runs it."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GITLAB_", "RUNNER_", "CI_", "BENCHBOOK_")):
            monkeypatch.delenv(name)


@pytest.fixture
def data():
    """The folder of sample files, which has a subfolder for each format."""
    return DATA


@pytest.fixture
def book():
    with benchbook.open("benchbook.db") as opened:
        yield opened


@pytest.fixture
def write():
    """Write text, bytes or JSON to a path, and give the path."""

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def ingest(book):
    """Ingest a sample (or any absolute path) that must be accepted, and give the report."""

    def ingest(path, **options):
        report = book.ingest(DATA / path if isinstance(path, str) else path, **options)
        assert not report.errors
        return report

    return ingest


@pytest.fixture
def one(book):
    """The only measurement that passes the filters."""

    def one(benchmark=None, counter=None, **filters):
        [row] = book.measurements(benchmark=benchmark, counter=counter, **filters)
        return row

    return one


@pytest.fixture
def results(write):
    """Write one run in benchbook's format. A figure is a time in seconds, or a whole entry."""
    numbers = count(1)

    def results(figures, path=None, **labels):
        number = next(numbers)
        entries = [
            {"benchmark": name, "counter": "time", "unit": "s"}
            | (each if isinstance(each, dict) else {"samples": [each]})
            for name, figure in figures.items()
            for each in (figure if isinstance(figure, list) else [figure])
        ]
        run = {"date": f"2025-01-{number:02}", "measurements": entries} | labels
        return write(path or f"results/{number}.json", {"benchbook": 1, "runs": [run]})

    return results


@pytest.fixture
def cli():
    def cli(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    return cli


@pytest.fixture
def configured(write):
    """Open the book with this config."""
    with ExitStack() as books:

        def configured(text):
            write("benchbook.toml", text)
            return books.enter_context(benchbook.open("benchbook.db"))

        yield configured


@pytest.fixture
def counts(results):
    """Write one run of bare counts, by counter, for the benchmark `b`."""

    def counts(figures, **labels):
        entries = [
            {"counter": name, "unit": "", "samples": each if isinstance(each, list) else [each]}
            for name, each in figures.items()
        ]
        return results({"b": entries}, **labels)

    return counts
