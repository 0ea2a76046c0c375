"""CI providers: what each one's variables say about the job. Add a provider to `_PROVIDERS`."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from benchbook.dates import parse_date

_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(.+)/pr-\d+-\w+")


class PullRequest(NamedTuple):
    """A change that is proposed and not merged."""

    number: str
    head: str | None = None
    """The proposed commit. The job may check out a merge of it instead."""
    base: str | None = None
    """The branch that it is meant to join."""
    from_fork: bool = False


class Job(NamedTuple):
    """A CI job. Outside CI, every field is None."""

    trigger_commit: str | None = None
    """The commit that the provider checks out by default."""
    commit: str | None = None
    """The commit that the job is about. For a comment on a pull request it is not known."""
    commit_date: datetime | None = None
    branch: str | None = None
    tag: str | None = None
    pull_request: PullRequest | None = None
    default_branch: str | None = None
    hosted_runner: str | None = None
    """`os-arch`, on one of the provider's own short-lived runners."""

    @property
    def commits(self) -> list[str]:
        """The commits that the job may have measured, the default checkout first."""
        head = self.pull_request and self.pull_request.head
        return [each for each in (self.trigger_commit, self.commit, head) if each]


def current_job(environ: Mapping[str, str]) -> Job:
    """Describe the CI job that these environment variables belong to."""
    # CI sets the variables that do not apply to an empty string.
    variables = {name: value for name, value in environ.items() if value}
    return next((read(variables) for name, read in _PROVIDERS.items() if name in variables), Job())


def _github(variables: Mapping[str, str]) -> Job:
    """Read GitHub Actions. For several events, its commit and ref are only the default branch's."""
    get, event = variables.get, _github_event(variables)
    name, sha, ref = get("GITHUB_EVENT_NAME"), get("GITHUB_SHA"), get("GITHUB_REF_NAME")
    is_hosted = get("RUNNER_ENVIRONMENT") == "github-hosted"
    job = Job(
        trigger_commit=sha,
        commit=sha,
        branch=ref,
        default_branch=_text(event, "repository.default_branch"),
        hosted_runner=f"{get('RUNNER_OS')}-{get('RUNNER_ARCH')}".lower() if is_hosted else None,
    )
    if name == "workflow_run" and (head := _text(event, "workflow_run.head_sha")):
        job = job._replace(commit=head, branch=_text(event, "workflow_run.head_branch"))
        is_fork = _is_fork(event, "workflow_run.head_repository")
        if is_fork or (_text(event, "workflow_run.event") or "").startswith("pull_request"):
            number = _text(event, "workflow_run.pull_requests.0.number") or head[:10]
            base = _text(event, "workflow_run.pull_requests.0.base.ref")
            return job._replace(pull_request=PullRequest(number, head, base, is_fork))
        return job
    if name == "issue_comment" and (not event or _field(event, "issue.pull_request") is not None):
        proposed = PullRequest(_text(event, "issue.number") or "unknown", from_fork=True)
        return job._replace(commit=None, branch=None, pull_request=proposed)
    if name == "pull_request" and get("GITHUB_REF", "").startswith("refs/heads/"):
        # It was closed by merging, and the job is of the branch that it joined.
        return job
    if branch := get("GITHUB_HEAD_REF") or _text(event, "pull_request.head.ref"):
        head = _text(event, "pull_request.head.sha")
        number = _text(event, "pull_request.number") or (ref or "").partition("/")[0]
        base = get("GITHUB_BASE_REF") or _text(event, "pull_request.base.ref")
        proposed = PullRequest(number, head, base, _is_fork(event, "pull_request.head.repo"))
        commit = head if name == "pull_request_target" else sha
        return job._replace(commit=commit, branch=branch, pull_request=proposed)
    if queued := _QUEUE_BRANCH.fullmatch(ref or ""):
        return job._replace(pull_request=PullRequest("queue", sha, queued[1]))
    return job._replace(branch=None, tag=ref) if get("GITHUB_REF_TYPE") == "tag" else job


def _github_event(variables: Mapping[str, str]) -> Any:
    try:
        return json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return None


def _field(event: Any, path: str) -> Any:
    """Return the value at a dotted path of the event, or None."""
    try:
        for key in path.split("."):
            event = event[int(key) if key.isdecimal() else key]
    except (LookupError, TypeError):
        return None
    return event


def _text(event: Any, path: str) -> str | None:
    return str(value) if (value := _field(event, path)) else None


def _is_fork(event: Any, repository: str) -> bool:
    names = [_text(event, f"{each}.full_name") for each in (repository, "repository")]
    return all(names) and names[0] != names[1]


def _gitlab(variables: Mapping[str, str]) -> Job:
    """Read GitLab CI, with merge requests and the pull requests of a mirrored repository."""
    get = variables.get
    date, arch = get("CI_COMMIT_TIMESTAMP"), get("CI_RUNNER_EXECUTABLE_ARCH", "")
    is_hosted = "runners-manager.gitlab.com" in get("CI_RUNNER_DESCRIPTION", "")
    job = Job(
        trigger_commit=get("CI_COMMIT_SHA"),
        commit=get("CI_COMMIT_SHA"),
        commit_date=parse_date(date) if date else None,
        branch=get("CI_COMMIT_BRANCH"),
        tag=get("CI_COMMIT_TAG"),
        default_branch=get("CI_DEFAULT_BRANCH"),
        hosted_runner=arch.replace("/", "-") or None if is_hosted else None,
    )
    for prefix in ("CI_MERGE_REQUEST", "CI_EXTERNAL_PULL_REQUEST"):
        if branch := get(f"{prefix}_SOURCE_BRANCH_NAME"):
            head = get(f"{prefix}_SOURCE_BRANCH_SHA") or job.commit
            base = get(f"{prefix}_TARGET_BRANCH_NAME")
            is_fork = get(f"{prefix}_SOURCE_PROJECT_ID") != get(f"{prefix}_PROJECT_ID")
            proposed = PullRequest(get(f"{prefix}_IID", "unknown"), head, base, is_fork)
            return job._replace(branch=branch, pull_request=proposed)
    return job


_PROVIDERS = {"GITHUB_ACTIONS": _github, "GITLAB_CI": _gitlab}
"""Each provider's reader, by the variable that it always sets."""
