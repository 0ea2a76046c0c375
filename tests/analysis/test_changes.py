from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import benchbook


def test_steps_at_one_commit_are_one_change(book, add, noisy, commit):
    a, b = (noisy(1, 0.01, 20) + noisy(level, 0.01, 20) for level in (1.2, 0.5))
    add(*({"a": x, "b": y, "flat": z} for x, y, z in zip(a, b, noisy(1, 0.01, 40), strict=True)))
    [change] = book.changes()
    assert (change.id, change.commit, change.status) == (commit(20)[:10], commit(20), "open")
    assert [(s.benchmark, s.verdict, s.ratio, s.previous_commit) for s in change.steps] == [
        ("a", "worse", pytest.approx(1.2, 0.02), commit(19)),
        ("b", "better", pytest.approx(0.5, 0.02), commit(19)),
    ]
    assert [s.benchmark for s in book.changes(min_size=0.3)[0].steps] == ["b"]
    assert book.changes(benchmark="flat") == book.changes(since="2025-01-25") == []


def test_a_revert_closes_a_change(book, add, noisy):
    add(*noisy(1, 0.01, 20), *noisy(1.3, 0.01, 15), *noisy(1, 0.01, 15))
    first, second = book.changes()
    assert (first.status, first.steps[0].reverted_by, second.status) == (
        "reverted",
        second.id,
        "lasting",
    )


def test_spikes_branches_and_new_versions_are_no_changes(book, add, noisy):
    add(*noisy(1, 0.01, 20), 3, *noisy(1, 0.01, 20))
    add(*noisy(2, 0.01, 20), branch="mine")
    add(*noisy(5, 0.01, 20), entry={"version": "2"})
    assert book.changes() == []


def test_any_move_of_an_exact_counter_is_a_change(book, add):
    add(*({("b", "cycles"): n} for n in [10**6] * 6 + [10**6 + 1]))
    [step] = book.changes()[0].steps
    assert (step.before, step.after, step.verdict) == (10**6, 10**6 + 1, "different")


def test_ignored_series_have_no_changes(add, noisy, configured):
    add(*noisy(1, 0.01, 20), *noisy(1.3, 0.01, 15))
    assert configured("[[rules]]\nignore = true").changes() == []


@pytest.fixture
def network(add, noisy):
    def runs(count, conv2, misses, extra, compiler):
        for wobble in noisy(1, 0.001, count):
            scopes = {("conv1",): 4, ("block",): conv2 + 1, ("block", "conv2"): conv2, **extra}
            figures = {("net", "time", *scope): value for scope, value in scopes.items()}
            figures |= {"net": 5 + conv2 + sum(extra.values()), ("net", "cache misses"): misses}
            figures |= {("net", "instructions"): 1e6}
            meta = {"compiler": compiler, "load": wobble, "os": "linux"}
            add({key: value * wobble for key, value in figures.items()}, meta=meta)

    runs(12, 5, 100, {("pad",): 0.01}, "12.2")
    runs(8, 6.7, 310, {("cast",): 0.11}, "13.1")


def test_a_change_a_verdict_and_a_comparison_all_say_why(book, network):
    [step] = (each for each in book.changes()[0].steps if each.counter == "time")
    for row in (step, book.check(13).regressions[0], book.compare(12, 13)[0]):
        assert row.ratio == pytest.approx(1.18, 0.01)
        assert [(each.kind, each.name) for each in row.why] == [
            ("scope", "block \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} conv2"),
            ("appeared", "cast"),
            ("vanished", "pad"),
            ("moved", "cache misses"),
            ("still", "instructions"),
            ("metadata", "compiler"),
        ]
        assert row.why[0].share == pytest.approx(1.7 / 1.8, 0.02)
    assert step.explanation.endswith("; instructions held still; compiler 12.2 to 13.1")


@pytest.mark.parametrize("inside", [("main",), ()])
def test_a_scope_that_spans_the_others_is_no_explanation(book, add, inside):
    def run(a, b):
        scopes = {("main",): a + b + 1, (*inside, "a"): a, (*inside, "b"): b}
        return {"net": a + b + 1.1} | {("net", "time", *s): value for s, value in scopes.items()}

    add(*[run(4, 4)] * 6, run(7, 6))
    assert [(each.name[-1], each.share) for each in book.check().regressions[0].why] == [
        ("a", pytest.approx(0.6)),
        ("b", pytest.approx(0.4)),
    ]


def test_scopes_have_no_share_in_a_peak_of_memory(book, add):
    def run(*layers):
        return {"net": max(layers)} | {("net", "time", f"l{n}"): x for n, x in enumerate(layers)}

    add(*[run(100, 50, 60)] * 6, run(101, 90, 60), entry={"unit": "B"})
    assert book.check().regressions[0].why == ()


def test_steps_too_small_to_list_still_revert_a_change(book, add):
    add(*[100] * 5, *[140] * 5, *[120] * 5, *[100] * 5)
    assert [change.status for change in book.changes(min_size=0.3)] == ["reverted"]


def test_another_branch_is_not_said_to_have_no_changes(book, add):
    add(1, branch="mine")
    with pytest.raises(benchbook.Error, match="only on the main branch"):
        book.changes(branch="mine")


def statuses(book):
    return [change.status for change in book.changes()]


@pytest.mark.parametrize(("rate", "length"), [(1.006, 50), (1.03, 12), (0.995, 60)])
def test_a_creep_is_one_change_over_its_range(book, add, noisy, rate, length):
    add(
        *(
            x * rate ** min(max(n - 20, 0), length)
            for n, x in enumerate(noisy(1, 0.008, length + 40))
        )
    )
    [change] = book.changes()
    [step] = change.steps
    assert step.ratio == pytest.approx(rate**length, 0.04)
    assert (step.previous_run, step.run) == pytest.approx((21, 21 + length), abs=5)
    assert "a creep over" in change.title
    if rate > 1:
        assert change.status == "open"
        book.note(change.id, accept=True)
    assert statuses(book) == ["accepted" if rate > 1 else "lasting"]


def test_a_step_after_a_creep_keeps_its_own_commit(book, add, noisy, commit):
    add(*(x * 1.005**n for n, x in enumerate(noisy(1, 0.005, 50))), *noisy(2, 0.005, 10))
    creep, step = book.changes()
    assert (creep.runs > 30, step.runs, step.commit) == (True, 1, commit(50))


def test_a_burst_that_keeps_recurring_is_noise_until_it_stays(book, add, noisy):
    for _ in range(4):
        add(*noisy(1, 0.005, 20), *noisy(1.3, 0.005, 6))
    assert book.changes() == []
    add(*noisy(1.3, 0.005, 30))
    assert statuses(book) == ["open"]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([(1, 20), (1.03, 20)], ["lasting"]),
        ([(1, 20), (0.7, 6), (1, 20)], ["reverted", "lasting"]),
        ([(1, 20), (0.7, 30), (1, 20)], ["reverted", "open"]),
        ([(1, 20), (0.7, 6), (1.5, 20)], ["lasting", "open"]),
        ([(1, 20), (2, 8), (1, 6), (2, 20)], ["reverted", "reverted", "open"]),
        ([(1, 20), (10, 20), (2, 20)], ["open", "lasting"]),
    ],
    ids=["small", "short gain", "long gain", "far worse", "fix is lost", "partly fixed"],
)
def test_what_is_open(book, add, noisy, levels, expected):
    add(*(value for level, count in levels for value in noisy(level, 0.003, count)))
    assert statuses(book) == expected
    assert bool(book.check().open) == ("open" in expected)


@pytest.mark.parametrize("later", [{"machine": "new"}, {"entry": {"version": "2"}}])
def test_a_step_of_what_is_no_longer_measured_is_not_open(book, add, noisy, later):
    add(*noisy(1, 0.005, 20), *noisy(1.3, 0.005, 10))
    assert statuses(book) == ["open"]
    add(*noisy(1, 0.005, 40), **later)
    assert statuses(book) == ["lasting"]


@pytest.mark.parametrize("whole", [{"net": 5e-3}, {}])
def test_a_scopes_step_matters_by_its_share(book, add, whole):
    def run(small):
        return whole | {("net", "time", "big"): 4.99e-3, ("net", "time", "small"): small}

    add(*[run(7e-6)] * 8, run(8e-6))
    assert (book.check().failed, statuses(book)) == (False, ["lasting"])
    assert book.changes()[0].steps[0].share == pytest.approx(1 / 5000, 0.01)


def test_an_uncertain_start_is_said_to_be_and_follows_a_firm_one(book, add, noisy, commit):
    vague = [*noisy(1, 0.003, 29), 1.02, 1.02, *noisy(1.04, 0.003, 29)]
    add(*({"vague": x, "firm": 1 + (n >= 30)} for n, x in enumerate(vague)))
    [change] = book.changes()
    assert change.commit == commit(30)
    assert [each.remarks for each in change.findings] == [[], ["give or take 1 run"]]


def test_a_creep_that_is_fixed_at_once_is_still_one_change(book, add, noisy):
    levels = [1] * 30 + [1.01**n for n in range(40)] + [1] * 10
    add(*(level * x for level, x in zip(levels, noisy(1, 0.005, 80), strict=True)))
    creep, fix = book.changes()
    assert (creep.runs > 30, creep.steps[0].reverted_by) == (True, fix.id)


def test_commits_that_are_measured_in_rounds_show_their_step(book, add, noisy, commit):
    for _ in range(3):
        for number in range(8):
            add(noisy(7 if number >= 5 else 1, 0.02, 1), commit=commit(number))
    [change] = book.changes()
    assert (change.commit, change.previous_commit, change.status) == (commit(5), commit(4), "open")


def test_a_step_between_two_runs_of_a_ranges_last_commit_is_in_that_range(book, add, commit):
    add(*[{("b", "cycles"): 100}] * 8)
    add({("b", "cycles"): 150}, commit=commit(7))
    add(*[{("b", "cycles"): 150}] * 4)
    assert len(book.changes(f"{commit(3)}..{commit(7)}")) == 1
    assert not book.changes(f"{commit(7)}..")


def test_a_creep_that_ends_at_a_sudden_step_does_not_blur_its_commit(book, add, cli, commit):
    creep = [1] * 15 + [1 + 0.01 * n for n in range(1, 16)] + [1.15] * 15
    add(*({"slow": value} for value in creep))
    [change] = book.changes()
    end = next(n for n in range(45) if commit(n) == change.commit)
    for n in range(45):
        date = f"{datetime(2025, 1, 1, 12, tzinfo=UTC) + timedelta(days=n)}"
        add({"sudden": 1 if n < end else 2}, commit=commit(n), machine="other", date=date)
    [change] = book.changes()
    assert (change.title, change.previous_commit) == (change.id, commit(end - 1))
    assert [each.lead.runs > 1 for each in change.findings] == [False, True]
    assert "a creep over" in cli("changes").stdout
    cli("report", commit(0), commit(44), "--out", "notes.md")
    assert "a creep over" in Path("notes.md").read_text()


def test_it_says_when_only_retirement_closes_a_regression(book, add, noisy, cli):
    add(*noisy(1, 0.005, 10), *noisy(2, 0.005, 10))
    assert "retired" not in cli("changes", "--open").output
    add(1, machine="laptop", date="2026-01-01")
    assert book.changes()[0].steps[0].excuse == "it is retired"
    assert "1 change for the worse is not open only because" in cli("changes", "--open").stderr
