import os
import socket
import subprocess
from datetime import UTC, datetime
from pathlib import Path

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


def test_a_days_runs_keep_their_order_under_a_pattern_with_only_the_day(configured, results):
    for hour in (13, 11, 12, 14):
        path = f"results/pi/2025-04-03_c0ffee{hour}/a.json"
        results({"a": hour}, path=path, date=f"2025-04-03T{hour}:00")
    book = configured(SOURCE)
    book.ingest()
    assert book.history("a").values == [11, 12, 13, 14]


def test_a_link_to_the_latest_results_neither_hides_nor_repeats_them(configured, results):
    path = results({"a": 1}, path="results/pi/2025-04-03_c0ffee/a.json")
    Path("results/latest").symlink_to(path.parent.resolve())
    book = configured(SOURCE)
    assert [run.commit for run in book.ingest("results").runs] == ["c0ffee"]


def test_a_file_whose_folder_misses_the_pattern_is_reported(configured, results, write):
    results({"a": 1}, path="results/pi/2025-04-03T10:20:30+02:00_abcd/a.json")
    results({"a": 1}, path="results/pi/2025-4-5_abcd/a.json")
    write("results/README.md", "Notes.")
    report = configured(SOURCE).ingest()
    assert [run.date.hour for run in report.runs] == [8]
    assert [problem.file for problem in report.problems] == ["results/pi/2025-4-5_abcd/a.json"]


def test_a_pull_requests_own_commit_stays_off_the_main_branch(
    book, results, github, write, monkeypatch
):
    event = write("event.json", {"pull_request": {"head": {"sha": "b2b2b2b2"}}})
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
    monkeypatch.setenv("GITHUB_HEAD_REF", "main")
    assert book.ingest(results({"a": 1}), commit="b2b2b2b2").runs[0].branch == "pr/7"


def test_only_a_branchs_own_commits_take_its_name(book, results, commit):
    base = commit("2020-01-01")
    subprocess.run(["git", "switch", "--quiet", "--create", "faster"], check=True)
    first, _ = commit("2020-01-02"), commit("2020-01-03")
    reports = [book.ingest(results({"a": 1}), repo=".", commit=each) for each in (base, first)]
    assert [report.runs[0].branch for report in reports] == [None, "faster"]


def test_head_is_another_commit_each_time(book, results, commit):
    path, hashes = results({"a": 1}, date=None), []
    for date in ("2020-01-01", "2020-01-02"):
        hashes.append(commit(date))
        book.ingest(path, repo=".", commit="HEAD")
    assert book.history("a").commits == hashes
    with pytest.raises(benchbook.Error, match="has no commit nosuch"):
        book.ingest(path, repo=".", commit="nosuch")


def test_a_file_much_older_than_the_checked_out_commit_gets_a_warning(book, results, commit):
    commit("2026-01-01")
    assert "older than the commit" in book.ingest(results({"a": 1}), repo=".").problems[0].cause
