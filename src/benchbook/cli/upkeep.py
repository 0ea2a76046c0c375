"""The commands that look after a book."""

import click

COMMANDS: tuple[click.Command, ...] = ()
