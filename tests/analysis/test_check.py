import random

import pytest

import benchbook


def verdicts(verdict):
    return {row.benchmark: row.verdict for row in verdict.results}


def word(book, *run, **options):
    verdict = book.check(*run, **options)
    [row] = verdict.results
    return row.verdict, verdict.failed


@pytest.fixture
def clean(add, noisy):
    add(*noisy(1, 0.005, 30))


@pytest.fixture
def rough(add, noisy):
    add(*noisy(1, 0.1, 30))


def test_a_regression_fails_once_and_stays_open_until_it_is_reverted(book, clean, add, commit):
    first = add(1.2)
    [row] = book.check().regressions
    assert (row.since, row.ratio) == (commit(30)[:10], pytest.approx(1.2, 0.01))
    add(1.2)
    assert (word(book), word(book, strict=True)) == (("open", False), ("open", True))
    assert book.check().open[0].since == commit(30)[:10]
    add(1.1)
    assert word(book) == ("open", False)
    add(1.0)
    assert word(book, strict=True) == ("better", False)
    add(1.0)
    assert word(book, strict=True) == ("same", False)
    assert word(book, first) == ("regression", True)


def test_a_second_regression_fails_on_top_of_an_open_one(book, clean, add):
    add(1.2, 1.2, 1.2, 1.5)
    assert word(book) == ("regression", True)


def test_one_odd_reading_on_a_noisy_series_is_a_suspect_until_a_second(book, rough, add, commit):
    add(1.7)
    assert (word(book), len(book.check().suspects)) == (("suspect", False), 1)
    add(1, 1.7)
    assert word(book) == ("suspect", False)
    add(1.7)
    assert word(book) == ("regression", True)
    assert book.check().regressions[0].since == commit(32)[:10]


def test_on_a_noisy_series_a_revert_takes_two_readings(book, rough, add):
    add(3, 3, 3, 1)
    assert (word(book), book.check().open[0].is_back) == (("open", False), True)
    add(1)
    assert book.check().open == []


def test_repeats_of_a_commit_confirm_each_other(book, rough, add):
    add(3, 3.1, 2.9, commit="abcdef12")
    assert word(book) == word(book, "abcdef12") == ("regression", True)


def test_a_whole_history_in_one_ingest_is_judged_by_its_newest_readings(book, add, noisy):
    add(*noisy(1, 0.005, 20), *noisy(2, 0.005, 10))
    assert word(book) == ("open", False)


def test_the_latest_ingest_is_all_its_files(book, results):
    for _ in range(6):
        book.ingest(results({"a": 1}), results({"b": 1}))
    book.ingest(results({"a": 2}), results({"b": 1}))
    verdict = book.check()
    assert (verdicts(verdict), verdict.absences) == ({"a": "regression", "b": "same"}, [])


def test_a_branch_confirms_only_its_own_suspects_and_fails_until_fixed(book, rough, add):
    add(1.7, 1)
    add(1.7, branch="other")
    steps = []
    for value in (1.7, 1.7, 1.7, 1):
        add(value, branch="mine")
        steps.append(word(book)[0])
    assert steps == ["suspect", "regression", "regression", "same"]
    add(1)
    assert word(book) == ("same", False)


def test_a_branch_inherits_an_open_regression_without_failing(book, clean, add):
    add(1.3, 1.3)
    add(1.3, branch="mine")
    assert (word(book), word(book, strict=True)) == (("open", False), ("open", True))
    add(1.0, branch="fix")
    assert word(book, strict=True) == ("better", False)


def test_accepting_on_a_branch_holds_for_that_level_only(book, clean, add):
    book.note(add(1.3, branch="mine"), "a safer lock", accept=True)
    assert word(book) == ("accepted", False)
    add(1.3, branch="mine")
    assert word(book) == ("same", False)
    add(1.6, branch="mine")
    assert word(book) == ("regression", True)
    add(1.3, branch="theirs")
    assert word(book) == ("regression", True)


def test_machines_and_versions_have_their_own_history(book, clean, add):
    add(5, machine="slow")
    assert (word(book), book.check().judged) == (("too little history", False), 0)
    add(5, entry={"version": "2"})
    assert word(book) == ("too little history", False)


def test_a_rate_regresses_by_falling(book, add, noisy):
    add(*noisy(100, 0.005, 20), 150, entry={"unit": "B/s"})
    assert word(book) == ("better", False)
    add(70, entry={"unit": "B/s"})
    assert word(book) == ("regression", True)


def test_scopes_explain_and_are_judged_only_without_a_whole(book, add):
    def run(layer):
        return {"whole": 10, ("whole", "time", "conv"): layer, ("parts", "time", "conv"): layer}

    add(*map(run, [1] * 6 + [2]))
    assert verdicts(book.check()) == {"parts": "regression", "whole": "same"}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('threshold = "30%"', {"b": "same"}),
        ('benchmark = "other"\nthreshold = "30%"', {"b": "regression"}),
        ('threshold = "30%"\n[[rules]]\ncounter = "t*"\nthreshold = "10%"', {"b": "regression"}),
        ('better = "higher"', {"b": "better"}),
        ('better = "unknown"', {"b": "no direction"}),
        ('benchmark = "b"\nignore = true', {}),
        ('threshold = "30%"\nbudget = "1100 ms"', {"b": "over budget"}),
        ('threshold = "30%"\nbudget = 1.3', {"b": "same"}),
        ('better = "higher"\nbudget = "2 s"', {"b": "over budget"}),
    ],
)
def test_rules(clean, add, configured, rule, expected):
    add(1.2)
    assert verdicts(configured(f"[[rules]]\n{rule}").check()) == expected


def test_a_budget_needs_no_history_and_an_idle_rule_is_named(add, configured):
    add(2)
    verdict = configured('[[rules]]\nbudget = "1 s"\n[[rules]]\nbudget = "1 MB"').check()
    assert (verdict.failed, verdict.judged) == (True, 1)
    assert [warning[:6] for warning in verdict.warnings] == ["rule 2"]


@pytest.mark.parametrize(
    "rule", ["threshold = 5", 'budget = "fast"', 'budget = "1,5 s"', "treshold = 1"]
)
def test_a_bad_rule_says_how_to_write_it(configured, rule):
    with pytest.raises(benchbook.ConfigError, match=r"write it as|use threshold"):
        configured(f"[[rules]]\n{rule}")


def test_failed_and_vanished_are_seen_across_a_commits_runs(book, add):
    add({"a": 1, "gone": 1, "broken": 1}, {"shard": 1}, commit="aaaa1111")
    add({"x": 1}, commit="aaaa1111", suite="nightly")
    add({"y": 1}, commit="aaaa1111", machine="other")
    add({"shard": 1}, commit="bbbb2222")
    add({"a": 1}, commit="bbbb2222", failed={"broken": "segfault"})
    verdict = book.check()
    assert [(each.benchmark, each.verdict, each.message) for each in verdict.absences] == [
        ("broken", "failed", "segfault"),
        ("gone", "vanished", ""),
    ]


def test_a_baseline_sets_the_level(book, add, noisy, commit):
    add(*noisy(1, 0.005, 20), *noisy(1.5, 0.005, 10))
    assert word(book, baseline=commit(25)) == ("same", False)
    assert word(book, baseline=commit(5)) == ("regression", True)


def test_a_baseline_may_be_a_branch(book, add, noisy):
    add(*noisy(1, 0.005, 12), branch="release")
    add(1.3, branch="fix")
    assert word(book) == ("too little history", False)
    assert word(book, baseline="release") == ("regression", True)


def test_a_baseline_with_no_history_is_judged_by_samples(book, add, noisy):
    add(noisy(1e-3, 0.02, 10), noisy(9e-3, 0.02, 10), noisy(1e-3, 0.02, 10))
    assert word(book, 2, baseline=1) == ("regression", True)
    assert word(book, 3, baseline=1) == ("same", False)
    with pytest.raises(benchbook.Error, match="another run"):
        book.check(1, baseline=1)


def test_a_baseline_of_one_machine_does_not_judge_its_neighbour(book, add, noisy):
    base = add(noisy(1, 0.01, 10), machine="fast")
    add(noisy(1, 0.01, 10), machine="fast", commit="abcdef12")
    slow = add(noisy(5, 0.01, 10), machine="slow", commit="abcdef12")
    assert book.check("abcdef12", baseline=base).counts == {"same": 1, "too little history": 1}
    assert word(book, slow, baseline=base) == ("regression", True)


def test_against_a_baseline_a_second_run_confirms_and_a_note_holds(book, rough, add):
    add(1.7)
    assert word(book, baseline=20) == ("suspect", False)
    add(1.7)
    assert word(book, baseline=20) == ("regression", True)
    book.note(book.check(baseline=20).regressions[0].since, accept=True)
    add(1.7)
    assert word(book, baseline=20) == ("same", False)


def test_a_spike_that_its_own_commit_undoes_does_not_fail(book, clean, add):
    add(1.3, 1.3, 1.3)
    add(2, 1.3, commit="abcdef12")
    assert word(book) == ("open", False)


def test_a_scope_that_is_asked_for_is_judged(book, add):
    add(*({"b": 10, ("b", "time", "conv"): layer} for layer in [1] * 6 + [2]))
    assert word(book, scope="conv") == ("regression", True)


def test_a_commit_is_one_at_any_length_of_its_hash(book, add, commit):
    add(*[{"a": 1, "b": 1}] * 6)
    add({"a": 2}, commit=commit(99)[:7])
    add({"b": 2}, commit=commit(99))
    assert book.check().absences == []
    assert [len(change.steps) for change in book.changes()] == [2]
    assert [row.verdict for row in book.compare(6, commit(99))] == ["worse", "worse"]
    book.note(commit(99), accept=True)
    assert book.check(commit(99)).counts == {"accepted": 2}


def test_a_later_branch_hides_no_failure_on_another(book, add):
    add({"a": 1}, failed={"b": "crash"}, machine="ci")
    add({"a": 1, "b": 1}, branch="mine", machine="ci")
    assert [each.message for each in book.check("ci").absences] == ["crash"]


def test_baselines_are_printed_only_for_the_machines_that_were_judged(book, add, cli, commit):
    for number in range(8):
        add({"a": 1}, machine="one", commit=commit(number))
        add({"b": 1}, machine="two", commit=commit(number))
    assert "Baseline on two" in cli("check", commit(7)).stdout
    text = cli("check", "--benchmark", "a").stdout
    assert (text.count("Baseline"), "two" in text) == (1, False)


@pytest.mark.parametrize(("seed", "passes"), [(11, 0), (21, 2), (24, 5)])
def test_repeats_that_add_up_to_a_step_fail_their_commit_and_no_later_one(
    book, add, commit, seed, passes
):
    dice = random.Random(seed)
    add(*(dice.lognormvariate(0, 0.04) for _ in range(20)))
    failed = []
    for _ in range(6):
        add(1.15 * dice.lognormvariate(0, 0.04), commit=commit(20))
        failed.append(book.check().failed)
    assert failed == [False] * passes + [True] * (6 - passes)
    [finding] = book.check().findings
    assert (finding.status, finding.change) == ("regression", commit(20)[:10])
    add(1.15)
    assert book.check().counts == {"open": 1}


@pytest.mark.parametrize("branch", ["main", "topic"])
@pytest.mark.parametrize("lucky", range(5))
@pytest.mark.parametrize("odd_one", [1, 1.08])
def test_the_order_of_repeats_changes_neither_verdict_nor_size(
    book, add, noisy, commit, branch, lucky, odd_one
):
    add(*noisy(1, 0.005, 12), branch="main")
    add(*(odd_one if n == lucky else 1.5 for n in range(5)), commit=commit(12), branch=branch)
    verdict = book.check()
    [finding] = verdict.findings
    assert (verdict.failed, finding.status) == (True, "regression")
    assert finding.ratio == pytest.approx(1.5, rel=0.01)
    assert [each.status for each in book.changes()] == (["open"] if branch == "main" else [])


@pytest.mark.parametrize(("repeats", "expected"), [((1.5, 1), "same"), ((1.5, 1.5, 1), "suspect")])
def test_a_retry_that_recovers_passes_and_is_no_gain(book, clean, add, commit, repeats, expected):
    add(*repeats, commit=commit(30))
    assert word(book) == (expected, False)
    assert book.check().results[0].before == pytest.approx(1, rel=0.01)
    assert list(book.changes()) == []


def test_a_fix_that_is_not_committed_yet_is_not_outvoted(book, clean, add, commit):
    add(1.5, 1.5, 1.5, 1, commit=commit(29), meta={"tree": "has uncommitted changes"})
    assert word(book) == ("same", False)


@pytest.mark.parametrize(
    ("figures", "before", "since"), [([2] * 12, None, 0), ([1] * 8 + [2] * 8, 1, 8)]
)
def test_over_budget_dates_from_the_commit_that_broke_it(
    configured, add, commit, figures, before, since
):
    book = configured('[[rules]]\nbudget = "1.5 s"')
    add(*figures, into=book)
    [row] = book.check().regressions
    assert (row.verdict, row.before, row.after) == ("over budget", before, 2)
    assert row.since == commit(since)[:10]


def test_one_lucky_repeat_does_not_meet_a_budget(configured, add, commit, tmp_path):
    book = configured('[[rules]]\nbudget = "1.5 s"')
    add(2, 2, 1, commit=commit(0), into=book)
    assert word(book) == ("over budget", True)
    book.build(tmp_path / "site")
    assert "1 over budget" in (tmp_path / "site/badges/status.svg").read_text()


@pytest.mark.parametrize("lucky", [1, 2])
def test_a_lucky_repeat_does_not_pass_the_blame_on(book, add, noisy, commit, lucky):
    add(*noisy(1, 0.005, 30), branch="main")
    add(1.5, 1.5, 1.5, *[1] * lucky, commit=commit(30), branch="main")
    assert word(book) == ("regression", True)
    add(1.5, 1.5, 1.5, commit=commit(99), branch="topic")
    assert word(book) == ("open", False)
    for _ in range(3):
        add(1.5, branch="main")
        assert word(book) == ("open", False)
    assert [(each.commit, each.status) for each in book.changes()] == [(commit(30), "open")]


@pytest.mark.parametrize(("good", "status"), [(1, "open"), (2, "open"), (3, "reverted")])
def test_lucky_repeats_of_a_later_commit_close_nothing(book, clean, add, commit, good, status):
    add(1.5, 1.5)
    add(1.5, 1.5, 1.5, 1.5, *[1] * good, commit=commit(32))
    assert book.changes()[0].status == status
    assert book.check(strict=True).failed == (status == "open")


def test_good_repeats_do_not_shrink_a_regression(book, clean, add, commit):
    add(1.5, 1, 1, 1, 1.5, commit=commit(30))
    assert book.check().findings[0].ratio == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_repeats_on_other_runners_keep_a_regression_worse(book, add, noisy, commit, branch):
    def run(speed, first=1):
        return {f"b{n}": x * (1 if n else first) for n, x in enumerate(noisy(speed, 0.004, 20))}

    add(*(run(speed) for speed in [0.8, 1, 1.28, 1] * 10), branch="main")
    add(*(run(speed, 1.2) for speed in (0.8, 0.8, 1.28)), commit=commit(40), branch=branch)
    [finding] = book.check().findings
    assert (finding.status, finding.ratio > 1) == ("regression", True)
    assert finding.lead.beside == pytest.approx(1.2, rel=0.03)


def test_a_named_baseline_weighs_repeats_too(configured, add, noisy, commit):
    add(*noisy(1, 0.005, 12), branch="main")
    add(1.5, 1.5, 1.5, 1, commit=commit(12), branch="topic")
    assert word(configured(""), baseline="main") == ("regression", True)
    budgeted = configured('[[rules]]\nbudget = "1.2 s"\nthreshold = "90%"')
    assert word(budgeted, baseline="main") == ("over budget", True)


def test_a_lucky_repeat_does_not_date_a_broken_budget(configured, clean, add, commit):
    add(1.5, 1.5, 1.5, 1.5, 1.5, 1.5)
    add(1.5, 1.5, 1, commit=commit(36))
    add(1.5)
    book = configured('[[rules]]\nbudget = "1.2 s"')
    for baseline in (None, commit(35)):
        assert book.check(baseline=baseline).regressions[0].since == commit(30)[:10]


def test_a_regression_that_breaks_a_budget_is_one_finding(configured, clean, add):
    add(1.5)
    verdict = configured('[[rules]]\nbudget = "1.2 s"').check()
    assert [each.status for each in verdict.findings] == ["over budget"]
