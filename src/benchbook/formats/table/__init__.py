"""A person's own CSV or TSV: long (a row a figure), wide (a column a counter) or a mixture."""

from benchbook.formats.table import layout, runs
from benchbook.readers import Format

FORMATS = (Format("table", layout.recognises, runs.read, fallback=True),)
