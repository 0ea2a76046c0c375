"""`check`, `changes` and the site show the same findings, counted as a person would."""

import random
import re
from pathlib import Path

import pytest

import benchbook


def suite(speed, slowed=None, count=20):
    dice = random.Random(speed)
    return {
        f"b{n}": (n + 1) * speed * (slowed or {}).get(n, 1) * dice.gauss(1, 0.01)
        for n in range(count)
    }


@pytest.fixture
def runners():
    """The speeds of a pool of runners that differ by up to 60%."""
    dice = random.Random(5)
    return lambda count: [
        dice.choice([1, 1, 1.25, 1.6]) * dice.gauss(1, 0.001) for _ in range(count)
    ]


def test_counters_sizes_and_machines_echo_one_finding(book, add, noisy, commit):
    for number, level in enumerate(noisy(1, 0.002, 12) + noisy(2, 0.002, 1)):
        for machine in ("left", "right"):
            figures = {"f/10": level, "f/90": 9 * level**1.1, "other": 1}
            add(figures, machine=machine, commit=commit(number))
    [finding], [change] = book.check().findings, book.changes()
    assert (finding.name, finding.status, len(finding.echoes)) == ("f/90", "regression", 3)
    assert [(each.title, each.status) for each in change.findings] == [(finding.title, "open")]


def test_a_regression_has_one_size_and_one_status_everywhere(book, add, noisy, cli):
    add(*noisy(1, 0.005, 20), 3.2, 4, 4, 4.1, 4.9)
    sizes = [f.size for change in book.changes() for f in change.findings if f.status == "open"]
    verdict = book.check()
    assert sorted(each.size for each in verdict.findings) == sorted(sizes)
    book.build("site")
    pages = [*Path("site").glob("*.html"), *Path("site").glob("[rb]*/*.html")]
    shown = {s for p in pages for s in re.findall('class="n size">([^<]*)', p.read_text("utf-8"))}
    assert shown == set(sizes)
    assert f">{len(sizes)} open regression" in Path("site/badges/status.svg").read_text("utf-8")
    for change in book.changes():
        book.note(change.id, accept=True)
    book.build("site")
    assert "no open regression" in Path("site/badges/status.svg").read_text("utf-8")
    assert cli("check", "--strict").exit_code == 0


def test_an_earlier_run_is_judged_by_what_was_known_then(book, add, noisy):
    add(*noisy(1, 0.005, 20), *noisy(1.3, 0.005, 8), *noisy(1, 0.005, 8))
    assert [each.status for each in book.changes()] == ["reverted", "lasting"]
    assert [each.status for each in book.check(25).findings] == ["open"]


def test_a_slowdown_of_everything_is_one_finding(book, add, noisy, cli):
    add(*map(suite, noisy(1, 0.002, 20)), suite(1.21))
    [finding] = book.check().findings
    assert re.fullmatch(r"all 20 benchmarks \+2\d\.\d%: the commit or the runner", finding.title)
    printed = cli("check").stdout
    assert finding.title in printed
    assert finding.lead.readable(finding.lead.after) in printed
    add(*map(suite, noisy(1.21, 0.002, 10)))
    [change] = book.changes()
    assert [(each.name, each.status) for each in change.findings] == [("all 20 benchmarks", "open")]


def test_one_step_shows_through_a_mixed_pool_of_runners(book, add, runners, commit):
    add(*map(suite, runners(60)), *(suite(each, {7: 1.15}) for each in runners(20)))
    [change] = book.changes()
    [finding] = change.findings
    assert (change.commit, change.status, finding.name) == (commit(60), "open", "b7")
    assert (finding.ratio, finding.remarks) == (pytest.approx(1.15, 0.02), ["beside the others"])


def test_a_pull_requests_report_gives_mains_regressions_one_line(add, noisy, cli):
    add(*({"old": x, "new": 1} for x in noisy(1, 0.005, 20) + noisy(2, 0.005, 5)))
    add({"old": 2, "new": 1.5}, branch="mine")
    printed = cli("check").stdout
    assert "already has 1 open regression" in printed
    assert not re.search(r"^  old ", printed, re.MULTILINE)
    assert re.search(r"^  old ", cli("check", "--strict").stdout, re.MULTILINE)


def test_it_says_how_small_a_step_each_series_can_show(book, add, noisy, cli):
    add(
        *(
            {"calm": x, "wild": y}
            for x, y in zip(noisy(1, 0.005, 40), noisy(1, 0.4, 40), strict=True)
        )
    )
    verdict = book.check()
    assert {e.benchmark: e.sensitivity for e in verdict.results}["calm"] == pytest.approx(0.05)
    assert [each.benchmark for each in verdict.too_noisy] == ["wild"]
    assert re.search(r"Too noisy to be gated\n.*\n.*\nwild", cli("check").stdout)


def test_a_time_of_zero_is_a_fault_and_no_gain(book, add, noisy, cli):
    add(*({"a": x, "b": 1} for x in [*noisy(1, 0.005, 12), 0, 0, 0, 0]))
    assert (book.check().counts, book.changes()) == ({"same": 1, "failed": 1}, [])
    assert "A time of zero" in cli("check").stdout
    assert cli("check", "--fail-on", "failed").exit_code == 1


def test_fail_on(book, add, cli):
    add(*[{"a": 1, "b": 1}] * 6, {"a": 1})
    statuses = [
        cli("check", "--fail-on", k).exit_code for k in ("failed", "vanished,failed", "gone")
    ]
    assert statuses == [0, 1, 2]
    with pytest.raises(benchbook.Error, match="choose from"):
        book.check(fail_on=["better"])


def random_series(dice, length):
    """Return values with steps, slopes and spikes: exact, noisy, huge, tiny or around zero."""
    level = dice.choice([1, 1, 1, 5, 1e-300, 1e200, 0, -3])
    noise, slope, values = dice.choice([0, 0, 0.003, 0.03, 0.3]), 1, []
    for _ in range(length):
        if dice.random() < 0.08:
            level = dice.choice([level * 1.1, level * 3, level / 3, level / 1.1, level + 1, 0])
        slope = dice.choice([1, 1, 1.02, 0.98]) if dice.random() < 0.05 else slope
        level *= slope
        values.append(level * dice.lognormvariate(0, noise) * dice.choice([1] * 30 + [4]))
    return values


@pytest.mark.parametrize("seed", range(8))
def test_on_any_history_check_and_changes_agree(seed, book, add):
    dice = random.Random(seed)
    length, names = dice.randint(2, 70), [f"b{n}" for n in range(dice.choice([1, 3, 12]))]
    columns = [random_series(dice, length) for _ in names]
    speeds = [dice.choice([1, 1.5]) if seed % 2 else 1 for _ in range(length)]
    runs = [
        {name: column[n] * speed for name, column in zip(names, columns, strict=True)}
        for n, speed in enumerate(speeds)
    ]
    last = add(*runs, entry={"unit": dice.choice(["s", "s", "B", "B/s"])})
    add(runs[0], branch="mine", entry={"unit": book.counters()[0].unit})
    listed = [f for change in book.changes() for f in change.findings if f.status == "open"]
    checked = [f for f in book.check(last).findings if f.status in ("open", "regression")]
    assert sorted((f.change, f.title) for f in checked) == sorted(
        (f.change, f.title) for f in listed
    )
    assert len(book.check().results) == len(book.check(baseline=1).results) == len(names)
    assert book.build("site").is_file()


@pytest.mark.parametrize("speeds", [(1, 1, 1.25, 1.6), (1, 1.3)])
def test_a_slowdown_of_a_mixed_pool_stays_open(book, add, speeds):
    dice = random.Random(1)
    add(
        *(
            suite(dice.choice(speeds) * dice.gauss(1, 0.001) * (1 + 0.3 * (n >= 50)), count=10)
            for n in range(150)
        )
    )
    found = [f for change in book.changes() for f in change.findings if f.status == "open"]
    assert [(f.name, f.ratio) for f in found] == [("all 10 benchmarks", pytest.approx(1.3, 0.03))]


def test_a_creep_of_the_whole_suite_is_one_finding(book, add):
    add(*(suite(1.008 ** min(max(n - 20, 0), 40) + n / 1e9) for n in range(80)))
    [finding] = [f for change in book.changes() for f in change.findings if f.status == "open"]
    assert (finding.name, finding.ratio) == ("all 20 benchmarks", pytest.approx(1.375, 0.03))


def test_many_small_scopes_add_up(book, add):
    add(*({("net", "time", f"k{n}"): x for n in range(120)} for x in [1] * 8 + [2]))
    assert [each.status for each in book.check().findings] == ["regression"]


def test_a_branch_is_judged_by_a_fix_that_its_base_has_only_just_had(book, add, noisy):
    add(*noisy(1, 0.005, 30), *noisy(10, 0.005, 8), 1)
    add(10, branch="mine")
    assert book.check().failed


def test_a_branch_does_not_fail_for_its_bases_suspect(book, add, noisy):
    add(*noisy(1, 0.1, 30), 1.7)
    add(1.7, 1.7, 1.7, branch="mine")
    assert book.check().counts == {"suspect": 1}


def test_compare_takes_no_time_of_zero_for_a_gain(book, add, noisy):
    add(*noisy(1, 0.005, 12), 0)
    assert [each.verdict for each in book.compare(12, 13)] == ["failed"]
