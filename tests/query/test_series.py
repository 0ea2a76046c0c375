"""Derived counters."""

import pytest


@pytest.fixture
def define(book, write):
    def define(**formulas):
        text = "".join(f"[counters.{k}]\nformula = '{v}'\n" for k, v in formulas.items())
        return book.ingest(write("formulas.toml", text))

    return define


def test_a_formula_has_a_history_over_old_runs_less_those_without_a_value(book, counts, define):
    for figures in ({"i": 6, "c": 3}, {"i": 6}, {"i": 6, "c": 0}, {"i": 9, "c": 3}):
        book.ingest(counts(figures))
    define(ratio="i / c")
    history = book.history("b", "ratio")
    assert [(row.run, row.value, row.derived) for row in history] == [(1, 2, True), (4, 3, True)]
    assert [run.id for run in book.runs(counter="ratio")] == [1, 4]


def test_repeats_give_samples(book, counts, define, one):
    book.ingest(counts({"i": [2, 8, 9], "c": [1, 2, 3]}))
    define(ratio="i / c")
    assert (one(counter="ratio").samples, one(counter="ratio").value) == ((2, 4, 3), 4)


def test_formulas_build_on_formulas_and_on_scaled_inputs(book, counts, write, one):
    text = """
    counters.beats.multiplier = 8
    [counters.twice]
    formula = "2 * moved"
    [counters.moved]
    formula = "BEATS * width"
    unit = "kB"
    [counters.width]
    formula = "3"
    """
    book.ingest(counts({"beats": 1}), write("c.toml", text))
    assert {m.counter: m.value for m in book.measurements()} == {
        "beats": 8,
        "moved": 24e3,
        "twice": 48e3,
    }


def test_each_scope_is_derived_apart(book, results, define):
    book.ingest(results({"a": [{"value": 1, "scope": ["x"]}, {"value": 2, "scope": ["y"]}]}))
    define(rate="1 / time")
    assert {m.scope: m.value for m in book.measurements(counter="rate")} == {("x",): 1, ("y",): 0.5}


def test_events_pair_up_within_a_pmu_and_a_modifier(book, counts, define):
    book.ingest(
        counts({"big/i/": 8, "big/c/": 2, "small/i/": 3, "small/c/": 3, "i:u": 1, "c:k": 1})
    )
    define(ratio="i / c")
    assert {m.scope: m.value for m in book.measurements(counter="ratio")} == {
        ("big",): 4,
        ("small",): 1,
    }


def test_what_was_measured_is_not_derived_again(book, counts, define, one):
    book.ingest(counts({"i": 6, "c": 3, "ratio": 1.9}))
    define(ratio="i / c")
    assert one(counter="ratio").value == 1.9


def test_a_failed_input_fails_what_is_derived(book, counts, define, one):
    book.ingest(counts({"i": 6}, failed={"b": "wrong answer"}))
    define(double="2 * i")
    assert one(counter="double").failed


def test_a_formula_beyond_the_grammar_is_kept_and_not_computed(book, counts, define):
    book.ingest(counts({"i": 9}))
    [warning] = define(root="sqrt(i)").problems
    [counter] = book.counters(counter="root")
    assert (counter.formula, counter.computed, warning.severity) == ("sqrt(i)", False, "warning")
    assert book.measurements(counter="root") == []


def test_history_survives_a_change_of_an_inputs_spelling(book, counts, write):
    text = '[counters.refill]\naliases = ["r3x"]\n[counters.half]\nformula = "refill / 2"'
    book.ingest(write("c.toml", text), counts({"r3x": 2}), counts({"refill": 4}))
    assert book.history("b", "half").values == [1, 2]


def test_generic_events_stand_in_for_a_cpus_own(book, counts, define, one):
    book.ingest(counts({"instructions": 6, "cycles": 3}))
    define(ipc="INST_RETIRED / CPU_CYCLES")
    assert one(counter="ipc").value == 2


def test_a_misspelt_input_is_pointed_out(book, counts, define):
    book.ingest(counts({"task-clock": 1, "cycles": 1}))
    remedies = {
        problem.remedy for problem in define(a="cycels * 2", b="task-clock", c="later").problems
    }
    assert remedies == {"did you mean `cycles`?", "did you mean `task-clock`?"}


def test_what_overflows_has_no_value(book, counts, write):
    book.ingest(counts({"a": [1e308, 1.7e308, 1.7e308], "b": 10}))
    book.ingest(write("c.toml", "[counters.b]\nmultiplier = 1e308"))
    assert [m.counter for m in book.measurements()] == ["a"]


def test_huge_repeats_pool_to_their_median(book, results):
    book.ingest(results({"a": [1.5e308, 1.7e308]}))
    assert book.history("a").values == [1.6e308]
