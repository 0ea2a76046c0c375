"""The machinery that readers share, so that each is about its format alone."""

from benchbook.reading.decoding import drained
from benchbook.reading.documents import Document, arrays, documents, json_lines, shaped
from benchbook.reading.file import File, Format, Item
from benchbook.reading.markup import xml_root
from benchbook.reading.names import (
    across_suites,
    in_order,
    numbered,
    slashed_benchmark,
    usual_counter,
)
from benchbook.reading.numbers import NUMBER, decimal_mark, parse_number
from benchbook.reading.problems import cut_figure, cut_line, incomplete_result, incomplete_row
from benchbook.reading.tables import Table, header_pattern, table_at
from benchbook.reading.values import as_text, stated_date

__all__ = [
    "NUMBER",
    "Document",
    "File",
    "Format",
    "Item",
    "Table",
    "across_suites",
    "arrays",
    "as_text",
    "cut_figure",
    "cut_line",
    "decimal_mark",
    "documents",
    "drained",
    "header_pattern",
    "in_order",
    "incomplete_result",
    "incomplete_row",
    "json_lines",
    "numbered",
    "parse_number",
    "shaped",
    "slashed_benchmark",
    "stated_date",
    "table_at",
    "usual_counter",
    "xml_root",
]
