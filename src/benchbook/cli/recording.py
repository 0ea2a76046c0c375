"""The command that measures."""

import click

COMMANDS: tuple[click.Command, ...] = ()
