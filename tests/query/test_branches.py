"""Long-lived branches, bases, tags and ranges, in one repository."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import benchbook


@pytest.fixture
def book(configured):
    return configured('branches = ["release/*"]')


@pytest.fixture
def project(repo, measure_commits):
    """`main` shrinks from 100 to 60 after v1.0. `release/1.0` leaves it there, and grows to 110."""
    shared = measure_commits(*[100] * 6)
    repo.git("tag", "--annotate", "--message=One", "v1.0")
    repo.git("branch", "release/1.0")
    main = measure_commits(None, None, *[60] * 6)
    repo.git("tag", "v1.1")
    repo.git("switch", "release/1.0")
    release = measure_commits(*[110] * 6)
    repo.git("switch", "main")
    return SimpleNamespace(shared=shared, main=main, release=release)


def test_a_long_lived_branch_has_its_own_history_gate_and_changes(project, book):
    assert book.history("size").commits == project.shared + project.main[2:]
    assert book.history("size", branch="release/1.0").commits == project.shared + project.release
    [change] = book.changes(branch="release/1.0")
    assert (change.commit, change.steps[0].ratio) == (project.release[0], pytest.approx(1.1))
    assert change.title.endswith(" Size 110")
    [regression] = book.check(project.release[0]).regressions
    assert (regression.before, regression.after) == (100, 110)


@pytest.mark.parametrize(
    ("start", "size", "base", "level"),
    [
        ("release/1.0", 110, "release/1.0", 110),
        ("release/1.0", 165, "release/1.0", 110),
        ("main", 100, "main", 60),
        ("v1.0", 100, "main", 100),
    ],
)
def test_a_branch_is_judged_at_its_merge_base(
    start, size, base, level, project, repo, measure, book
):
    repo.git("switch", "--create", "topic", start)
    repo.commit()
    measure(size)
    verdict = book.check()
    assert (verdict.failed, verdict.results[0].after) == (size > level, size)
    [baseline] = verdict.baselines
    assert (baseline.branch, baseline.commit) == (base, repo.git("rev-parse", "HEAD~1"))


def test_base_overrides_the_nearest_branch(project, repo, measure, cli):
    repo.git("switch", "--create", "topic", "release/1.0")
    repo.commit()
    measure(110)
    assert cli("check").exit_code == 0
    outcome = cli("check", "--base", "main")
    assert outcome.exit_code == 1
    assert f"main at {project.shared[-1][:7]}" in outcome.stdout


def test_revisions_name_runs(project, book):
    assert [each.ratio for each in book.compare("v1.0", "v1.1")] == [0.6]
    assert [run.commit for run in book.runs(commit="v1.1~2")] == [project.main[-3]]
    with pytest.raises(benchbook.NotFoundError, match=project.shared[-1][:7]):
        book.compare("v1.1~6", "v1.1")


def test_a_change_over_several_commits_blames_none(project, book, cli):
    [change] = book.changes("v1.0..v1.1")
    assert (change.commits, change.unmeasured, change.message) == (3, 2, "")
    assert "3 commits, 2 not measured" in cli("changes").stdout
    assert not book.changes("..v1.0")
    assert not book.changes("v1.1~5..")


def test_since_and_until_filter_on_the_printed_date(project, book):
    [change] = book.changes()
    day = change.date.date().isoformat()
    assert book.changes(since=day, until=day) == [change]


def test_the_site_follows_each_branch(project, book):
    book.build("site")
    changes = Path("site/changes.html").read_text("utf-8")
    on_main, on_release = changes.split("On release/1.0")
    assert "3 commits, 2 not measured" in on_main
    assert "Size 60" not in on_main
    assert "Size 110" in on_release
    [page] = Path("site/benchmarks").glob("size*.html")
    assert re.findall(r">(v1\.\d)</text>", page.read_text("utf-8")) == ["v1.1", "v1.0"]
    [address] = set(re.findall(r'href="(runs/[^"#]+)#change', on_release))
    assert "<td>100 B<td>+10" in Path("site", address).read_text("utf-8")
