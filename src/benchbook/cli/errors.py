"""How a command ends when something goes wrong: one clear line, and a status that is not 1.

Python and click both end with 1 when they give up, and here that means a regression.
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
    def main(self, *args: Any, **options: Any) -> NoReturn:
        # SQLAlchemy's pool logs a traceback for a Ctrl-C, and then raises it all the same.
        logging.getLogger("sqlalchemy").setLevel(logging.CRITICAL)
        options["standalone_mode"] = False
        with _ending_plainly():
            sys.exit(super().main(*args, **options))

    # Even so click would take a closed pipe for itself, in either of these.
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_plainly():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A redirected stream takes the locale's encoding, which may lack a name's letters.
            sys.stdout.reconfigure(encoding="utf-8")
        with _ending_plainly():
            return super().invoke(ctx)


@contextmanager
def _ending_plainly() -> Iterator[None]:
    try:
        try:
            yield
        except (SystemExit, click.exceptions.Exit) as end:
            # A command's own failure, such as a regression, stands even if nobody reads of it.
            failed = end.code if isinstance(end, SystemExit) else end.exit_code
            (_flush_or_discard if failed else _flush)(sys.stdout)
            raise
        _flush(sys.stdout)
    except click.exceptions.Exit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        status, message = _ending(error)
        with suppress(OSError):
            say(*message.split("\n"))
        for stream in (sys.stdout, sys.stderr):
            _flush_or_discard(stream)
        sys.exit(status)


def _ending(error: BaseException) -> tuple[int, str]:
    # Code that Ctrl-C cuts short can fail in its turn as it tidies up.
    if error.__context__ and (earlier := _ending(error.__context__))[0] == INTERRUPTED:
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
            return BAD_INPUT, f"error: {where}{cause}; put that right, and run it again"
        case UnicodeEncodeError(encoding="utf-8"):
            return BAD_INPUT, "error: an argument is not valid Unicode; correct it"
        case MemoryError():
            return BAD_INPUT, "error: out of memory; ask for less at a time"
    if os.environ.get("BENCHBOOK_TRACEBACK"):
        return DEFECT, "".join(traceback.format_exception(error)).rstrip()
    what = f"{type(error).__name__}: {error}".partition("\n")[0]
    return DEFECT, f"error: a defect in benchbook ({what}); BENCHBOOK_TRACEBACK=1 shows where"


def _flush(stream: TextIO | None) -> None:
    if stream:
        stream.flush()


def _flush_or_discard(stream: TextIO) -> None:
    """Python flushes again as it exits, and would complain of the same fault."""
    try:
        _flush(stream)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
