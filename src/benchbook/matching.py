"""Names: finding things by them, suggesting the nearest, and sorting them."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import translate
from typing import TypeVar

from benchbook.errors import NotFoundError

T = TypeVar("T")

# A longer name was pasted and not mistyped, and difflib's time grows with its square.
_LONGEST_TYPED = 300


def find(
    kind: str, pattern: str, things: Sequence[T], *names: Callable[[T], str | Collection[str]]
) -> list[T]:
    """The things that `pattern` names. Each of `names` is a way to name a thing, best first."""
    if exact := [thing for thing in things if names[0](thing) == pattern]:
        return exact
    ways = [[_several(name(thing)) for thing in things] for name in names]
    # Brackets are common in names (`test[64]`), so they are tried as text before as a set.
    globs = dict.fromkeys([pattern.replace("[", "[[]"), pattern])
    for expression in (rf"{re.escape(pattern)}\Z", *map(translate, globs)):
        matches = re.compile(expression).match
        for way in ways:
            if found := [
                t for t, called in zip(things, way, strict=True) if any(map(matches, called))
            ]:
                return found
    raise not_found(kind, pattern, (name for way in ways for called in way for name in called))


def _several(names: str | Collection[str]) -> Collection[str]:
    return (names,) if isinstance(names, str) else names


def not_found(kind: str, pattern: str, names: Iterable[str]) -> NotFoundError:
    known = sorted(set(names) - {""})
    if near := nearest(pattern, known):
        advice = f"did you mean {' or '.join(map(repr, near))}?"
    elif known:
        advice = f"there are {', '.join(map(repr, known[:5]))}{', ...' if known[5:] else ''}"
    else:
        advice = "there is none to choose from"
    return NotFoundError(f"no {kind} matches {pattern!r}; {advice}")


def use_instead(key: str, known: Sequence[str]) -> str:
    """The remedy for a misspelt key: the nearest ones, or else all."""
    return f"use {' or '.join(nearest(key, known)) or 'one of ' + ', '.join(known)}"


def nearest(pattern: str, names: Iterable[str]) -> list[str]:
    """Up to three names that look like `pattern` or contain it, whatever the letter case."""
    word = pattern.strip("*").casefold()
    folded = {name.casefold(): name for name in names}
    containing = sorted((name for name in folded if word and word in name), key=len)
    close = get_close_matches(word, folded) if len(word) <= _LONGEST_TYPED else []
    found = dict.fromkeys([*close, *containing])
    return [folded[name] for name in found][:3]


def natural(name: str) -> tuple[list[tuple[str, int, str]], str]:
    """A sort key that puts `gemm/64` before `gemm/128`."""
    pieces = re.findall(r"(\D*)0*(\d*)", name.casefold())
    return [(text, len(digits), digits) for text, digits in pieces], name


def same_commit(one: str, other: str) -> bool:
    """Either hash may be shortened, as in git to no fewer than four digits.

    `v1.1` and `v1.10`, or revisions 1000 and 10001, are no hashes.
    """
    if not one or one == other:
        return one == other
    shorter, longer = sorted((one.lower(), other.lower()), key=len)
    is_hash = bool(re.fullmatch(r"[0-9a-f]+", longer)) and not longer.isdecimal()
    return shorter == longer or (is_hash and len(shorter) >= 4 and longer.startswith(shorter))
