"""`Benchbook-Accept` trailers, in a real repository."""

import pytest

TRAILER = "Explain it\n\nBenchbook-Accept: si*e A new feature"


@pytest.fixture
def slower(repo, measure_commits, write):
    """Make a branch of two commits, with this message on the second. Give both."""
    measure_commits(*[100] * 6)

    def slower(message=TRAILER):
        repo.git("checkout", "-b", "feature")
        made = []
        for name, text in (("code", "Add a feature"), ("docs", message)):
            write(f"repo/{name}", name)
            repo.git("add", name)
            made.append(repo.commit(text))
        return made

    return slower


def verdicts(book):
    return [each.verdict for each in book.check().results]


def test_a_failing_pull_request_is_told_the_line_that_accepts_it(slower, measure, book, cli, repo):
    slower("Explain it")
    measure(150)
    outcome = cli("check")
    assert (outcome.exit_code, "benchbook note" in outcome.stdout) == (1, False)
    repo.commit(f"Accept it\n\n{outcome.stdout.splitlines()[-1].strip()}")
    repo.commit("Go on")
    measure(150)
    assert verdicts(book) == ["accepted"]


@pytest.mark.parametrize("landing", ["merge", "squash", "rebase", "rebase, each measured"])
def test_it_holds_on_the_base_but_not_for_a_later_regression(landing, slower, repo, measure, book):
    slower()
    repo.git("checkout", "main")
    repo.commit("Other work")
    measure(100)
    if landing == "merge":
        repo.git("merge", "--no-edit", "feature", day=20)
    elif landing == "squash":
        repo.git("merge", "--squash", "feature")
        repo.git("commit", "--no-edit", day=20)
    else:
        repo.git("rebase", "main", "feature", day=20)
        repo.git("checkout", "main")
        if "each" in landing:
            repo.git("merge", "--ff-only", "feature~1")
            measure(150)
            assert verdicts(book) == ["accepted"]
        repo.git("merge", "--ff-only", "feature")
    repo.git("branch", "-D", "feature")
    measure(150)
    assert not book.check().failed
    for day in range(21, 27):
        repo.commit(day=day)
        measure(150 if day < 26 else 200)
    assert verdicts(book) == ["regression"]
    first, second = book.changes()
    assert (first.status, second.status) == ("accepted", "open")
    assert [note.text for note in first.notes] == ["A new feature"]


def test_it_accepts_neither_another_pull_request_nor_an_earlier_regression(
    slower, repo, measure, book
):
    slower()
    repo.git("checkout", "main")
    for _ in range(4):
        repo.commit()
        measure(120)
    repo.git("merge", "--no-edit", "feature", day=20)
    measure(120)
    assert [each.status for each in book.changes()] == ["open"]
    repo.git("checkout", "-b", "other")
    repo.commit(day=21)
    measure(200)
    assert verdicts(book) == ["regression"]


def test_a_glob_that_matches_nothing_is_pointed_out(slower, measure, book):
    slower("Explain it\n\nbenchbook-accept: it is a new feature")
    measure(150)
    verdict = book.check()
    assert verdict.failed
    assert "accepts 'it', which matches no benchmark" in verdict.warnings[0]
