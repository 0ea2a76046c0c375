"""The machinery that readers share, so that each is about its format alone."""

from benchbook.reading.documents import Document, documents, shaped
from benchbook.reading.file import File, Format
from benchbook.reading.names import numbered, slashed_benchmark
from benchbook.reading.values import NUMBER, as_text, stated_date

__all__ = [
    "NUMBER",
    "Document",
    "File",
    "Format",
    "as_text",
    "documents",
    "numbered",
    "shaped",
    "slashed_benchmark",
    "stated_date",
]
