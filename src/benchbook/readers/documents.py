"""Parse JSON and XML documents, either alone in a file or embedded in a log."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import msgspec

from benchbook import limits
from benchbook.errors import ReadError
from benchbook.readers.decoding import JSON_OBJECT
from benchbook.readers.problems import too_deep, too_many_digits
from benchbook.records import Problem

T = TypeVar("T")

_ARRAY = re.compile(r'\[\s*\{\s*"')


class Decoder(json.JSONDecoder):
    """A JSON decoder that raises `ReadError` for valid JSON that exceeds Python's limits.

    `JSONDecodeError` passes through, so that the caller can write the message.
    """

    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        try:
            return super().raw_decode(s, idx)
        except json.JSONDecodeError:
            raise
        except RecursionError:
            raise too_deep() from None
        except ValueError:
            raise too_many_digits() from None


_DECODER = Decoder(strict=False)
whole_json = Decoder().decode


@dataclass(frozen=True, slots=True)
class Document(Generic[T]):
    """A decoded JSON value and its source text."""

    value: T
    text: str


def documents(text: str) -> Iterator[Document[dict[str, Any]]]:
    """Yield each outermost JSON object in the text. NaN and Infinity are allowed."""
    if JSON_OBJECT.match(text):
        # msgspec parses numbers several times faster, but rejects NaN and surrounding log text.
        with suppress(msgspec.MsgspecError, RecursionError, ValueError):
            return iter([Document(msgspec.json.decode(text), text.rstrip())])
    return _embedded_values(text, JSON_OBJECT)


def arrays(text: str) -> Iterator[Document[list[Any]]]:
    """Yield each outermost JSON array in the text that begins with an object."""
    return _embedded_values(text, _ARRAY)


def _embedded_values(text: str, opener: re.Pattern[str]) -> Iterator[Document[Any]]:
    end = 0
    while opening := opener.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            raise broken_json(error) from None
        yield Document(value, text[opening.start() : end])


def json_lines(text: str) -> Iterator[tuple[int, dict[str, Any]] | Problem]:
    """Yield (line number, object) for each JSON object line, or a warning if it is broken."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if JSON_OBJECT.match(line):
            try:
                yield number, _DECODER.decode(line)
            except json.JSONDecodeError:
                yield Problem("this line is broken JSON, and was left out", line=number)


def broken_json(error: json.JSONDecodeError) -> ReadError:
    """Return the `ReadError` for a JSON syntax error or a truncated file."""
    rest = error.doc[error.pos :].strip()
    if error.msg.startswith("Unterminated string") or re.fullmatch(r"[\w.+-]{0,8}", rest):
        remedy = "let the tool finish writing it, or run it again"
        return ReadError("broken JSON: the file is cut short", remedy, error.lineno)
    cause = f"broken JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return ReadError(cause, "fix that line, or have the tool write it again", error.lineno)


def shaped(value: object, shape: type[T], within: str = "") -> T:
    """Convert decoded JSON to the type `shape`. Raise `ReadError` if it does not fit."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        place = f" in {within}" if within else ""
        raise ReadError(f"unexpected content{place}: {error}", "correct that entry") from None


def xml_root(text: str, tag: str) -> Element:
    """Return the first element whose tag matches a regular expression.

    Parsing begins at that element, so no declaration is read and no entity can be expanded.
    """
    if not (opening := re.search(rf"<({tag})[\s>/]", text)):
        raise ReadError(f"there is no <{tag}> element", "check the file's format")
    closing = f"</{opening[1]}>"
    end = text.find(closing, opening.start())
    try:
        root = ElementTree.fromstring(
            text[opening.start() : end + len(closing) if end > 0 else None]
        )
    except ElementTree.ParseError as error:
        line = text.count("\n", 0, opening.start()) + error.position[0]
        cause = f"broken XML: {str(error).partition(':')[0]}"
        raise ReadError(cause, "have the tool write it again", line) from None
    level = [root]
    for _ in range(limits.NESTING):
        if not (level := list(chain.from_iterable(level))):
            return root
    raise too_deep()
