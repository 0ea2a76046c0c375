import json

import pytest

from benchbook.query.table import Table

WITHIN = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


@pytest.fixture
def why(book):
    """Return the explanation of `lead`, when counters go from one value to another.

    Each counter is (unit, before, after).
    """

    def why(lead, **counters):
        runs = [
            {
                "date": f"2025-01-{day + 1:02}",
                "measurements": [
                    {"benchmark": "b", "counter": name, "unit": unit, "value": values[day > 7]}
                    for name, (unit, *values) in counters.items()
                ],
            }
            for day in range(14)
        ]
        book.ingest(json.dumps({"benchbook": 1, "runs": runs}).encode())
        return book.changes(counter=lead)[0].steps[0].explanation

    return why


@pytest.fixture
def scopes(book, add):
    """Return the step of `net`, given each side's time and its scopes' times by path."""

    def scopes(*sides):
        for whole, parts in sides:
            times = {("net", "time", *path.split("/")): value for path, value in parts.items()}
            add(*[{"net": whole} | times] * 6)
        return book.changes()[0].steps[0]

    return scopes


def test_counters_that_restate_a_time_are_left_out(why):
    restating = {"cpu": ("s", 0.98, 1.9), "rate": ("ops/s", 50, 26), "fps": ("", 60, 30)}
    found = why("time", time=("s", 1, 2), instructions=("", 5, 10), **restating)
    assert found == "instructions +100.0%"


def test_cycles_that_moved_alike_are_evidence(why):
    assert why("time", time=("s", 1, 2), clock=("cycles", 5, 10)) == "clock +100.0%"


def test_cpu_time_that_held_still_is_evidence_once(why):
    found = why("time", time=("s", 1, 2), cpu=("s", 1, 1), rate=("ops/s", 5, 5))
    assert found == "cpu held still"


def test_a_rate_or_a_percentage_of_the_lead_is_left_out(why):
    others = {"rate": ("B/s", 4, 6), "full": ("%", 20, 30), "time": ("s", 1, 1)}
    assert why("size", size=("B", 10, 15), **others) == "time held still"


def test_many_restatements_do_not_crowd_out_evidence(why):
    times = {f"p{n}": ("s", 1, 2 + n / 1000) for n in range(80)}
    assert why("p40", misses=("", 10, 12), **times) == "misses +20.0%"


def test_still_is_small_beside_the_lead(why):
    found = why("time", time=("s", 100, 102), a=("", 100, 101.5), b=("", 7, 7))
    assert found == "b held still"


def test_layers_are_named_rather_than_their_block(scopes):
    before = {"block": 4, "block/a": 2, "block/b": 2, "rest": 6}
    after = before | {"block": 9, "block/a": 5, "block/b": 4}
    assert scopes((10, before), (15, after)).explanation == (
        f"block{WITHIN}a accounts for 60% of it; block{WITHIN}b accounts for 40% of it"
    )


def test_a_wrapper_is_not_named_for_a_move_of_every_layer(scopes):
    sides = [(20 * t, {"main": 20 * t} | {f"main/l{n}": t for n in range(20)}) for t in (1, 2)]
    assert scopes(*sides).why == ()


def test_a_wrapper_is_named_for_its_own_time(scopes):
    step = scopes((10, {"main": 10, "main/a": 9}), (12, {"main": 12, "main/a": 9}))
    assert step.explanation == "main accounts for 100% of it"


def test_shares_past_the_whole_become_amounts(scopes):
    step = scopes((10, {"conv": 4, "pool": 5, "pad": 1}), (11, {"conv": 8, "pool": 3}))
    assert step.explanation == "conv +4.00 s; pool moved back (-2.00 s); pad vanished (-1.00 s)"
    assert [each.share for each in step.why] == [4, -2, -1]


def test_a_share_just_past_the_whole_is_all_of_it(scopes):
    step = scopes((10, {"a": 5, "b": 5}), (15, {"a": 10.1, "b": 4.9}))
    assert step.explanation == "a accounts for all of it"


def test_evidence_has_the_figures_of_the_comparisons_rows(book, add, noisy):
    for commit, factor in (("aaaa1111", 1), ("bbbb2222", 3)):
        for level, size in ((1, 4), (1.1, 4), (1.2, 30)):
            misses = noisy(level * factor**2, 0.01, size)
            add({"b": noisy(level * factor, 0.01, size), ("b", "misses"): misses}, commit=commit)
    rows = {row.counter: row for row in book.compare("aaaa", "bbbb")}
    [moved] = rows["time"].why
    assert (moved.before, moved.after) == (rows["misses"].before, rows["misses"].after)


def test_another_machines_runs_do_not_change_it(book, add):
    for load in range(8):
        add(1, meta={"load": load, "cc": 12})
    add(*[1] * 250, machine="other")
    add(1, meta={"load": 8, "cc": 12})
    run = add(2, meta={"load": 9, "cc": 13})
    assert book.compare(run - 1, run)[0].explanation == "cc 12 to 13"


def test_counters_that_step_together_are_looked_up_once_for_all(book, add, monkeypatch):
    looked_up, look_up = [], Table.values_in_runs
    monkeypatch.setattr(
        Table, "values_in_runs", lambda *given: looked_up.extend(given[1]) or look_up(*given)
    )
    add(*({("b", f"k{n}"): level for n in range(100)} for level in [1] * 6 + [2] * 6))
    assert len(book.changes()[0].steps) == 100
    assert len(looked_up) == 2 * 100


def test_setting_up_a_session_does_not_explain_an_inference(book, write):
    def trace(set_up, conv):
        spans = [("Session", "session_initialization", 0, set_up)]
        for start in range(10_000, 90_000, 10_000):
            spans += [("Session", "model_run", start, conv + 10), ("Node", "conv", start, conv)]
        keys = ("cat", "name", "ts", "dur")
        return [dict(zip(keys, e, strict=True), ph="X", pid=1, tid=1) for e in spans]

    for name, times in (("a.json", (1000, 100)), ("b.json", (9000, 200))):
        book.ingest(write(name, trace(*times)), benchmark="net")
    [row] = (each for each in book.compare(1, 2) if not each.scope)
    assert row.explanation == "conv accounts for 100% of it"


def test_a_tick_of_system_time_is_no_regression(book, write):
    for day, system in enumerate([0] * 8 + [0.004] * 4, 1):
        text = (
            " Performance counter stats for './a':\n\n 100.00 msec task-clock\n\n"
            f" 0.1{day:05} seconds time elapsed\n\n 0.1 seconds user\n {system:.6f} seconds sys\n"
        )
        book.ingest(write(f"{day}.txt", text), date=f"2025-01-{day:02}")
    assert book.history("./a", "sys").values[-1] == 0.004
    assert (book.changes(), book.check().open) == ([], [])
