"""Size limits on input. Each limit is far above real use; docs/limits.md lists them."""

FILE_BYTES = 2 * 2**30
"""The maximum size of a file, both on disk and decompressed."""
GZIP_RATIO = 200
ANY_RATIO_BYTES = 64 * 2**20
"""`GZIP_RATIO` applies only above this size, since a short log can be very repetitive."""

LINE_CHARACTERS = 64 * 2**20
"""The maximum length of a line without JSON. A trace can be one line of any length."""
NAME_CHARACTERS = 2**16
TABLE_COLUMNS = 2_000
NESTING = 100

FORMULA_CHARACTERS = 20_000
FORMULA_DEPTH = 200
