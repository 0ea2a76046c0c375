"""A quick way through a file that is one JSON object and nothing else, as most are."""

from collections.abc import Iterable
from typing import Any

import msgspec

from benchbook.reading.decoding import JSON_OBJECT
from benchbook.reading.documents import Document, documents


def whole_documents(text: str) -> Iterable[Document[dict[str, Any]]]:
    """The same as `documents`. msgspec reads figures several times as fast, but no NaN or log."""
    if JSON_OBJECT.match(text):
        try:
            return [Document(msgspec.json.decode(text), text.rstrip())]
        except (msgspec.MsgspecError, RecursionError, ValueError):
            pass
    return documents(text)
