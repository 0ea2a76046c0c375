"""Whatever starts a CI job, only the main branch's own commits enter its history."""

from types import SimpleNamespace

import pytest

OURS, FORK = {"full_name": "us/project"}, {"full_name": "them/project"}


@pytest.fixture
def project(repo, measure_commits):
    """Three measured commits of `main`, and an unmerged one of `topic`."""
    main = measure_commits(100, 100, 100)
    repo.git("switch", "--create", "topic", main[1])
    topic = repo.commit()
    repo.git("switch", "main")
    return SimpleNamespace(main=main, topic=topic)


@pytest.fixture
def github(monkeypatch, write):
    def github(name, sha, ref, event=None, **more):
        payload = {"repository": OURS | {"default_branch": "main"}} | (event or {})
        variables = {
            "ACTIONS": "true",
            "EVENT_NAME": name,
            "EVENT_PATH": str(write("event.json", payload).resolve()),
            "SHA": sha,
            "REF": f"refs/{ref}",
            "REF_NAME": ref.partition("/")[2],
            "REF_TYPE": "tag" if ref.startswith("tags/") else "branch",
        }
        for key, value in (variables | more).items():
            monkeypatch.setenv(f"GITHUB_{key}", value)

    return github


def events(project):
    """Return GitHub's variables for each kind of job that measures the unmerged commit."""
    tip, topic = project.main[-1], project.topic

    def proposal(branch, source):
        head = {"sha": topic, "ref": branch, "repo": source}
        return {"pull_request": {"number": 7, "head": head, "base": {"ref": "main"}}}

    def workflow(branch, source):
        run = {"head_sha": topic, "head_branch": branch, "head_repository": source}
        return {"workflow_run": run | {"event": "pull_request", "pull_requests": []}}

    comment = {"issue": {"number": 7, "pull_request": {}}}
    return {
        "push": ("push", topic, "heads/topic"),
        "dispatch": ("workflow_dispatch", topic, "heads/topic"),
        "pull request": ("pull_request", topic, "pull/7/merge", proposal("topic", OURS)),
        "fork's main": ("pull_request", topic, "pull/7/merge", proposal("main", FORK)),
        "target": ("pull_request_target", tip, "heads/main", proposal("topic", FORK)),
        "comment": ("issue_comment", tip, "heads/main", comment),
        "workflow run": ("workflow_run", tip, "heads/main", workflow("topic", OURS)),
        "fork's workflow run": ("workflow_run", tip, "heads/main", workflow("main", FORK)),
        "queue": ("merge_group", topic, f"heads/gh-readonly-queue/main/pr-7-{tip}"),
        "tag": ("push", topic, "tags/v0.9.1"),
    }


KINDS = list(events(SimpleNamespace(main=["a"], topic="b")))


@pytest.mark.parametrize("has_repo", [True, False], ids=["repo", "no repo"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_unmerged_commit_stays_out(kind, has_repo, project, github, repo, measure, book):
    repo.git("switch", "--detach", project.topic)
    github(*events(project)[kind])
    [run] = measure(150, repo=repo.path if has_repo else None).runs
    assert book.history("size").commits == project.main
    # A comment's event does not say which commit the job checks out.
    assert run.commit == (None if kind == "comment" and not has_repo else project.topic)


def test_a_dispatch_on_main_that_checks_out_another_commit(project, github, repo, measure, book):
    repo.git("switch", "--detach", project.topic)
    github("workflow_dispatch", project.main[-1], "heads/main")
    measure(150)
    assert book.history("size").commits == project.main


def test_a_tag_of_mains_own_commit_enters_its_history(project, github, repo, measure, book):
    tagged = repo.commit()
    repo.git("switch", "--detach")
    github("push", tagged, "tags/v1")
    measure(100)
    assert book.history("size").commits == [*project.main, tagged]


def test_ci_names_the_default_branch(github, measure, book):
    for sha, branch in (("a" * 40, "trunk"), ("b" * 40, "main")):
        github("push", sha, f"heads/{branch}", {"repository": {"default_branch": "trunk"}})
        measure(100, repo=None)
    assert book.history("size").commits == ["a" * 40]


@pytest.mark.parametrize("source", ["topic", "main"])
def test_a_merge_request_stays_out_and_names_its_target(
    source, project, monkeypatch, measure, book
):
    variables = {
        "GITLAB_CI": "true",
        "CI_COMMIT_SHA": project.topic,
        "CI_DEFAULT_BRANCH": "main",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": source,
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "stable",
    }
    for key, value in variables.items():
        monkeypatch.setenv(key, value)
    [run] = measure(150, repo=None).runs
    assert (run.branch, run.meta["base_branch"]) == (source.replace("main", "pr/7"), "stable")
    assert book.history("size").commits == project.main


def test_check_never_judges_another_jobs_commit(project, github, measure, cli):
    github("push", "a" * 40, "heads/main")
    measure(100, repo=None)
    github("push", "b" * 40, "heads/main")
    outcome = cli("check", "--allow-new")
    assert outcome.exit_code == 2
    assert "bbbbbbb" in outcome.stderr


def test_check_in_ci_never_judges_what_was_ingested_elsewhere(project, github, cli):
    github("push", "b" * 40, "heads/main")
    assert cli("check", "--allow-new").exit_code == 2


def test_a_push_after_the_merge_queue_enters_history(github, measure, book):
    github("merge_group", "a" * 40, f"heads/gh-readonly-queue/main/pr-7-{'b' * 40}")
    measure(100, repo=None)
    github("push", "a" * 40, "heads/main")
    measure(100, repo=None)
    assert book.history("size").commits == ["a" * 40]


def test_a_comments_job_is_judged_though_main_once_gave_the_same_bytes(
    project, github, measure, book
):
    github(*events(project)["comment"])
    measure(100, repo=None)
    assert [run.branch for run in book.check().runs] == ["pr/7"]


def test_a_default_checkout_that_is_not_the_jobs_commit_is_named(project, github, measure):
    github(*events(project)["target"])
    assert any("--commit" in each.remedy for each in measure(100).problems)


def test_a_shallow_trial_merge_shows_where_its_base_is(project, github, repo, measure, book):
    repo.git("switch", "--create", "merge", project.main[0])
    repo.git("merge", "--no-ff", "--no-edit", "topic", day=9)
    clone = repo.clone("clone", "--depth=1")
    head = {"sha": project.topic, "ref": "topic", "repo": OURS}
    event = {"pull_request": {"number": 7, "head": head, "base": {"ref": "stable"}}}
    github("pull_request", clone.git("rev-parse", "HEAD"), "pull/7/merge", event)
    measure(100, repo=clone.path)
    assert [each.commit for each in book.check().baselines] == [project.main[0]]
