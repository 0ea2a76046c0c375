"""A benchmark's interactive chart."""

import csv
import re
from pathlib import Path

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

GEMM = "benchmarks/gemm-*.html"


def drawn(page, chart=0):
    """The curves and the layout, once the page has settled."""
    page.wait_for_selector("#history[aria-busy=false]")
    return (
        page.locator(".plot")
        .nth(chart)
        .evaluate("""(plot) => ({
        curves: plot.data.filter((each) => each.points)
            .map((each) => ({x: each.x, y: each.y, colour: each.line.color})),
        bands: plot.data.filter((each) => each.fill).length,
        steps: plot.data.filter((each) => each.mode === "markers").flatMap((each) => each.x),
        marks: plot.layout.annotations.slice(1).map((each) => each.hovertext),
        x: plot.layout.xaxis, y: plot.layout.yaxis})""")
    )


def legend(page):
    drawn(page)
    return [text[1:] for text in page.locator(".key").all_text_contents()]


def point(page, number):
    """The place on the screen of a point of the first curve."""
    drawn(page)
    box = (
        page.locator(".plot .trace:has(.js-line):has(.point)")
        .first.locator(".point")
        .nth(number)
        .bounding_box()
    )
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_hover_tells_of_a_point_and_a_click_opens_its_run(visit):
    page = visit(GEMM, "?machine=pi5&p.size=64")
    chart = drawn(page)
    assert (chart["bands"], chart["steps"], chart["marks"]) == (1, [21], ["A new fan"])
    page.mouse.move(*point(page, 21))
    expect(page.locator(".hovertext")).to_contain_text(
        re.compile("960 µs.*c0ffee21 Step 21.*2025-02-02")
    )
    page.mouse.click(*point(page, 21))
    expect(page.locator("h1")).to_contain_text("c0ffee21")


def test_the_view_is_kept_in_the_url_and_lines_keep_their_colours(visit):
    page = visit(GEMM)
    assert legend(page) == ["size=64, pi4", "size=64, pi5", "size=128, pi4", "size=128, pi5"]
    colours = [curve["colour"] for curve in drawn(page)["curves"]]
    assert len(set(colours)) == 4
    page.get_by_role("button", name="pi4").click()
    page.get_by_role("button", name="faster").click()
    page.get_by_label("Log scale").check()
    page.select_option("[name=By]", "date")
    page.select_option("[name='Relative to']", "first")
    page.reload()
    assert legend(page) == ["size=64", "faster: size=64", "size=128", "faster: size=128"]
    chart = drawn(page)
    assert [curve["colour"] for curve in chart["curves"]][::2] == colours[1::2]
    assert (chart["x"]["type"], chart["y"]["type"]) == ("date", "log")
    assert chart["curves"][2]["y"][::21] == pytest.approx([1, 1.5])


@pytest.mark.parametrize("axis", ["", "&x=date"])
def test_zooming_moves_every_counters_chart(visit, axis):
    page = visit(GEMM, f"?machine=pi5&p.size=64{axis}", timezone_id="Asia/Tokyo")
    whole = drawn(page)["x"]["range"]
    page.mouse.move(*point(page, 24))
    page.mouse.down()
    page.mouse.move(*point(page, 34), steps=4)
    page.mouse.up()
    page.wait_for_url(re.compile("from="))
    page.reload()
    first, second = drawn(page), drawn(page, 1)
    assert first["x"]["range"] == second["x"]["range"] != whole
    assert 900 < first["y"]["range"][0] < 960 < first["y"]["range"][1] < 1100
    page.get_by_role("button", name="Reset zoom").click()
    assert drawn(page)["x"]["range"] == whole


def test_plotting_against_a_parameter_and_downloading(visit):
    page = visit(GEMM)
    page.select_option("[name=By]", "p.size")
    assert legend(page) == ["pi4", "pi5"]
    assert drawn(page)["curves"][1] | {"colour": 0} == {
        "x": [64, 128],
        "y": pytest.approx([0.96, 1.92]),
        "colour": 0,
    }
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
    assert len(rows) == 40 * 2 * 2 * 2
    assert (rows[0]["benchmark"], rows[0]["commit"], float(rows[0]["value"])) == (
        "gemm/64",
        "c0ffee00",
        64 * 1e-5 * 2,
    )


def test_the_keyboard_reads_points_and_opens_a_run(visit):
    page = visit(GEMM, "?machine=pi5")
    drawn(page)
    page.locator(".plot").first.focus()
    for key in ("ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".readout").first).to_contain_text("size=128 · c0ffee38")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("c0ffee38")


def test_two_clicks_lead_from_the_overview_to_the_series_that_changed(visit):
    page = visit("index.html")
    expect(page.locator(".change").first).to_contain_text("Step 20")
    page.locator(".change tr", has_text="pi4").get_by_role("link", name="gemm/").first.click()
    [shown] = legend(page)
    assert re.fullmatch(r"gemm/\d+, pi4", shown)


def test_without_scripts_there_is_a_chart_and_a_table(visit):
    page = visit(GEMM, java_script_enabled=False)
    expect(page.locator("svg.chart")).to_have_count(2)
    expect(page.locator("table").last).to_contain_text("1.92 ms")
