"""The overview, the releases, and the history on the reference's pages."""

import json

import pytest


@pytest.fixture
def history(book):
    """Ingest a run a day, each from a dict of times by benchmark."""

    def history(runs, **labels):
        runs = [
            {
                "date": f"2025-{1 + n // 28:02}-{1 + n % 28:02}",
                "commit": f"c0ffee{n:02}",
                "measurements": [
                    {"benchmark": name, "counter": "time", "unit": "s", "value": value}
                    for name, value in times.items()
                ],
                **labels,
            }
            for n, times in enumerate(runs)
        ]
        book.ingest(json.dumps({"benchbook": 1, "runs": runs}).encode())

    return history


def test_the_overview_leads_with_the_index_and_the_largest_open_change(book, built, history):
    history([{"a": 1 + 3 * (n > 9), "b": 1 + (n > 19), "c": 2 - (n > 69)} for n in range(80)])
    page = built(book)["index.html"]
    index, attention, heat, lately, rows = (
        page.text.partition(f" {heading} ")[2]
        for heading in ("Index", "Needs attention", "together", "lately", "worst member")
    )
    assert f"default +{4 ** (1 / 3) - 1:.1%}" in index
    assert attention.index("c0ffee10") < attention.index("c0ffee20")
    assert "a\N{MULTIPLICATION SIGN}4 b+100.0% c-50.0%" in heat
    assert ("c0ffee70" in lately, "c0ffee10" in lately) == (True, False)
    assert "open \N{MULTIPLICATION SIGN}4 since 2025-01-11" in rows
    assert page.values("class", "svg").count("step") == 3
    assert {"M10 0h70", "M20 0h60", "M70 0h10"} <= set(page.values("d"))


def test_a_step_that_is_not_open_says_why_and_one_that_was_undone_is_steady(book, built, history):
    history(
        {"small": 1 + 0.03 * (n > 14) + n % 3 / 1e4, "blip": 1 + (9 < n < 20)} for n in range(30)
    )
    site = built(book)
    assert "not open, since it is under the threshold" in site["changes.html"].text
    assert "1.00 s steady" in site.page("benchmarks/blip").text


def test_a_card_says_once_how_unsure_its_start_is(book, built, history):
    values = [1, 1.04, 0.96] * 6 + [1.1, 1.1] + [1.2, 1.24, 1.16] * 6
    history({"a": value} for value in values)
    assert built(book)["changes.html"].text.count("give or take") == 1


def test_each_tag_is_set_against_the_one_before(book, built, repo, measure):
    for number, size in enumerate([100] * 7 + [150] * 3 + [120] * 3):
        repo.commit()
        if number in (3, 8, 9, 11):
            repo.git("tag", f"v{number}")
        if number != 9:
            measure(size)
    page = built(book)["releases.html"]
    new, v11, v9, v8 = page.text.split(" against v")[1:]
    assert "result +50.0% default" in v8
    assert "100 B → 150 B +50.0% worse" in v8
    assert "Nothing was measured between the two" in v9
    assert "v9 has no run, so the last commit with one stands in -20.0%" in v11
    assert "0.0% default No lasting step" in new


def test_the_reference_has_history_and_reaches_every_run(book, built, history):
    history([{"a": 1 + (n > 9), "b": 3} for n in range(20)], machine="pi")
    history([{"a": 1 + n % 2 / 50} for n in range(12)], machine="mac")
    site = built(book)
    counter = site.page("counters/time")
    assert "pi 2 2.00 s to 3.00 s exact" in counter.text
    assert "mac 1 1.00 s to 1.02 s \N{PLUS-MINUS SIGN}1.1%" in counter.text
    assert "1.00 s → 2.00 s" in counter.text.partition("Findings that it took part in")[2]
    for page in (counter, site.page("profilers/custom")):
        assert "pi +41.4%" in page.text
    [runs] = (p for a, p in site.items() if a.startswith("machines/mac") and "-runs" in a)
    assert all(runs.links_to(site.page(f"runs/{r.identity[:8]}")) for r in book.runs(machine="mac"))


def test_scopes_are_stacked_and_rolled_up(book, built, results):
    for conv in (1, 3):
        layers = [("c1", "Conv", conv), ("c2", "Conv", 1), ("p", "Pool", 2)]
        entries = [{"scope": [n], "details": {"operator": o}, "value": v} for n, o, v in layers]
        book.ingest(results({"net": [{"value": conv + 5}, *entries]}))
    page = built(book).page("benchmarks/net")
    assert "c1 3.00 sp 2.00 sc2 1.00 sthe rest 2.00 s" in page.text
    assert "Conv 4.00 s 50.0%" in page.text
    before, after, *_ = (
        int(a["height"]) for _, a in page.elements if a.get("class") == "p0" and "x" in a
    )
    assert after == pytest.approx(3 * before, abs=2)


def test_long_names_break_between_their_words(book, built, results):
    book.ingest(results({"query.QueryAll.time_all": 1}))
    assert "query.<wbr>QueryAll.<wbr>time_<wbr>all" in built(book)["index.html"].path.read_text()


def test_the_heat_maps_ends_do_not_reach_across_a_step(book, built, history):
    history({"early": 1 + (n > 3), "late": 1 + 3 * (n > 56)} for n in range(60))
    heat = built(book)["index.html"].text.partition(" together ")[2]
    assert "early+100.0% late\N{MULTIPLICATION SIGN}4" in heat


def test_a_series_that_jumps_between_two_levels_is_steady(book, built, history):
    levels = [42, 42, 42, 48, 48, 42, 42, 42, 48, 48, 48, 48, 42, 42, 48, 48, 48, 42, 48, 48]
    history({"jumpy": value + n % 3 / 10} for n, value in enumerate(levels))
    assert "steady" in built(book).page("benchmarks/jumpy").text
