"""How large an input may be. Each limit is far above real use; docs/limits.md lists them."""

FILE_BYTES = 2 * 2**30
"""For a file as it lies, and once it is unpacked."""
GZIP_RATIO = 200
ANY_RATIO_BYTES = 64 * 2**20
"""So much may be unpacked whatever the ratio, since a short log can repeat itself."""

LINE_CHARACTERS = 64 * 2**20
"""For a line that holds no JSON. A trace can be one line of any length."""
NAME_CHARACTERS = 2**16
TABLE_COLUMNS = 2_000
NESTING = 100

FORMULA_CHARACTERS = 20_000
FORMULA_DEPTH = 200
