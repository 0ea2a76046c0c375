import os
import socket
import subprocess
from datetime import UTC, datetime

import pytest

import benchbook

SOURCE = '[[sources]]\npath = "results/{machine}/{date}_{commit}/*.json"\n'


@pytest.fixture
def github(monkeypatch):
    variables = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_SHA": "c1c1c1c1",
        "GITHUB_REF_NAME": "7/merge",
        "GITHUB_HEAD_REF": "faster",
        "RUNNER_ENVIRONMENT": "github-hosted",
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "ARM64",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def commit():
    def git(*arguments, **environment):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.check_output(command, env=os.environ | environment, text=True).strip()

    def commit(date):
        git(
            "commit",
            "--allow-empty",
            "--no-gpg-sign",
            "-m",
            "Tune",
            GIT_COMMITTER_DATE=f"{date}T00:00:00Z",
        )
        return git("rev-parse", "HEAD")

    git("init", "--initial-branch=main")
    return commit


def test_a_path_pattern_labels_its_files(configured, results):
    results({"a": 1}, path="results/pi_5/2024-05-06_abc_1/x.json", machine="host")
    results({"a": 1}, path="results/stray.json")
    [run] = configured(SOURCE).ingest().runs
    assert (run.machine, run.date, run.commit) == (
        "pi_5",
        datetime(2024, 5, 6, tzinfo=UTC),
        "abc_1",
    )


def test_a_file_named_outright_takes_its_pattern_too(configured, results):
    path = results({"a": 1}, path="results/pi5/20240506_abcd/x.json")
    book = configured(SOURCE)
    assert book.ingest(path).runs[0].machine == "pi5"
    assert not book.ingest().runs


def test_other_fields_are_metadata_and_a_folder_covers_its_files(configured, results):
    results({"a": 1}, path="r/deep/er/gcc-13/in/x.json")
    [run] = configured('[[sources]]\npath = "r/**/gcc-{gcc}"\nsuite = "s"').ingest().runs
    assert run.meta == {"gcc": "13"}


def test_a_source_with_no_file_is_reported(configured):
    assert "no file matches" in configured(SOURCE).ingest().problems[0].cause


def test_first_wins_option_pattern_file_config(configured, results):
    book = configured(f'machine = "config"\n{SOURCE}')
    patterned = results({"a": 1}, path="results/pattern/20240506_abcd/x.json", machine="file")
    reports = [
        book.ingest(patterned, machine="option"),
        book.ingest(patterned),
        book.ingest(results({"a": 1}, machine="file")),
        book.ingest(results({"a": 1})),
    ]
    assert [report.runs[0].machine for report in reports] == ["option", "pattern", "file", "config"]


def test_with_no_labels_the_machine_is_default_and_the_date_is_the_files(book, results):
    path = results({"a": 1}, date=None)
    os.utime(path, (86400, 86400))
    report = book.ingest(path)
    assert (report.runs[0].machine, report.runs[0].date) == (
        "default",
        datetime(1970, 1, 2, tzinfo=UTC),
    )
    assert [(p.severity, "no date" in p.cause) for p in report.problems] == [("warning", True)]


def test_an_ambiguous_date_is_refused(book, results):
    with pytest.raises(benchbook.Error, match="day first or month first"):
        book.ingest(results({"a": 1}), date="03/04/2025")


def test_benchmark_renames_a_lone_benchmark_only(book, results):
    book.ingest(results({"a": 1}), benchmark="gemm/8")
    report = book.ingest(results({"b": 1, "c": 1}), benchmark="gemm/8")
    assert [each.name for each in book.benchmarks()] == ["b", "c", "gemm/8"]
    assert "was not used" in report.problems[0].cause


def test_ci_labels_new_runs_and_is_no_part_of_identity(book, results, github, monkeypatch):
    path = results({"a": 1}, machine=socket.gethostname())
    [run] = book.ingest(path).runs
    assert (run.machine, run.commit, run.branch) == ("linux-arm64", "c1c1c1c1", "faster")
    monkeypatch.setenv("GITHUB_SHA", "d2d2d2d2")
    assert not book.ingest(path).runs


def test_ci_leaves_another_host_and_an_older_commit_alone(book, results, github):
    [run] = book.ingest(results({"a": 1}, machine="board", commit="0ld0ld")).runs
    assert (run.machine, run.commit, run.branch) == ("board", "0ld0ld", None)


def test_a_repository_orders_back_filled_runs_by_commit_date(book, results, commit):
    old, new = commit("2020-01-01"), commit("2020-02-01")
    [run] = book.ingest(results({"a": 2}), repo=".").runs
    assert (run.commit, run.branch, run.meta["message"]) == (new, "main", "Tune")
    book.ingest(results({"a": 1}), repo=".", commit=old[:7])
    assert book.history("a").commits == [old, new]


def test_a_folder_that_is_no_repository_is_refused(book, results):
    with pytest.raises(benchbook.Error, match="not a git repository"):
        book.ingest(results({"a": 1}), repo="absent")
