import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import benchbook


def log():
    return Path("log").read_text().split()


def test_a_range_is_sampled_with_both_ends_and_not_measured_twice(project, commits, repo):
    made, book = commits(*range(100, 108)), project()
    done = book.measure(f"{made[0]}..main", every=3)
    assert log() == [made[i] for i in (0, 3, 6, 7)] == [run.commit for run in done.runs]
    assert book.history("BenchmarkWork").values == pytest.approx([100e-9, 103e-9, 106e-9, 107e-9])
    assert {(run.branch, run.meta["message"][:6]) for run in done.runs} == {("main", "Change")}
    again = book.measure("main~2..", repeat=2)
    assert (again.skipped, log()[4:]) == ([], [made[5], made[5], made[6], made[7]])
    assert book.measure().skipped == made[-1:]
    assert len(book.measure(force=True).runs) == 1
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_failures_are_recorded_with_their_output_until_the_commands_change(project, commits, cli):
    made = commits("echo 'no such header' >&2; exit 3", 100, "sleep 60", "true")
    book = project(setup="sh cost", more='timeout = "0.5s"')
    done = book.measure("..main")
    assert [(run.commit, dict(run.failed)) for run in sorted(done.runs, key=lambda r: r.order)][
        :3
    ] == [
        (made[0], {"BenchmarkWork": "setup exited with 3\nno such header"}),
        (made[1], {}),
        (made[2], {"BenchmarkWork": "setup timed out after 0.5 s"}),
    ]
    assert "left no results" in done.failed[made[3]]
    assert [each.verdict for each in book.check().absences] == ["failed"]
    assert len(book.measure("..main").skipped) == 4
    project(setup="echo mended; false")
    outcome = cli("measure", made[0])
    assert (outcome.exit_code, "    mended" in outcome.stderr) == (2, True)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_it_resumes_after_it_is_stopped_and_leaves_nothing_behind(how, project, commits, repo):
    hang = (
        'cd "$BENCHBOOK_PROJECT"; [ -e pid ] || { echo $$ > p; mv p pid; exec sleep 60; }; echo 5'
    )
    made, book = commits(100, hang, 102), project()
    with subprocess.Popen([sys.executable, "-m", "benchbook", "measure", "..main"]) as process:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(how)
    state = ["ps", "-o", "stat=", "-p", Path("pid").read_text().strip()]
    while subprocess.run(state, capture_output=True).stdout.strip()[:1] not in (b"", b"Z"):
        time.sleep(0.02)
    done = book.measure("..main")
    assert (done.skipped, done.failed, len(book.runs())) == (made[:1], {}, 3)
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_pairs_need_no_history_and_see_through_noise(project, commits, noisy, cli):
    [base] = commits(noisy(1000))
    commits(noisy(1200), branch="slow")
    commits(noisy(500))
    book = project(setup='echo built >> "$BENCHBOOK_PROJECT/builds"')
    done = book.measure("slow", against="main")
    assert (done.against, Path("builds").read_text().count("built")) == (base, 2)
    assert [each == base for each in log()[:4]] == [True, False, False, True]
    [result] = book.check().results
    assert (result.verdict, result.ratio) == ("regression", pytest.approx(1.2, abs=0.1))
    report = cli("check").stdout
    assert f"{base[:10]}, measured in turn with it, {len(done.runs) // 2} times" in report
    assert "    Benchbook-Accept: BenchmarkWork REASON" in report
    page = next(book.build().parent.glob(f"runs/*{done.runs[1].identity[:8]}*"))
    assert "regression" in page.read_text("utf-8")


def test_a_commit_against_itself_passes(project, commits, noisy):
    commits(noisy(1000))
    book = project()
    assert len(book.measure(against="HEAD", repeat=8).runs) == 16
    verdict = book.check()
    assert (verdict.failed, verdict.judged, verdict.baselines[0].pairs) == (False, 1, 8)


def test_pairs_stop_as_soon_as_they_agree_and_too_few_judge_nothing(project, commits, cli):
    commits(1000)
    commits(700, branch="fast")
    book = project()
    assert len(book.measure(against="main").runs) == 6
    assert book.check().counts == {"better": 1}
    assert book.measure(against="main", repeat=2).undecided == ["BenchmarkWork"]
    outcome = cli("check")
    assert (outcome.exit_code, "needs three pairs" in outcome.stderr) == (2, True)


def test_edits_are_named_and_left_alone(project, commits, write):
    commits(100)
    write("repo/cost", "echo 5")
    book = project()
    [warning] = book.measure().problems
    assert (warning.file, book.history("BenchmarkWork").values) == ("cost", [1e-7])
    assert Path("repo/cost").read_text() == "echo 5"


def test_a_worktree_that_is_out_of_reach_is_left_alone(project, commits, repo, write):
    commits(100)
    repo.git("worktree", "add", "--detach", Path("away/benchbook-measure-x/tree").resolve())
    # A file in its place stands in for another user's folder, or one outside this container.
    Path("away").rename("moved")
    write("away", "")
    assert len(project().measure().runs) == 1


def test_in_a_monorepo_the_commands_run_in_the_configs_folder(repo, write):
    command = """cp results.txt "$BENCHBOOK_OUT" """
    write("repo/results.txt", "BenchmarkRoot 1 5 ns/op\n")
    repo.git("add", ".")
    early = repo.commit()
    write("repo/.git/hooks/post-checkout", "#!/bin/sh\nfalse").chmod(0o755)
    config = write("repo/lib/benchbook.toml", f"repo = '..'\n[measure]\ncommand = '{command}'")
    write("repo/lib/results.txt", "BenchmarkLib 1 5 ns/op\n")
    repo.git("add", ".")
    repo.commit()
    with benchbook.open(config=config) as book:
        assert book.measure(machine="box").runs[0].machine == "box"
        assert "no folder lib" in book.measure(early, machine="box").failed[early]
        assert [each.name for each in book.benchmarks()] == ["BenchmarkLib"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "has no commit 'nowhere'"),
        (["--", "--all"], "has no commit '--all'"),
        (["main..main~1"], "put the older one first"),
        (["main~1...main"], "is not a range"),
        (["..main", "--against", "main"], "takes one commit"),
        (["--every", "0"], "at least 1"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, project, commits, cli):
    commits(1, 2)
    project()
    outcome = cli("measure", *arguments)
    assert (outcome.exit_code, message in outcome.stderr) == (2, True)


def test_pairs_on_a_slow_day_leave_the_history_alone(project, commits, write, cli):
    commits(*['cat "$BENCHBOOK_PROJECT/speed"'] * 8)
    book = project()
    write("speed", "1000")
    book.measure("..main")
    commits('cat "$BENCHBOOK_PROJECT/speed" # Again', branch="same")
    write("speed", "1200")
    book.measure(against="main")
    verdict = book.check()
    assert (verdict.counts, verdict.warnings, book.changes()) == ({"same": 1}, [], [])
    assert len(book.history("BenchmarkWork")) == 8


def test_a_regression_on_the_main_branch_is_listed_once_and_accepted_by_a_note(
    project, commits, cli
):
    *_, last = commits(1000, 1000, 1500)
    book = project()
    book.measure(against="HEAD~1")
    assert [each.status for each in book.check().findings] == ["regression"]
    assert f"benchbook note {last[:10]} --accept" in cli("check").stdout
    book.note(last, accept=True)
    assert book.check().counts == {"accepted": 1}


def test_a_change_that_repairs_its_base_can_pass_and_one_that_breaks_cannot(project, commits, cli):
    commits("exit 1")
    commits(1000, branch="repair")
    commits("exit 1 # Still", branch="broken")
    project(setup="sh cost")
    assert cli("measure", "repair", "--against", "main").exit_code == 0
    assert cli("check", "--allow-new", "--fail-on", "failed").exit_code == 0
    assert cli("measure", "broken", "--against", "repair").exit_code == 2


def test_every_file_that_the_command_leaves_is_part_of_one_run(project, commits):
    commits(1)
    table = "printf 'kernel,n,cycles\\nfft,64,900\\n' > own.csv"
    book = project(
        command=f'cd "$BENCHBOOK_OUT"; {table}; echo BenchmarkGo 1 5 ns/op > go.txt; date > log'
    )
    assert len(book.measure().runs) == 1
    assert sorted(row.value for row in book.measurements()) == [5e-9, 900]


def test_a_plain_table_in_a_subfolder_is_part_of_the_run(project, commits):
    commits(1)
    command = (
        'cd "$BENCHBOOK_OUT"; mkdir more; printf "what,score\\na,1\\n" > top.csv;'
        ' printf "what,score\\nb,2\\n" > more/deep.csv'
    )
    book = project(command=command)
    assert len(book.measure().runs) == 1
    assert sorted(row.value for row in book.measurements()) == [1, 2]
