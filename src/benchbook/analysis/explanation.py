"""Choosing and ranking what moved along with a result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchbook.records import Scope

_MOST_SCOPES = 3
_LEAST_SHARE = 0.1
_NEARLY_ALL = 0.8
_LEAST_MOVE = 0.02
_STILL = 0.05


class Levels(NamedTuple):
    """A series before and after. None is where it was not measured."""

    before: float | None
    after: float | None
    noise: float = 0

    @property
    def difference(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def size(self) -> float:
        """The difference as a fraction of the smaller level."""
        smaller = min(abs(self.before or 0), abs(self.after or 0))
        return abs(self.difference) / smaller if smaller else self.difference and float("inf")

    @property
    def moved(self) -> bool:
        return self.size > _LEAST_MOVE and abs(self.difference) > 3 * self.noise

    @property
    def still(self) -> bool:
        """A noisy counter may have done neither."""
        return not self.moved and self.size <= _STILL

    def spans(self, whole: "Levels") -> bool:
        sides = ((self.before, whole.before), (self.after, whole.after))
        return all(own and total and own / total >= _NEARLY_ALL for own, total in sides)


def accounting(whole: Levels, scopes: Mapping[Scope, Levels]) -> list[tuple[Scope, float]]:
    """The scopes behind a difference with their shares of it, the largest first.

    A scope such as `main`, which spans the whole and the other scopes with it, accounts for
    everything and says nothing. It is named only if the others fall short.
    """
    parts = {scope: each for scope, each in scopes.items() if not each.spans(whole)}
    if len(parts) < len(scopes) and _total(parts) >= _extent(whole) / 2:
        found = _largest_shares(whole.difference, parts)
        if sum(share for _, share in found) >= _NEARLY_ALL:
            return found
    return _largest_shares(whole.difference, scopes)


def exceed(scopes: Mapping[Scope, Levels], whole: Levels) -> bool:
    """Whether the scopes sum to far more than their whole, as they do if that is their peak."""
    return _total(scopes) * _NEARLY_ALL > _extent(whole)


def _extent(levels: Levels) -> float:
    return abs(levels.before or 0) + abs(levels.after or 0)


def _total(scopes: Mapping[Scope, Levels]) -> float:
    return sum(_extent(scopes[scope]) for scope in outermost(scopes))


def _largest_shares(difference: float, scopes: Mapping[Scope, Levels]) -> list[tuple[Scope, float]]:
    """A scope includes those inside it, so the innermost with nearly all its share is named."""
    shares = {scope: each.difference / difference for scope, each in scopes.items()}
    left = {scope: share for scope, share in shares.items() if share >= _LEAST_SHARE}
    found: list[tuple[Scope, float]] = []
    while left and len(found) < _MOST_SCOPES:
        largest = max(left, key=lambda scope: (left[scope], -len(scope)))
        inner = (
            s for s in left if is_within(s, largest) and left[s] >= _NEARLY_ALL * left[largest]
        )
        chosen = max(inner, key=len)
        found.append((chosen, left[chosen]))
        left = {s: v for s, v in left.items() if not (is_within(s, chosen) or is_within(chosen, s))}
    return found


def is_within(scope: Scope, outer: Scope) -> bool:
    return scope[: len(outer)] == outer


def outermost(scopes: Iterable[Scope]) -> Iterator[Scope]:
    given = dict.fromkeys(scopes)
    return (s for s in given if not any(s[:depth] in given for depth in range(1, len(s))))


def changed_facts(
    before: Mapping[str, str], after: Mapping[str, str], earlier: Sequence[Mapping[str, str]]
) -> list[str]:
    """The keys that differ, less those that `earlier` runs show to differ most of the time."""
    return [
        key
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
        and sum(a.get(key) != b.get(key) for a, b in pairwise(earlier)) <= max(len(earlier) / 3, 1)
    ]
