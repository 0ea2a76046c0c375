"""The ways to name runs: id, name, commit prefix, branch and machine."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from benchbook.errors import AmbiguousError
from benchbook.listings import RunRow
from benchbook.matching import not_found, same_commit

RunName = int | str | RunRow


def is_of_commit(run: RunRow, text: str) -> bool:
    return run.commit is not None and (
        fnmatchcase(run.commit, text) or same_commit(run.commit, text)
    )


def share_commit(one: RunRow, other: RunRow) -> bool:
    """A path may give a short hash where CI gives it in full."""
    mine, theirs = one.commit, other.commit
    if not (mine and theirs) or mine[:4].lower() != theirs[:4].lower():
        return False
    return mine == theirs or same_commit(mine, theirs)


def _is(name: str | None, text: str) -> bool:
    return name is not None and (name == text or fnmatchcase(name, text))


_KINDS: dict[str, Callable[[RunRow, str], bool]] = {
    "id": lambda run, text: str(run.id) == text,
    "name": lambda run, text: _is(run.name, text),
    "commit": is_of_commit,
    "change": lambda run, text: len(text) >= 8 and run.identity.startswith(text),
    "branch": lambda run, text: _is(run.branch, text),
    "machine": lambda run, text: _is(run.machine, text),
}


def named_runs(runs: Sequence[RunRow], name: int | str) -> list[RunRow]:
    """Those of `runs` that go by this name."""
    kind, _, text = (f"id:{name}" if isinstance(name, int) else name).partition(":")
    kinds, text = ([kind], text) if kind in _KINDS and text else (list(_KINDS), str(name))
    # A change goes by its commit, or else by its run's identity.
    kinds += ["commit"] if kinds == ["change"] else []
    found = {f"{kind}:{text}": [run for run in runs if _KINDS[kind](run, text)] for kind in kinds}
    found = {spelling: matched for spelling, matched in found.items() if matched}
    if not found:
        labels = ((run.name, run.commit and run.commit[:8], run.branch) for run in runs)
        raise not_found("run", str(name), (label for each in labels for label in each if label))
    first, *others = found.values()
    if any(other != first for other in others):
        raise AmbiguousError(f"{name!r} names different runs; say which you mean:", list(found))
    if f"commit:{text}" in found:
        check_one_commit(first, text)
    return first


def check_one_commit(runs: Sequence[RunRow], prefix: str) -> None:
    commits = sorted({str(run.commit).lower() for run in runs}, key=lambda each: (len(each), each))
    if not set("*?") & set(prefix) and not all(map(commits[-1].startswith, commits)):
        raise AmbiguousError(f"{prefix!r} begins several commits; give more of it:", commits)
