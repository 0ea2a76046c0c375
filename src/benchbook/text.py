"""Turns bytes into text, for result files, the config and source listings alike."""

import json


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252. Damaged bytes become U+FFFD."""
    if data.isascii():
        # Detection would add a tenth to the time of ingesting a history.
        return decode_unicode(data)
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_32"]
    # One stray byte in a UTF-8 log must not garble each of its other letters.
    if data.decode(errors="ignore").isascii():
        encodings.append("cp1252")
    best = from_bytes(data, cp_isolation=encodings).best()
    return decode_unicode(data) if best is None else str(best)


def decode_unicode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32 alone. Run identities are hashed from this reading."""
    return data.decode(json.detect_encoding(data), errors="replace")
