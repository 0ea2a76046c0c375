"""On random repositories, history is in git's own order and changes blame the right commit."""

import random

import pytest


def random_repository(repo, rng):
    """Make merges, rebases, equal and skewed dates, tags and branches. Return every commit."""
    script, day = [], 100

    def commit(branch, *parents):
        nonlocal day
        day += rng.choice([0, 0, 1, 1, 1, 3])
        skewed = day + rng.choice([0, 0, 0, 0, -40, 25])
        mark = len(script) + 1
        links = "".join(f"{k} :{p}\n" for k, p in zip(("from", "merge"), parents, strict=False))
        script.append(
            f"commit refs/heads/{branch}\nmark :{mark}\n"
            f"committer A <a@example.invalid> {1_600_000_000 + skewed * 86400} +0000\n"
            f"data <<END\nCommit {mark}\nEND\n{links}\n"
        )
        return mark

    main = [commit("main")]
    while len(main) < 24:
        kind = rng.choice(["plain", "plain", "merge", "rebase", "unmerged"])
        if kind != "plain":
            name, tip = f"{kind}-{len(script)}", rng.choice(main[-6:])
            for _ in range(length := rng.randint(1, 3)):
                tip = commit(name, tip)
        if kind == "merge":
            main.append(commit("main", main[-1], tip))
        elif kind != "unmerged":
            for _ in range(length if kind == "rebase" else 1):
                main.append(commit("main", main[-1]))
    tags = [f"reset refs/tags/v{n}\nfrom :{rng.randint(1, len(script))}\n\n" for n in range(4)]
    repo.git("fast-import", "--quiet", input="".join(script + tags))
    commits = repo.git("rev-list", "--all").split()
    # What was rebased is on no branch any more.
    for name in repo.git("branch", "--list", "rebase-*", "--format=%(refname:short)").split():
        repo.git("branch", "-D", name)
    return commits


@pytest.mark.parametrize("seed", range(12))
def test_history_is_in_gits_order_and_the_culprit_is_found(seed, repo, book, results):
    rng = random.Random(seed)
    commits = random_repository(repo, rng)
    line = repo.git("rev-list", "--first-parent", "--reverse", "main").split()
    at = rng.randrange(8, len(line) - 6)
    skipped = set(rng.sample([*line[1:at], *line[at + 1 :]], 4))
    measured = [each for each in commits if each not in skipped]
    rng.shuffle(measured)

    def file(commit):
        time = (2 if line.index(commit) >= at else 1) if commit in line else rng.uniform(3, 9)
        date = f"2025-03-{rng.randint(1, 28):02}"
        name = commit[: rng.choice([8, 40])]
        return results({"a": time * rng.uniform(0.998, 1.002)}, commit=name, date=date)

    # The repository may be known before the runs, or only after them.
    for batch in (measured[:10], measured[10:30], measured[30:]):
        book.ingest(list(map(file, batch)), repo=rng.choice([None, repo.path]))
    book.ingest([], repo=repo.path)

    expected = [each[:8] for each in line if each not in skipped]
    assert [each[:8] for each in book.history("a").commits] == expected
    [change] = book.changes()
    previous = next(each for each in reversed(line[:at]) if each not in skipped)
    assert line[at].startswith(change.commit)
    assert previous.startswith(change.previous_commit)
    assert change.commits == int(
        repo.git("rev-list", "--count", "--first-parent", f"{previous}..{line[at]}")
    )
    assert change.unmeasured == change.commits - 1
    assert book.check(line[at]).failed
    assert not book.check(previous).failed
