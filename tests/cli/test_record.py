import mmap
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from benchbook.profiling import PMUCounter, UnavailableError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

COUNT_RUNS = ("sh", "-c", "echo >> runs")


def touching(pages):
    code = (
        f"import mmap; m = mmap.mmap(-1, {pages} * mmap.PAGESIZE)\n"
        "m.madvise(mmap.MADV_NOHUGEPAGE)\n"
        "for at in range(0, len(m), mmap.PAGESIZE): m[at] = 1"
    )
    return sys.executable, "-I", "-S", "-c", code


def test_it_warms_up_repeats_and_labels(cli, book, one):
    labels = ["--machine", "pi5", "--suite", "tools", "--meta", "cc=gcc", "--commit", "abc1234"]
    result = cli("record", "--repeat", 3, "--warmup", 2, *labels, "--", *COUNT_RUNS)
    assert (result.exit_code, Path("runs").read_text()) == (0, "\n" * 5)
    row, [run] = one(counter="time"), book.runs()
    assert (row.benchmark, row.suite, len(row.samples)) == ("sh -c 'echo >> runs'", "tools", 3)
    assert (run.machine, run.commit, run.meta["cc"]) == ("pi5", "abc1234", "gcc")
    assert {"os", "architecture", "cores", "command"} <= run.meta.keys()
    assert "page faults" in result.stdout


def test_a_password_reaches_the_command_and_not_the_book(cli, book, one):
    script = ("sh", "-c", 'echo "$0" > told', "postgresql://me:sesame@/db")
    cli("record", "--repeat", 1, "--", *script)
    assert Path("told").read_text() == "postgresql://me:sesame@/db\n"
    assert "me:***@" in one(counter="time").benchmark == book.runs()[0].meta["command"]


def test_there_is_no_shell(cli):
    assert cli("record", "--repeat", 1, "touch", "$HOME; *", "-m").exit_code == 0
    assert Path("$HOME; *").exists()


@pytest.mark.parametrize(
    ("instrument", "counter"), [("resource_usage", "page faults"), ("page-faults:u",) * 2]
)
def test_the_figures_are_the_commands_own(cli, one, instrument, counter):
    try:
        PMUCounter(counter) if instrument == counter else None
    except UnavailableError as error:
        pytest.skip(str(error))
    for pages in (1000, 4000):
        options = ["--repeat", 2, "--instruments", instrument, "--benchmark", pages]
        cli("record", *options, "--", *touching(pages))
    few, many = (one(str(pages), counter).samples for pages in (1000, 4000))
    assert [each - few[0] for each in many] == pytest.approx([3000, 3000], rel=0.02)
    assert 1000 < few[0] < 3000


def test_peak_memory_is_never_benchbooks_own(cli, book, one):
    cli("record", "--repeat", 1, "--benchmark", "large", "--", *touching(4000))
    assert 0 < one("large", "peak memory").value - 4000 * mmap.PAGESIZE < 16e6
    result = cli("record", "--repeat", 2, "--", "true")
    assert result.stderr.count("warning: peak memory was left out") == 1
    assert "peak memory" not in {row.counter for row in book.measurements(benchmark="true")}


@pytest.mark.parametrize(
    ("script", "reason"),
    [("test -e once && exit 3; touch once", "exit status 3"), ("kill -9 $$", "signal 9 (Killed)")],
)
def test_a_failing_command_is_a_failed_benchmark(cli, book, script, reason):
    result = cli("record", "--benchmark", "b", "--", "sh", "-c", script)
    assert (result.exit_code, reason in result.stderr) == (2, True)
    assert ([run.failed for run in book.runs()], list(book.measurements())) == ([{"b": reason}], [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "./absent"], "cannot run './absent': no such file"),
        (["--date", "soon", *COUNT_RUNS], "not a date"),
        (["--repo", ".", *COUNT_RUNS], "not a git repository"),
        (["--instruments", "wall_clok", *COUNT_RUNS], "use wall_clock_timer"),
        (["--instruments", "none", *COUNT_RUNS], "nothing to measure"),
        (["--instruments", "mali", *COUNT_RUNS], "MaliCounter(pid)"),
        (["--repeat", 0, *COUNT_RUNS], "--repeat"),
    ],
)
def test_bad_use_runs_and_stores_nothing(cli, book, arguments, message):
    result = cli("record", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert (list(book.runs()), Path("runs").exists()) == ([], False)


def test_the_commit_is_that_of_the_repository_here(cli, book, write):
    def git(*arguments):
        person = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *person, *arguments], text=True).strip()

    git("init", "--quiet", "--initial-branch=topic")
    git("add", write("code.c", "1"))
    git("commit", "--quiet", "--message", "Begin")
    cli("record", "--repeat", 1, "true")
    write("code.c", "2")
    cli("record", "--repeat", 1, "true")
    cli("record", "--repeat", 1, "--commit", "abc1234", "true")
    clean, edited, other = sorted(book.runs(), key=lambda run: run.id)
    head = git("rev-parse", "HEAD")
    assert (clean.commit, clean.branch, clean.machine) == (head, "topic", socket.gethostname())
    assert ["tree" in run.meta for run in (clean, edited)] == [False, True]
    assert (other.commit, other.branch) == ("abc1234", None)
