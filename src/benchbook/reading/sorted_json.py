"""JSON with sorted keys, as a run's identity needs it, several times as fast as `json.dumps`."""

import json
import re
from contextlib import suppress

import msgspec

# Escapes, NaN (which msgspec writes as null), and figures that either writes with an exponent.
_SPELLED_OTHERWISE = (b"\\", b"\x7f", b"null", b"0.0000")
_EXPONENT = re.compile(rb"e(?<=\de)[+-]?\d+[,\]}]")


def sorted_json(value: object) -> str:
    """What `json.dumps(value, sort_keys=True)` gives, from msgspec where the two agree."""
    with suppress(UnicodeEncodeError):
        data = msgspec.json.encode(value, order="sorted")
        alike = data.isascii() and not any(sign in data for sign in _SPELLED_OTHERWISE)
        if alike and not _EXPONENT.search(data):
            return msgspec.json.format(data, indent=0).decode()
    return json.dumps(value, sort_keys=True)
