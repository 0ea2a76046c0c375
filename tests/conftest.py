import gc
import json
import os
import shutil
import subprocess
import uuid
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner
from sqlalchemy import Engine, event, make_url

import benchbook
from benchbook.cli import main
from benchbook.cli.errors import DEFECT

TESTS = Path(__file__).parent
DATA = TESTS / "formats" / "data"
POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL")
NO_SERVER = "TEST_POSTGRES_URL is not set; `.ci/with-postgres make test` sets it"
REQUIRE_ALL = bool(os.environ.get("TEST_REQUIRE_ALL"))
ON_BOTH_DATABASES = (
    "store/*",
    "query/test_history.py",
    "upkeep/*",
    "ingest/test_identity.py",
    "ingest/test_duplicates.py",
    "ingest/test_graph.py",
)


def pytest_configure(config):
    # As the command does. By default Python searches a heap of every library far too often.
    gc.set_threshold(50_000)
    config.addinivalue_line("markers", "sqlite_only: the test needs its book to be a file")
    config.addinivalue_line("markers", "also_served: the site is opened over HTTP as well")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    both = any(map(test.path.match, ON_BOTH_DATABASES)) and "location" in metafunc.fixturenames
    if both and not test.get_closest_marker("sqlite_only"):
        metafunc.parametrize("location", ["sqlite", "postgresql"], indirect=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    return _required(report, item.path)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    return _required(report, collector.path)


def _required(report, path):
    """CI installs a browser and a server, so there a test that lacks one has failed."""
    if not report.skipped or hasattr(report, "wasxfail"):
        return report
    reason = report.longrepr[2]
    if REQUIRE_ALL and (path.is_relative_to(TESTS / "browser") or NO_SERVER in reason):
        report.outcome, report.longrepr = "failed", f"TEST_REQUIRE_ALL is set. {reason}"
    elif NO_SERVER in reason:
        # From one place, they take one line of the summary and not a hundred.
        report.longrepr = (__file__, 1, reason)
    return report


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test has a folder of its own, and is not labelled by the CI job that runs it."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GITLAB_", "RUNNER_", "CI_", "BENCHBOOK_", "COLUMNS")):
            monkeypatch.delenv(name)


@pytest.fixture
def data():
    """The folder of sample files, which has a subfolder for each format."""
    return DATA


@pytest.fixture(scope="session")
def postgres():
    """A connection to the test server."""
    if not POSTGRES_URL:
        pytest.skip(NO_SERVER)
    import psycopg

    with psycopg.connect(POSTGRES_URL, autocommit=True) as connection:
        yield connection


@pytest.fixture
def postgres_url(postgres):
    """The URL of an empty schema."""
    schema = f"test_{uuid.uuid4().hex}"
    postgres.execute(f"CREATE SCHEMA {schema}")
    url = make_url(POSTGRES_URL).update_query_dict({"options": f"-csearch_path={schema}"})
    yield url.render_as_string(hide_password=False)
    postgres.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def location(request, monkeypatch):
    """Where the test's book is, for Python and for commands alike."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return "benchbook.db"
    url = request.getfixturevalue("postgres_url")
    monkeypatch.setenv("BENCHBOOK_DB", url)
    return url


class _ByDatabaseKind(dict):
    """SQLAlchemy's keys begin with an engine's own dialect object."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


@pytest.fixture(scope="session", autouse=True)
def _sql_is_compiled_once():
    """Compiling it for each of thousands of books would take a tenth of the time."""
    cache = _ByDatabaseKind()
    event.listen(Engine, "engine_connect", lambda e: e.execution_options(compiled_cache=cache))


@pytest.fixture(scope="session")
def _empty_book(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "benchbook.db"
    benchbook.open(path, config=os.devnull).close()
    return path


@pytest.fixture
def book(location, _empty_book):
    if "://" not in location and not Path(location).exists():
        shutil.copy(_empty_book, location)
    with benchbook.open(location) as opened:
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
        runner = CliRunner(env={"BENCHBOOK_TRACEBACK": "1"})
        outcome = runner.invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert outcome.exit_code != DEFECT, outcome.stderr
        return outcome

    return cli


@pytest.fixture
def configured(write, location):
    """Open the book with this config."""
    with ExitStack() as books:

        def configured(text):
            write("benchbook.toml", text)
            return books.enter_context(benchbook.open(location))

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


class Repo:
    """A real git repository. Unless a day is given, each commit is a day after the last."""

    def __init__(self, path):
        self.path = Path(path)
        self._days = count()

    def git(self, *arguments, day=0, input=None):
        date = f"{1_700_000_000 + day * 86400} +0000"
        people = {"NAME": "A", "EMAIL": "a@example.invalid", "DATE": date}
        env = {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in people.items()}
        env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "maintenance.auto=false", "-C", self.path, *map(str, arguments)]
        done = subprocess.run(command, env=env, input=input, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject="Work", day=None):
        day = next(self._days) if day is None else day
        self.git("commit", "--allow-empty", "--message", subject, day=day)
        return self.git("rev-parse", "HEAD")

    def clone(self, path, *options):
        self.git("clone", *options, self.path.resolve().as_uri(), Path(path).resolve())
        return Repo(path)


@pytest.fixture
def repo():
    """An empty repository in the folder `repo`, on the branch `main`."""
    made = Repo("repo")
    made.path.mkdir()
    made.git("init", "--initial-branch=main")
    return made


@pytest.fixture
def measure(book, repo, write):
    """Ingest a program's size as a CI step would: from one path, with no date or commit in it."""

    def measure(size, name="size", into=book, **options):
        entry = {"benchmark": name, "counter": "text", "unit": "B", "samples": [size]}
        path = write(f"{name}.json", {"benchbook": 1, "runs": [{"measurements": [entry]}]})
        report = into.ingest(path, **{"repo": repo.path} | options)
        assert not report.errors
        return report

    return measure


@pytest.fixture
def measure_commits(book, repo, write):
    """Add a commit for each size, and ingest all that are not None at once. Give the commits."""

    def measure_commits(*sizes):
        commits, runs = [repo.commit(f"Size {size}") for size in sizes], []
        for commit, size in zip(commits, sizes, strict=True):
            entry = {"benchmark": "size", "counter": "text", "unit": "B", "samples": [size]}
            runs += [{"commit": commit, "measurements": [entry]}] if size else []
        path = write(f"{commits[-1]}.json", {"benchbook": 1, "runs": runs})
        branch = repo.git("branch", "--show-current")
        assert not book.ingest(path, repo=repo.path, branch=branch).errors
        return commits

    return measure_commits


@pytest.fixture(scope="session")
def _program_for_valgrind(tmp_path_factory):
    if not (shutil.which("valgrind") and shutil.which("gcc")):
        (pytest.fail if REQUIRE_ALL else pytest.skip)("valgrind or gcc is not installed")
    path, source = tmp_path_factory.mktemp("valgrind") / "work", TESTS / "formats/sources/threads.c"
    subprocess.run(["gcc", "-O1", "-static", "-pthread", source, "-o", path], check=True)
    return path


@pytest.fixture
def valgrind(_program_for_valgrind):
    """Run the real Valgrind, and give its log. The folder has the program `./work`."""
    shutil.copy(_program_for_valgrind, ".")
    return lambda *arguments: subprocess.check_output(
        ["valgrind", "--log-fd=1", *arguments], text=True
    )
