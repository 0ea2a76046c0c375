"""The commands that judge."""

import click

COMMANDS: tuple[click.Command, ...] = ()
