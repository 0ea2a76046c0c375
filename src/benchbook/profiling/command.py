"""A command that instruments can watch, run after run."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from benchbook.profiling.instrument import ProfilerError, UnavailableError

_LAUNCHER = Path(__file__).with_name("launcher.py")


class CommandFailedError(ProfilerError):
    """The command ran, and did not end well."""


class Command:
    """Runs a program without a shell or input. Its output is dropped, and its errors are shown."""

    def __init__(self, arguments: Sequence[str]) -> None:
        if not hasattr(os, "posix_spawnp"):
            remedy = "time it with hyperfine, and ingest that"
            raise UnavailableError(f"measuring a command needs Linux or macOS; {remedy}")
        if not arguments[0]:
            raise ProfilerError("the command's name is empty; give it after --")
        self._program = arguments[0]
        self._launcher = subprocess.Popen(
            [sys.executable, "-I", "-S", _LAUNCHER, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        assert self._launcher.stdin
        assert self._launcher.stdout
        self._requests, self._replies = self._launcher.stdin, self._launcher.stdout
        self.parent = self._launcher.pid
        """The process that spawns the command, and does nothing else."""
        self.usage: Sequence[float] = ()
        """The last run's `struct rusage`."""
        self._reply()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.kill()
        self._launcher.communicate()

    def run(self) -> None:
        self._requests.write(b"\n")
        outcome, number, *usage = self._reply()
        code = int(number)
        if outcome == b"refused":
            cause = f"cannot run {self._program!r}: {os.strerror(code).lower()}"
            raise ProfilerError(f"{cause}; there is no shell, so give sh -c '...' if you need one")
        if code > 0:
            raise CommandFailedError(f"exit status {code}")
        if code < 0:
            raise CommandFailedError(f"signal {-code} ({signal.strsignal(-code)})")
        self.usage = [float(each) for each in usage]

    def _reply(self) -> list[bytes]:
        # A pipe delivers so short a line in one piece.
        if words := self._replies.read(512).split():
            return words
        raise ProfilerError("the process that launches the command has ended; run it again")
