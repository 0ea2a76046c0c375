"""The figures on pages are the files' and the commands', on one site of awkward histories."""

import csv
import json
import re
from pathlib import Path

import pytest

import benchbook
from benchbook.records import WITHIN
from benchbook.units import format_change, format_value

expect = pytest.importorskip("playwright.sync_api").expect


DATA = Path(__file__).parents[1] / "formats/data"
CONFIG = """
retire_after = 9999
[[rules]]
benchmark = "model/*"
counter = "time"
budget = "9 s"
"""
COMMITS = [f"abc{number:02}e" for number in range(14)]


def _entries(number, factor, is_crashing):
    """`model/int8` doubles at the eighth commit, and `sort` has a new version from the tenth."""
    for name, time, accuracy in (("fp32", 4, 76), ("int8", 1 + (number >= 7), 74)):
        same = {"benchmark": f"model/{name}", "family": "model", "parameters": {"type": name}}
        yield same | {"counter": "time", "unit": "s", "value": time * factor}
        yield same | {"counter": "accuracy", "unit": "%", "value": accuracy}
    is_new = number >= 9
    yield {"benchmark": "sort", "unit": "s", "value": (5 - is_new) * factor, "version": f"{is_new}"}
    if not is_crashing:
        yield {"benchmark": "parse", "unit": "s", "value": 3.0123456789 * factor}


def _runs():
    """`fast` runs each commit thrice in a minute. `slow` runs it once, and stops at the sixth."""
    for number, commit in enumerate(COMMITS):
        repeats = [("fast", 1), ("fast", 1.002), ("fast", 1.008)] + [("slow", 1.5)] * (number < 6)
        for second, (machine, factor) in enumerate(repeats, 1):
            is_crashing = number == 13
            yield {
                "machine": machine,
                "commit": commit,
                "date": f"2025-01-{number + 1:02}T10:00:{second:02}",
                "meta": {"tag": f"v{number}"} if number in (2, 8) else {},
                "failed": {"parse": "Segmentation fault"} if is_crashing else {},
                "measurements": list(_entries(number, factor, is_crashing)),
            }
    ratios = [{"scope": [name], "value": value} for name, value in (("a", 0.5), ("b", 0.9))]
    yield {
        "machine": "ratios",
        "date": "2025-01-01",
        "measurements": [{"benchmark": "loop", "counter": "IPC"} | each for each in ratios],
    }


def _layers(book):
    """Ingest a Compute Library run, and then one with `conv2` doubled and `ip1` gone."""
    book.ingest(DATA / "acl-json/v24.11-lenet-scheduler.json", machine="old")
    rows = book.measurements(machine="old", counter="Kernel time")
    book.remove(machine="old")
    for day in (1, 2):
        entries = [
            {key: getattr(row, key) for key in ("library", "profiler", "counter", "unit", "scope")}
            | {"benchmark": "lenet", "value": row.value * (day if row.scope[0] == "conv2" else 1)}
            for row in rows
            if day == 1 or row.scope[0] != "ip1"
        ]
        run = {"machine": "acl", "date": f"2025-01-0{day}", "measurements": entries}
        book.ingest(json.dumps({"benchbook": 1, "runs": [run]}).encode())


@pytest.fixture(scope="session")
def awkward(sites):
    (sites / "awkward.toml").write_text(f"[site]{CONFIG}")
    with benchbook.open(":memory:", config=sites / "awkward.toml") as book:
        _layers(book)
        assert not book.ingest(json.dumps({"benchbook": 1, "runs": list(_runs())}).encode()).errors
        for path, machine in (
            ("chrome-trace/onnxruntime-optimised.json", "onnx"),
            ("chrome-trace/clang-19.json", "clang"),
            ("vela/5.2.0-split/mixed_per-layer.csv", "vela"),
        ):
            book.ingest(DATA / path, machine=machine, date="2025-01-01")
        book.build(sites / "awkward")
        yield book


@pytest.fixture
def show(visit, awkward):
    return lambda glob, query="", **options: visit(glob, query, site="awkward", **options)


@pytest.fixture
def scopes(show, awkward):
    """Open a machine's last run, and give the page and its tree's rows by their names."""

    def scopes(machine, query=""):
        page = show(f"runs/{awkward.runs(machine=machine)[-1].identity[:16]}.html", query)
        page.wait_for_selector(".outline")
        found = page.locator(".outline tbody tr").evaluate_all(
            """rows => rows.map(row => [
                row.querySelector(".branch > div").innerText.split("\\n")[0],
                [...row.cells].slice(1).map(cell => cell.innerText)])"""
        )
        return page, dict(found)

    return scopes


def width(page, name):
    box = page.locator(".icicle").get_by_role("button", name=name).first.bounding_box()
    return box["width"] / page.locator(".icicle").bounding_box()["width"]


def test_a_traces_layers_are_shares_of_an_inference_and_set_up_stands_apart(scopes):
    page, rows = scopes("onnx")
    assert rows["b_nchwc"][:2] == ["142 µs", f"{142 / 327:.1%}"]
    assert width(page, "b_nchwc") == pytest.approx(142 / 327, abs=0.01)
    assert rows["session_initialization"][:2] == ["113 ms", ""]
    assert list(rows).index("set-up no part of the whole") < list(rows).index("model_loading_array")
    expect(page.locator(".operators tbody tr").first).to_contain_text("Conv")


def test_clangs_totals_are_not_added_to_its_phases(scopes, awkward):
    page, rows = scopes("clang")
    whole, frontend = (
        awkward.history("*", "time", machine="clang", scope=scope).values[0]
        for scope in ((), ("Frontend",))
    )
    assert rows["Frontend"][1] == f"{frontend / whole:.1%}"
    assert width(page, "Frontend") == pytest.approx(frontend / whole, abs=0.01)
    assert "totals no part of the whole" in rows
    expect(page.locator(".icicle")).not_to_contain_text("Total")


def test_a_layer_is_the_sum_of_its_kernels_and_a_vanished_one_is_named(scopes):
    page, rows = scopes("acl")
    value, _, before, change = rows["conv2 the sum of its parts"]
    assert (value, before, change) == ("1.19 s", "594 ms", "+100.0%")
    expect(page.locator(".icicle .worse").filter(has_text="conv2 ·")).to_have_count(1)
    assert rows["ip1"] == ["", "", "232 ms", "vanished"]
    expect(page.locator("#scopes")).to_contain_text("Vanished: ip1.")


def test_only_what_adds_up_has_shares(scopes):
    assert scopes("vela")[1]["a"][1] == "50.0%"
    for machine, query, counter in (
        ("vela", "?scopes=mixed: Staging Usage", "Staging Usage"),
        ("ratios", "", "IPC"),
    ):
        page, rows = scopes(machine, query)
        expect(page.locator("#scopes h2")).to_contain_text(counter)
        whole, *parts = rows.values()
        assert (whole[0], {each[1] for each in parts}) == ("", {""})
        assert page.locator(".icicle").count() == 0


def test_two_models_compare_by_operator_type(show):
    page = show("compare.html", "?a=machine:acl&b=machine:onnx")
    expect(page.locator(".operators thead")).to_contain_text("lenet")
    expect(page.locator(".operators tr", has_text="MaxPool")).to_contain_text("23.0 µs")


def test_compare_gives_the_commands_sides_and_figures(show, awkward):
    first, last = (awkward.runs(machine="fast")[number] for number in (0, -1))
    for query, a, b, filters in (
        ("a=machine:slow&b=machine:fast", "slow", "fast", {}),
        ("a=commit:abc01e&b=commit:abc05e", "abc01e", "abc05e", {}),
        ("a=tag:v8&b=commit:abc13e", "abc08e", "abc13e", {}),
        ("a=tag:v2&a.machine=fast&b=machine:fast", "abc02e", "main", {"machine": "fast"}),
        (f"a={first.identity[:16]}&b={last.identity[:16]}", first, last, {}),
    ):
        page, wanted = show("compare.html", f"?{query}"), awkward.compare(a, b, **filters)
        page.wait_for_selector(".results")
        shown = page.locator(".results tbody tr").evaluate_all(
            """rows => rows.map(row => [
                row.querySelector("a").innerText, ...[2, 3, 4].map(n => row.cells[n].innerText)])"""
        )
        assert sorted(shown) == sorted(
            [
                each.name,
                each.readable(each.before),
                each.readable(each.after),
                each.method if each.method == "another version" else each.size or "only in A",
            ]
            for each in wanted
        )
        for name, mean in wanted.geometric_means.items():
            assert f"{name} {format_change(1, mean)}" in page.locator("#summary").inner_text()
        for side, runs in enumerate((wanted.a, wanted.b)):
            links = page.locator("fieldset").nth(side).get_by_role("link")
            ids = links.evaluate_all("all => all.map(each => each.href.slice(-21, -5))")
            assert sorted(ids) == sorted(run.identity[:16] for run in runs)
    choices = page.get_by_label("Run of A").locator("option").all_inner_texts()
    assert len(choices) == len(set(choices)) == 1 + 2 + 14 + 42


def test_a_failing_benchmark_never_looks_healthy(show, sites):
    said = re.compile(r"(?=.*Segmentation fault)(?=.*failed in its last 3 runs)", re.DOTALL)
    expect(show("benchmarks/parse-*").locator(".outages")).to_contain_text(said)
    page = show("index.html")
    expect(page.locator(".families tr", has_text="parse")).to_contain_text(said)
    expect(page.locator("#failing")).to_contain_text(said)
    [badge] = (sites / "awkward/badges").glob("parse-*")
    assert "failed: Segmentation fault" in badge.read_text()
    assert "1 failing" in badge.with_name("status.svg").read_text()


def test_a_familys_row_is_its_worst_member_against_its_baseline(show):
    row = show("index.html").locator(".families tr", has_text="model")
    expect(row).to_contain_text(re.compile(r"int8.*open\s+\+100.0% since 2025-01-08", re.DOTALL))


def test_a_commit_has_one_position_and_a_machine_one_colour(show):
    page = show("benchmarks/model-*")
    page.wait_for_selector("#history[aria-busy=false] .plot svg")
    curves = (
        page.locator("#history .plot")
        .first.locator(".curve")
        .evaluate_all(
            """all => all.map(curve => {
            const style = getComputedStyle(curve.querySelector(".line"));
            const x = (point) => point.getAttribute("d").split(" ")[0];
            const points = [...curve.querySelectorAll(".point")];
            return [style.stroke, style.strokeDasharray, points.map(x)];
        })"""
        )
    )
    fast, slow = curves[:2]
    assert (len(fast[2]), slow[2]) == (14, fast[2][:6])
    assert len({(colour, dashes) for colour, dashes, _ in curves}) == 4
    dot = "each => getComputedStyle(each, '::before').backgroundColor"
    dots = [page.locator("td .machine", has_text=n).first.evaluate(dot) for n in ("fast", "slow")]
    assert [colour for colour, *_ in curves] == dots * 2
    expect(page.locator("#history .budget")).to_have_text("budget 9.00 s")


def test_a_family_sets_its_variants_against_its_counters(show):
    page = show("benchmarks/model-*")
    expect(page.locator(".matrix tr", has_text="int8 fast")).to_contain_text("2.00 s74 %")
    expect(page.locator(".matrix tr", has_text="int8 slow")).to_contain_text("1.50 sat abc05e")
    expect(page.locator(".matrix .best")).to_have_text("2.00 s")
    expect(page.locator("#tradeoff .title")).to_contain_text("accuracy")
    page.locator("#tradeoff .point").first.hover(force=True)
    expect(page.locator("#tradeoff .tip")).to_contain_text("int8fasttime 2.00 saccuracy 74 %")


def test_a_counters_row_opens_that_series(show):
    page = show("counters/accuracy-*")
    page.locator("tr", has_text="model/int8 slow").get_by_role("link").first.click()
    expect(page.locator("#history figcaption a").first).to_have_text("accuracy")
    expect(page.locator("#history .key")).to_have_text("model/int8, slow")
    page.keyboard.press("Tab")
    expect(page.locator("#history select").first).to_be_focused()
    show("counters/staging-usage-*").locator("tr", has_text=f"mixed{WITHIN}b").locator(
        "a"
    ).first.click()
    expect(page.locator("#history figcaption a").first).to_have_text("Staging Usage")
    expect(page.locator("[name=Scope]")).to_have_value("b")


def test_the_view_outlasts_another_axis_and_back_and_is_what_is_downloaded(show):
    page = show("benchmarks/model-*", "?p.type=int8&machine=slow&baseline=first")
    for axis in ("p.type", "commit"):
        page.select_option("[name=By]", axis)
    expect(page.locator("#history .key")).to_have_text("model/int8, slow")
    points = page.locator("#history .plot").first.locator(".point")
    points.nth(1).hover(force=True)
    page.mouse.down()
    points.nth(4).hover(force=True, position={"x": 20, "y": 0})
    page.mouse.up()
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
    assert set(COMMITS[2:5]) <= {row["commit"] for row in rows} <= set(COMMITS[1:5])
    assert {(row["machine"], row["relative"]) for row in rows} == {("slow", "1")}
    page.go_back()
    expect(page.get_by_role("button", name="Reset zoom")).to_be_hidden()


def test_runs_in_one_minute_differ_and_exact_values_can_be_seen(show, awkward):
    page = show(f"runs/{awkward.runs(machine='fast')[0].identity[:16]}.html")
    expect(page.locator("h1")).to_contain_text("2025-01-01 10:00:01")
    expect(page.locator(".results")).to_contain_text(format_value(3.0123456789, "s"))
    page.get_by_label("Exact values").check()
    expect(page.locator(".results")).to_contain_text("3.0123456789 s")


def test_search_finds_scopes_and_files_and_says_when_there_are_more(show):
    page = show("index.html")
    box, hits = page.get_by_label("Search"), page.get_by_role("option")
    box.fill("clang-19.json")
    expect(hits.first).to_contain_text("file of a run")
    box.fill("run on fast")
    expect(hits.last).to_have_text("30 more…")
    hits.last.click()
    expect(hits).to_have_count(42)
    box.fill("b_nchwc")
    hits.first.click()
    expect(page.locator("[name=Scope]")).to_have_value("b_nchwc")
