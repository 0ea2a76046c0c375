"""A user's own CSV or TSV: long (one figure per row), wide (one column per counter) or mixed."""

from benchbook.formats.table import layout, runs
from benchbook.readers import Format

FORMATS = (Format("table", layout.recognises, runs.read, fallback=True),)
