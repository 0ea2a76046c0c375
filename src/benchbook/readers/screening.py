"""What holds for the output of every reader, including other packages'."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from operator import attrgetter, methodcaller
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from benchbook import limits
from benchbook.definitions import Definition, Member, ProfilerDefinition
from benchbook.errors import ReadError
from benchbook.readers.file import File, Item
from benchbook.readers.problems import not_finite, too_deep, too_many_digits
from benchbook.records import Run, noting_non_finite

D = TypeVar("D", bound=Definition | Member)

# GitHub's addresses for programs hold brackets: 49699333+dependabot[bot]@users.noreply.github.com.
_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]++(?:\[bot\])?@[\w.-]+\.[^\W\d_]{2,}+\b")
_REMOTE_PATH = re.compile(r":(?:[/~]|[\w.-]+(?:/|\.git\b))")
# None of these is a top-level domain.
_FILE_ENDING = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|pdf|jsonl?|csv|txt|log|xml|ya?ml|toml|js|css|html?|[ch]pp"
    r"|gz|tar|bin|exe|dll|onnx|tflite|service)$",
    re.IGNORECASE,
)


def masked(text: str) -> str:
    """Replace each e-mail address in the text."""
    return _ADDRESS.sub(_mask, text) if "@" in text else text


def _mask(match: re.Match[str]) -> str:
    """Mask a match, unless it is a file's name or a git or SSH remote."""
    text, (start, end) = match.string, match.span()
    # In a URL, what precedes the @ can be a token.
    is_remote = _REMOTE_PATH.match(text, end) and text[start - 1 : start] not in ("/", ":")
    is_file = _FILE_ENDING.search(match[0])
    return match[0] if is_remote or is_file or match[0].startswith("git@") else "(address)"


def masked_run(run: Run) -> Run:
    """Names stay as they are: they tell series apart, and hold a test's data but no author."""
    details = map(attrgetter("details"), run.measurements)
    if "@" in "".join(chain.from_iterable(map(methodcaller("values"), details))):
        measurements = (replace(each, details=_facts(each.details)) for each in run.measurements)
        run = replace(run, measurements=tuple(measurements))
    failures = tuple(replace(each, message=masked(each.message)) for each in run.failures)
    return replace(run, labels=replace(run.labels, meta=_facts(run.labels.meta)), failures=failures)


def _facts(facts: Mapping[str, str]) -> dict[str, str]:
    return {masked(key): masked(text) for key, text in facts.items()}


def masked_definition(definition: Definition) -> Definition:
    if isinstance(definition, ProfilerDefinition):
        members = definition.members and tuple(map(_described, definition.members))
        listing = definition.listing and masked(definition.listing)
        definition = replace(definition, members=members, listing=listing)
    return _described(definition)


def _described(thing: D) -> D:
    return replace(thing, description=thing.description and masked(thing.description))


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
    # Only a long file can hold a long name.
    contents = (file.data, *file.companions.values())
    is_long = sum(map(len, contents)) > limits.NAME_CHARACTERS
    for item in items:
        _check(item, is_long)
    return [*map(_masked, items), *not_finite(left_out)]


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
