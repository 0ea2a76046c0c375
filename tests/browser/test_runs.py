"""A run's page, and compare.html."""

import pytest

from benchbook.units import format_change, format_value

expect = pytest.importorskip("playwright.sync_api").expect


def open_run(visit, words):
    page = visit("index.html")
    page.keyboard.press("/")
    page.keyboard.type(words)
    page.keyboard.press("Enter")
    page.wait_for_selector("#results input")
    return page


def column(page, number):
    return page.locator(f".results tbody td:nth-child({number})").all_inner_texts()


def test_all_results_sort_and_filter_and_back_keeps_the_place(visit):
    page = open_run(visit, "c0ffee39 pi5")
    expect(page.get_by_role("status")).to_contain_text("100 of 128")
    page.get_by_role("button", name="Show more").click()
    assert len(column(page, 1)) == 128
    (link := page.locator(".results tbody a").last).scroll_into_view_if_needed()
    link.click()
    page.wait_for_url("**/counters/*")
    page.go_back()
    expect(page.locator(".results tbody tr").nth(127)).to_be_in_viewport()
    page.get_by_label("Filter the results").fill("many/11")
    page.locator(".results").get_by_role("button", name="Value").click()
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("11 of 11")
    assert column(page, 1)[:2] == ["many/119", "many/118"]


def test_samples_and_scopes(visit):
    page = open_run(visit, "c0ffee20 pi5")
    assert column(page, 7)[0].startswith("+50")
    assert set(column(page, 2)) == {"time (Clock)", "time (custom)", "misses"}
    page.locator("button.strip").first.click()
    expect(page.locator(".results .why").first).to_contain_text("median")
    tree, icicle = page.locator(".outline"), page.locator(".icicle")
    expect(tree).to_contain_text("shape: 1x8x8")
    tree.get_by_role("button", name="Inside block").click()
    expect(tree).not_to_contain_text("conv")
    assert [text.split()[0] for text in icicle.locator(".worse").all_inner_texts()] == [
        "net",
        "block",
        "conv",
    ]
    conv, whole = icicle.get_by_role("button", name="conv"), icicle.bounding_box()["width"]
    assert conv.bounding_box()["width"] == pytest.approx(whole / 2, abs=2)
    conv.click()
    assert conv.bounding_box()["width"] == pytest.approx(whole, abs=2)


@pytest.mark.also_served
def test_any_two_runs_or_machines_compare(visit):
    page = visit("compare.html")
    page.get_by_label("Machine of A").select_option("pi4")
    page.get_by_label("Run of A").select_option("machine:pi4")
    page.get_by_label("Run of B").select_option("machine:pi5")
    page.reload()
    page.get_by_label("Filter the results").fill("gemm time")
    assert column(page, 5) == ["-50.0%"] * 2
    page.get_by_label("Run of A").select_option(label="c0ffee00 · 2025-01-01 Step 0")
    page.get_by_label("Run of B").select_option(label="c0ffee39 · 2025-02-20 Step 39")
    expect(page.locator(".outline")).to_contain_text("+50.0%")
    assert (column(page, 5), column(page, 6)) == (["-25.0%"] * 2, ["open"] * 2)
    page.get_by_role("button", name="Swap").click()
    expect(page.locator(".results")).to_contain_text("+33.3%")


def test_scripts_word_figures_as_python_does(visit):
    page = visit("compare.html")
    figures = [0, 3, -0.5, 1.234e-7, 999.7, 12_345, 3.21e9, 0.0999]
    values = [(x, unit) for x in figures for unit in ("s", "B/s", "cycles", "", "%", "1/s", "W")]
    ratios = [(1, 1), (0, 2), (2, 1), (1, 1.042), (1, 3), (1, 31.42), (-2, -1), (1e6, 1e6 + 30)]
    ratios += [(1, 999.7), (1, 1500), (1, 1_234_567), (1, 1.5e9)]
    said = "([name, cases]) => cases.map((each) => benchbook.units[name](...each))"
    assert page.evaluate(said, ["value", [*map(list, values)]]) == [
        format_value(*each) for each in values
    ]
    assert page.evaluate(said, ["change", [*map(list, ratios)]]) == [
        format_change(*each) for each in ratios
    ]


def test_chunks_of_data_are_joined_and_all_failures_are_listed(
    visit, sites, book, results, monkeypatch
):
    monkeypatch.setattr("benchbook.render.data.CHUNK_RUNS", 4)
    failed = {f"broken{number}": f"<b>error</b> {number}" for number in range(6)}
    book.ingest(results({"a": 1 + night}, failed=failed) for night in range(10))
    book.build(sites / "chunked")
    page = visit(f"runs/{book.runs()[0].identity[:16]}.html", site="chunked")
    rows = page.locator("[data-failures] tr")
    expect(rows).to_have_text([f"{name}failed{message}" for name, message in failed.items()])
    page = visit("benchmarks/a-*.html", site="chunked")
    points = page.evaluate("""async () => {
      const lines = benchbook.lines(await benchbook.data(), await benchbook.runs());
      return (await lines.fill(lines.all))[0].points.map((each) => [each.run.time, each.value]);
    }""")
    assert points == [[f"2025-01-{day:02} 00:00", day] for day in range(1, 11)]
