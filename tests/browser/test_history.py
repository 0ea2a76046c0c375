"""A benchmark's interactive chart."""

import csv
import re
from pathlib import Path

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

GEMM = "benchmarks/gemm-*.html"


def texts(page, selector, chart=0):
    page.wait_for_selector("#history[aria-busy=false] .plot svg")
    return page.locator(".plot").nth(chart).locator(selector).all_text_contents()


def legend(page):
    texts(page, "text")
    return page.locator("#history .key").all_text_contents()


def looks(page):
    return page.locator("#history .key .line").evaluate_all(
        "all => all.map(e => getComputedStyle(e)).map(e => e.stroke + e.strokeDasharray)"
    )


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def point(page, number, curve=0):
    return centre(page.locator(".plot .curve").nth(curve).locator(".point").nth(number))


def reading(page, number, curve=0):
    """What the vertical axis says at the height of a point, on a linear scale."""
    low, *_, high = map(float, texts(page, "text.y"))
    lines = page.locator(".plot").first.locator("path.grid:has(+ text.y)")
    bottom, top = centre(lines.first)[1], centre(lines.last)[1]
    return low + (high - low) * (bottom - point(page, number, curve)[1]) / (bottom - top)


@pytest.mark.also_served
def test_hover_tells_of_a_point_and_a_click_opens_its_run(visit):
    page = visit(GEMM, "?machine=pi5&p.size=64")
    assert (texts(page, ".unit"), texts(page, ".mark title")) == (["µs"], ["A new fan"])
    assert (len(texts(page, ".band")), reading(page, 21)) == (1, pytest.approx(960, abs=2))
    assert centre(page.locator(".step.worse").first)[0] == pytest.approx(point(page, 20)[0], abs=1)
    page.mouse.move(*point(page, 21))
    tip = re.compile("960 µs.*c0ffee21 Step 21.*2025-02-02")
    expect(page.locator(".tip").first).to_contain_text(tip)
    page.mouse.click(*point(page, 21))
    expect(page.locator("h1")).to_contain_text("c0ffee21")


def test_the_view_is_kept_in_the_url_and_no_two_lines_look_alike(visit):
    page = visit(GEMM)
    assert legend(page) == ["size=64, pi4", "size=64, pi5", "size=128, pi4", "size=128, pi5"]
    assert len(set(looks(page))) == 4
    page.get_by_role("button", name="pi4").click()
    page.get_by_role("button", name="faster").click()
    page.select_option("[name=By]", "date")
    page.select_option("[name='Relative to']", "first")
    page.reload()
    assert legend(page) == ["size=64", "faster: size=64", "size=128", "faster: size=128"]
    assert len(set(looks(page))) == 4
    assert reading(page, 21, curve=2) == pytest.approx(1.5, abs=0.01)
    day, gap = (point(page, n + 1)[0] - point(page, n)[0] for n in (0, 19))
    assert gap == pytest.approx(12 * day, 0.05)


def test_on_a_log_scale_equal_ratios_are_equal_heights(visit):
    page = visit(GEMM, "?machine=pi5&baseline=gone&from=gone&counter=gone&scope=gone")
    assert texts(page, ".unit") == ["ms"]
    page.get_by_label("Log scale").check()
    page.reload()
    small, large = (point(page, 0, curve)[1] - point(page, 21, curve)[1] for curve in (0, 1))
    assert small == pytest.approx(large, abs=1)
    assert small > 50


def test_zooming_moves_every_counters_chart(visit):
    page = visit(GEMM, "?machine=pi5&p.size=64")
    whole = texts(page, "text.x")
    page.mouse.move(*point(page, 24))
    page.mouse.down()
    page.mouse.move(*point(page, 34))
    page.mouse.up()
    page.reload()
    assert texts(page, "text.x") == texts(page, "text.x", 1) != whole
    assert all("2025-02-05" <= day <= "2025-02-15" for day in texts(page, "text.x"))
    assert all(950 < float(level) < 970 for level in texts(page, "text.y"))
    page.get_by_role("button", name="pi4").click()
    assert all("2025-02-05" <= day <= "2025-02-15" for day in texts(page, "text.x"))
    page.get_by_role("button", name="pi4").click()
    page.get_by_role("button", name="Reset zoom").press("Enter")
    assert texts(page, "text.x") == whole
    expect(page.get_by_role("button", name="Download CSV")).to_be_focused()


def test_plotting_against_a_parameter_and_downloading(visit):
    page = visit(GEMM)
    page.select_option("[name=By]", "p.size")
    assert (legend(page), texts(page, "text.x")) == (["pi4", "pi5"], ["64", "128"])
    assert [reading(page, n, curve=1) for n in (0, 1)] == pytest.approx([0.96, 1.92], abs=0.01)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    first, *others = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert 1 + len(others) == 2 * 2 * 2
    assert (first["benchmark"], first["commit"]) == ("gemm/64", "c0ffee39")
    assert float(first["value"]) == 64 * 1e-5 * 2 * 1.5


def test_the_keyboard_reads_points_and_opens_a_run(visit):
    page = visit(GEMM, "?machine=pi5")
    legend(page)
    page.locator(".plot").first.focus()
    for key in ("ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".tip").first).to_contain_text("size=128c0ffee38")
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".unit").first).to_contain_text("baseline")
    for key in ("Home", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("c0ffee00")


def test_two_clicks_lead_from_the_overview_to_the_series_that_changed(visit):
    page = visit("index.html")
    expect(page.locator(".change").first).to_contain_text("Step 20")
    page.locator(".change tr", has_text="pi4").get_by_role("link", name="gemm/").first.click()
    [shown] = legend(page)
    assert re.fullmatch(r"gemm/\d+, pi4", shown)


def test_without_scripts_there_is_a_chart_and_a_table(visit):
    page = visit(GEMM, scripts=False)
    expect(page.locator("svg.chart")).to_have_count(2)
    expect(page.locator("table").last).to_contain_text("1.92 ms")
