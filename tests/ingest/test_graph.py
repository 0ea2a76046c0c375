"""Keeping the stored commit graph up to date, from whole and partial clones."""

import shutil


def test_a_repository_puts_an_old_book_right_and_says_what_moved(repo, book, results, cli):
    first, second, third = (repo.commit() for _ in range(3))
    repo.git("switch", "--detach", first)
    stray = repo.commit()
    repo.git("switch", "main")
    book.ingest([results({"a": 1}, commit=each) for each in (third, first, stray, second)])
    assert book.history("a").commits == [third, first, stray, second]
    assert book.ingest([], repo=repo.path).moved == {1: "moved within main", 3: "left main"}
    assert not book.ingest([], repo=repo.path).moved
    shutil.rmtree(repo.path)
    assert book.history("a").commits == [first, second, third]


def test_a_build_learns_of_a_merge_with_no_new_file(repo, measure, configured):
    book = configured('repo = "repo"')
    first = repo.commit()
    measure(1)
    repo.git("switch", "--create", "topic")
    second = repo.commit()
    measure(2)
    assert book.history("size").commits == [first]
    repo.git("branch", "--force", "main")
    book.build("site")
    assert book.history("size").commits == [first, second]


def test_a_commit_that_is_rebased_away_leaves_history(repo, measure, book):
    first = repo.commit()
    measure(1)
    repo.commit()
    measure(2)
    repo.git("commit", "--amend", "--allow-empty", "--message=Again", day=5)
    assert measure(3).moved == {2: "left main"}
    assert book.history("size").commits == [first, repo.git("rev-parse", "HEAD")]


def test_shallow_clones_say_what_is_missing_until_it_is_fetched(repo, measure, book):
    commits = []
    for number in range(3):
        repo.commit()
        commits.append(repo.commit())
        clone = repo.clone(f"clone{number}", "--depth=1")
        problems = measure(number, repo=clone.path).problems
        assert any("git fetch --unshallow" in each.remedy for each in problems)
    assert book.history("size").commits == commits
    clone.git("fetch", "--unshallow")
    assert not book.ingest([], repo=clone.path).problems
    assert book.history("size").commits == commits


def test_a_late_job_in_an_old_clone_does_not_move_main_back(repo, measure, book):
    first = repo.commit()
    old = repo.clone("old")
    second = repo.commit()
    measure(2)
    measure(1, repo=old.path)
    assert book.history("size").commits == [first, second]


def test_the_default_branch_is_the_repositorys(repo, measure, book):
    repo.git("switch", "--create", "stable")
    first = repo.commit()
    clone = repo.clone("clone")
    measure(1, repo=clone.path)
    clone.git("switch", "--create", "main")
    clone.commit()
    measure(2, repo=clone.path)
    assert book.history("size").commits == [first]


def test_a_gap_does_not_bring_back_a_commit_that_is_known_to_be_off_main(repo, measure, book):
    commits = []
    for _ in range(2):
        commits.append(repo.commit())
        measure(1)
    repo.git("switch", "--detach", "HEAD~1")
    repo.commit()
    measure(9)
    repo.git("switch", "main")
    for number in range(2):
        repo.commit()
        commits.append(repo.commit())
        assert not measure(2, repo=repo.clone(f"clone{number}", "--depth=1").path).moved
    assert book.history("size").commits == commits


def test_commits_that_were_rewritten_away_are_not_judged_or_blamed(repo, measure, book):
    for size in [100] * 6 + [200]:
        repo.commit()
        measure(size)
    repo.git("reset", "--hard", "HEAD~1")
    book.ingest([], repo=repo.path)
    assert not book.check("main").failed
    repo.git("switch", "--create", "topic")
    repo.commit()
    measure(130)
    repo.git("commit", "--amend", "--allow-empty", "--message=Again", day=20)
    measure(130)
    assert repo.git("rev-parse", "HEAD").startswith(book.check().regressions[0].since)


def test_uncommitted_edits_on_main_get_a_warning(repo, measure, write):
    write("repo/code.c", "old")
    repo.git("add", "code.c")
    repo.commit()
    write("repo/code.c", "new")
    assert any("code.c has uncommitted edits" in each.cause for each in measure(1).problems)


def test_the_wrong_repository_is_said_to_lack_every_commit(repo, book, results):
    repo.commit()
    book.ingest([results({"a": 1}, commit=digit * 40) for digit in "123"])
    [problem] = book.ingest([], repo=repo.path).problems
    assert "lacks the commit of 3 runs" in problem.cause
