"""Commands in real processes. Each is forked from this one, so none spends its life starting up."""

import ctypes
import gc
import logging
import os
import shutil
import signal
import sys
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

import benchbook
from benchbook.cli import main
from benchbook.store import upgrade

SECOND_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", {head!r}


def upgrade():
    # SQLite rebuilds the table for this, and every measurement refers to it.
    with op.batch_alter_table("runs") as runs:
        runs.add_column(sa.Column("extra", sa.Integer))
        runs.alter_column("name", type_=sa.String(5000))
    op.execute("UPDATE runs SET extra = id")
    op.execute("UPDATE measurements SET value = value * 2")
"""


class Ending(NamedTuple):
    status: int
    stdout: str
    stderr: str
    seconds: float
    """Of processor time."""


class Process:
    def __init__(self, arguments, log, prepare):
        self._logs = [Path(f"{log}.{stream}") for stream in ("out", "err")]
        self._ending = None
        self.pid = os.fork()
        if not self.pid:
            status = 1
            try:
                self._run(arguments, prepare)
            except SystemExit as end:
                status = end.code or 0
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)

    def _run(self, arguments, prepare):
        os.setsid()
        # Collecting the tests' objects would copy every page of them.
        gc.freeze()
        # As Python starts, and not as pytest has it.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        warnings.simplefilter("ignore", ResourceWarning)
        logging.root.handlers.clear()
        sys.unraisablehook = sys.__unraisablehook__
        sys.stdout, sys.stderr = (log.open("w") for log in self._logs)
        prepare()
        main(list(map(str, arguments)))

    def wait(self):
        if not self._ending:
            _, status, usage = os.wait4(self.pid, 0)
            printed = (log.read_text() for log in self._logs)
            seconds = usage.ru_utime + usage.ru_stime
            self._ending = Ending(os.waitstatus_to_exitcode(status), *printed, seconds)
        return self._ending

    def send(self, number):
        """To its workers too, as a terminal or a CI runner does."""
        if not self._ending:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)


@pytest.fixture(scope="session")
def _warm(tmp_path_factory):
    """Import here, once, what each command would."""
    import_module("benchbook.store.postgresql")
    with benchbook.open(":memory:") as book:
        book.ingest(b"benchmark,seconds\na,1\n")
        book.build(tmp_path_factory.mktemp("warm"))


@pytest.fixture
def start(_warm, tmp_path_factory):
    """Start a command. `prepare` runs first, in the new process."""
    logs, numbers, started = tmp_path_factory.mktemp("logs"), count(), []

    def start(*arguments, prepare=lambda: None):
        started.append(Process(arguments, logs / str(next(numbers)), prepare))
        return started[-1]

    yield start
    for process in started:
        process.send(signal.SIGKILL)
        process.wait()


@pytest.fixture
def run(start):
    return lambda *arguments, **options: start(*arguments, **options).wait()


@pytest.fixture
def stop(start):
    """Signal a command when it has used so much processor time, however busy the machine is."""

    def stop(arguments, number, seconds):
        alarm, bell = os.pipe()

        def ring_later():
            os.set_blocking(bell, False)
            signal.signal(signal.SIGPROF, lambda *_: None)
            # Unlike a handler, this also acts while SQLite is at work.
            signal.set_wakeup_fd(bell)
            signal.setitimer(signal.ITIMER_PROF, seconds)

        process = start(*arguments, prepare=ring_later)
        os.close(bell)
        with os.fdopen(alarm, "rb") as rung:
            if rung.read(1):
                process.send(number)
            return process.wait()

    return stop


@pytest.fixture
def unprivileged():
    """A `prepare` after which permissions bind root too."""

    def drop_capabilities():
        if os.geteuid() == 0:
            version, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
            assert ctypes.CDLL(None).capset(version, none) == 0

    return drop_capabilities


@pytest.fixture
def nights(results):
    """Write files of one run each. Every figure of night N is N."""

    def nights(number, benchmarks=3):
        return [
            results({f"b{each}": night for each in range(benchmarks)})
            for night in range(1, number + 1)
        ]

    return nights


@pytest.fixture
def snapshot():
    def snapshot(folder="."):
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return snapshot


@pytest.fixture
def next_release(monkeypatch, tmp_path_factory):
    """Become a benchbook with one more migration, which doubles every value. Gives the old head."""

    def next_release(ending=""):
        head, config = upgrade.HEAD, upgrade.alembic_config()
        folder = tmp_path_factory.mktemp("migrations")
        shutil.copytree(config.get_main_option("script_location"), folder, dirs_exist_ok=True)
        (folder / "versions/next.py").write_text(SECOND_MIGRATION.format(head=head) + ending)
        config.set_main_option("script_location", str(folder))
        monkeypatch.setattr(upgrade, "HEAD", "next")
        monkeypatch.setattr(upgrade, "alembic_config", lambda: config)
        return head

    return next_release
