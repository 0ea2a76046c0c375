"""What holds for the output of every reader, including other packages'."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from operator import attrgetter

import msgspec

from benchbook import limits
from benchbook.definitions import Definition
from benchbook.errors import ReadError
from benchbook.reading.addresses import masked_definition, masked_run
from benchbook.reading.file import File, Item
from benchbook.reading.problems import not_finite, too_deep, too_many_digits
from benchbook.records import Run, noting_non_finite

# JSON can spell half of a surrogate pair, which no database takes.
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_NAMES = ("benchmark.name", "benchmark.suite", "counter.name")
_LABELS = attrgetter("run", "machine", "commit", "branch")


def screened(read: Callable[[File], Iterable[Item]], file: File) -> list[Item]:
    """The items, within the limits and without addresses, and a word on figures left out."""
    try:
        with noting_non_finite() as left_out:
            items = list(read(file))
        if "\\" in file.text and _SURROGATE.search(file.text):
            msgspec.json.encode(items)
    except UnicodeEncodeError:
        raise ReadError("a name is not valid Unicode", "correct it") from None
    except OverflowError:
        raise too_many_digits() from None
    except RecursionError:
        raise too_deep() from None
    # Only a long file can hold a long name, and only one with an @ an address.
    contents = (file.data, *file.companions.values())
    is_long = sum(map(len, contents)) > limits.NAME_CHARACTERS
    for item in items:
        _check(item, is_long)
    if any(b"@" in data for data in contents):
        items = list(map(_masked, items))
    return [*items, *not_finite(left_out)]


def _check(item: Item, is_long: bool) -> None:
    """Runs can be large, so `map` walks them and no Python loop does."""
    names: Iterable[str] = ()
    if isinstance(item, Run):
        scopes = set(map(attrgetter("scope"), item.measurements))
        if max(map(len, scopes), default=0) > limits.NESTING:
            raise too_deep()
        names = chain(
            *scopes,
            *(map(attrgetter(name), item.measurements) for name in _NAMES),
            map(attrgetter("benchmark.name"), item.failures),
            filter(None, _LABELS(item.labels)),
        )
    elif isinstance(item, Definition):
        names = [item.name]
    if is_long and len(name := max(names, key=len, default="")) > limits.NAME_CHARACTERS:
        cause = f"the name {name[:40]!r}... is longer than {limits.NAME_CHARACTERS:,} characters"
        raise ReadError(cause, "shorten it")


def _masked(item: Item) -> Item:
    if isinstance(item, Run):
        return masked_run(item)
    return masked_definition(item) if isinstance(item, Definition) else item
