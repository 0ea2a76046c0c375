"""Dates and metadata as files state them."""

import json
from collections.abc import Generator, Mapping
from datetime import datetime

from benchbook.dates import from_milliseconds, parse_date
from benchbook.records import Problem


def stated_date(value: str | float | None) -> Generator[Problem, None, datetime | None]:
    """A date in text or in milliseconds. A bad one is a warning, since the results are sound."""
    if value is None:
        return None
    try:
        return parse_date(value) if isinstance(value, str) else from_milliseconds(value)
    except ValueError as error:
        yield Problem(f"{error}, so it was left out")
        return None


def as_text(facts: Mapping[str, object]) -> dict[str, str]:
    """Metadata as text, less the entries that say nothing."""
    return {key: _text(value) for key, value in facts.items() if value not in (None, "", [], {})}


def _text(value: object) -> str:
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A tool that shortens a message can cut a surrogate pair in two.
    return text if text.isascii() else text.encode(errors="replace").decode()
