"""How a command ends when something goes wrong: one clear line, and a status that is not 1."""

import io
import os
import sys
from typing import Any

import click

from benchbook.cli.output import say
from benchbook.errors import Error


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A redirected stream takes the locale's encoding, which may lack a name's letters.
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except Error as error:
            say(*f"error: {error}".split("\n"))
            ctx.exit(2)
        except BrokenPipeError:
            # `| head` has seen enough. Python would complain again as it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except KeyboardInterrupt:
            # click would exit with 1, which means a regression.
            say("interrupted; run it again to finish")
            ctx.exit(130)
        return result
