"""Turns any error in a command into one clear line and an exit status other than 1.

Python and click both exit with 1 on an error, but here 1 means a regression.
"""

import io
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TextIO

import click

from benchbook.cli.output import say
from benchbook.errors import Error

BAD_INPUT = 2
DEFECT = 70
INTERRUPTED = 130
PIPE_CLOSED = 141


class Commands(click.Group):
    """A click group that reports errors itself, instead of leaving them to click."""

    def main(self, *args: Any, **options: Any) -> NoReturn:
        # SQLAlchemy's pool logs a traceback for a Ctrl-C, and then re-raises it anyway.
        logging.getLogger("sqlalchemy").setLevel(logging.CRITICAL)
        options["standalone_mode"] = False
        with _exit_on_error():
            sys.exit(super().main(*args, **options))

    # click handles a broken pipe itself even so, unless these two methods catch it first.
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_on_error():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A redirected stream takes the locale's encoding, which may not cover every name.
            sys.stdout.reconfigure(encoding="utf-8")
        with _exit_on_error():
            return super().invoke(ctx)


@contextmanager
def _exit_on_error() -> Iterator[None]:
    """Flush the output. On an error, print its message and exit with its status."""
    try:
        try:
            yield
        except (SystemExit, click.exceptions.Exit) as end:
            # Keep a command's own failure status, such as a regression, even if the pipe is closed.
            failed = end.code if isinstance(end, SystemExit) else end.exit_code
            (_flush_or_discard if failed else _flush)(sys.stdout)
            raise
        _flush(sys.stdout)
    except click.exceptions.Exit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        status, message = _status_and_message(error)
        with suppress(OSError):
            say(*message.split("\n"))
        for stream in (sys.stdout, sys.stderr):
            _flush_or_discard(stream)
        sys.exit(status)


def _status_and_message(error: BaseException) -> tuple[int, str]:
    """Return the exit status and the message for an exception."""
    # Cleanup after Ctrl-C can raise another error. Report the interruption instead.
    if error.__context__ and (earlier := _status_and_message(error.__context__))[0] == INTERRUPTED:
        return earlier
    match error:
        case Error():
            return BAD_INPUT, f"error: {error}"
        case click.ClickException():
            error.show(shown := io.StringIO())
            return BAD_INPUT, shown.getvalue().rstrip()
        case KeyboardInterrupt() | click.Abort():
            return INTERRUPTED, "interrupted; run it again to finish"
        case BrokenPipeError():
            # Never 0: `check` may have been about to fail.
            return PIPE_CLOSED, "stopped, since the output's pipe was closed"
        case OSError(strerror=str(cause)):
            where = f"{error.filename}: " if error.filename else ""
            return BAD_INPUT, f"error: {where}{cause}; fix that, and run it again"
        case UnicodeEncodeError(encoding="utf-8"):
            return BAD_INPUT, "error: an argument is not valid Unicode; correct it"
        case MemoryError():
            return BAD_INPUT, "error: out of memory; process less data at a time"
    if os.environ.get("BENCHBOOK_TRACEBACK"):
        return DEFECT, "".join(traceback.format_exception(error)).rstrip()
    what = f"{type(error).__name__}: {error}".partition("\n")[0]
    return DEFECT, f"error: a defect in benchbook ({what}); BENCHBOOK_TRACEBACK=1 shows where"


def _flush(stream: TextIO | None) -> None:
    if stream:
        stream.flush()


def _flush_or_discard(stream: TextIO) -> None:
    """Flush a stream, or else point it at the null device so the flush at exit cannot fail."""
    try:
        _flush(stream)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
