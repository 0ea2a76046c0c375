"""Read, decompress and decode input files, within the size limits."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from benchbook import limits
from benchbook.errors import ReadError
from benchbook.text import decode

_CHUNK_BYTES = 2**20

_CARRIAGE_RETURN = re.compile(r"\r(?:\r?\n)?")
# A pasted log shows the escape as the two characters ^[.
_COLOUR = re.compile(r"(?:\x1b|\^\[)\[[0-9;]*[mK]")
# GitHub Actions, Azure Pipelines and GitLab CI write the first form, Jenkins the second.
_CI_TIMESTAMP = re.compile(
    r"^(?:\d{4}-\d\d-\d\dT[\d:]{8}\.\d+Z(?: \d\d[OE][ +]| |$)|\[\d{4}-\d\d-\d\dT[\d:.]+Z\] ?)",
    re.MULTILINE,
)
# Faster than `^`: a search can skip to each line break instead of trying every character.
_DATED_LINE = re.compile(r"\n\[?\d{4}-\d\d-\d\dT")
JSON_OBJECT = re.compile(r'\{\s*"')


def check_size(size: int) -> None:
    """Raise `ReadError` if `size` bytes exceeds the file size limit."""
    if size > limits.FILE_BYTES:
        cause = f"the file holds more than {limits.FILE_BYTES // 2**30} GiB"
        raise ReadError(cause, "split it, or record a shorter stretch")


def drained(stream: IO[bytes]) -> bytes:
    """Read a stream to its end. Raise `ReadError` if it exceeds the file size limit."""
    return b"".join(_chunks(stream))


def _chunks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    size = 0
    for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
        check_size(size := size + len(chunk))
        yield chunk


def unpacked(data: bytes) -> bytes:
    """Return the data, decompressed if it is gzip, within the size and ratio limits."""
    check_size(len(data))
    if not data.startswith(b"\x1f\x8b"):
        return data
    packed, plain = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            for chunk in _chunks(stream):
                plain.write(chunk)
                if plain.tell() > max(limits.ANY_RATIO_BYTES, limits.GZIP_RATIO * packed.tell()):
                    cause = f"the file unpacks to more than {limits.GZIP_RATIO} times its size"
                    raise ReadError(cause, "if you trust it, unpack it first")
    except (OSError, EOFError, zlib.error) as error:
        raise ReadError(f"broken gzip data ({error})", "copy the file again") from None
    return plain.getvalue()


def clean_text(data: bytes, decoder: Callable[[bytes], str] = decode) -> str:
    """Decode a file, and remove what terminals, Windows and CI logs add to a tool's output."""
    text = decoder(data).replace("\0", "")
    # Most files need none of these, and `in` checks that much faster than a regex.
    if "\r" in text:
        text = _CARRIAGE_RETURN.sub("\n", text)
    if "\x1b" in text or "^" in text:
        text = _COLOUR.sub("", text)
    if "Z" in text and (_CI_TIMESTAMP.match(text) or _DATED_LINE.search(text)):
        text = _CI_TIMESTAMP.sub("", text)
    _check_lines(text)
    return text


def _check_lines(text: str) -> None:
    """Raise if a line without JSON is too long. Steps by the limit, so short texts are free."""
    start, longest = 0, limits.LINE_CHARACTERS
    while len(text) - start > longest:
        end = text.rfind("\n", start, start + longest + 1)
        if end < 0 and not JSON_OBJECT.search(text, start, start + longest):
            cause = f"this line is longer than {longest:,} characters"
            raise ReadError(cause, "remove it, or break it up", 1 + text.count("\n", 0, start))
        start = (end + 1) or (text.find("\n", start) + 1) or len(text)
