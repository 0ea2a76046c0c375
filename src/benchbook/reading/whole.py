"""Quick ways through plain JSON, which give just what the standard library's would."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from benchbook.reading.decoding import JSON_OBJECT
from benchbook.reading.documents import Document, documents

# Escapes, NaN (which msgspec writes as null), and figures that either writes with an exponent.
_SPELLED_OTHERWISE = (b"\\", b"\x7f", b"null", b"0.0000")
_EXPONENT = re.compile(rb"e(?<=\de)[+-]?\d+[,\]}]")


def whole_documents(text: str) -> Iterable[Document[dict[str, Any]]]:
    """The same as `documents`. msgspec reads figures several times as fast, but no NaN or log."""
    if JSON_OBJECT.match(text):
        try:
            return [Document(msgspec.json.decode(text), text.rstrip())]
        except (msgspec.MsgspecError, RecursionError, ValueError):
            pass
    return documents(text)


def sorted_json(value: object) -> str:
    """What `json.dumps(value, sort_keys=True)` gives, from msgspec where the two agree."""
    with suppress(UnicodeEncodeError):
        data = msgspec.json.encode(value, order="sorted")
        alike = data.isascii() and not any(sign in data for sign in _SPELLED_OTHERWISE)
        if alike and not _EXPONENT.search(data):
            return msgspec.json.format(data, indent=0).decode()
    return json.dumps(value, sort_keys=True)
