"""What holds on every page: getting about, access, and text that stays text."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"width": 390, "theme": "dark"}


def settled(page):
    page.wait_for_selector("#tree .twist", state="attached")
    for part, ready in (
        ("#history", ".plot svg"),
        ("#results, #compare", ".results th button"),
    ):
        if page.locator(part).count():
            page.wait_for_selector(ready)
    return page


def tour(page, sites, site, globs):
    top = page.url.rpartition("/")[0]
    for glob in globs:
        path = max((sites / site).glob(glob), key=lambda each: each.stat().st_size)
        page.goto(f"{top}/{path.relative_to(sites / site).as_posix()}")
        yield settled(page)


def overflows(page):
    """Whether the page or one of its tables scrolls sideways. A matrix has to."""
    wider = "all => all.some((each) => each.scrollWidth > each.clientWidth)"
    return page.locator("html, .table:has(table:not(.matrix))").evaluate_all(wider)


@pytest.mark.also_served
def test_search_finds_each_kind_by_keyboard(visit):
    page = visit("runs/index.html")
    for typed, title in (
        ("Clock::calibr", "Clock"),
        ("misses", "misses"),
        ("gemm/128", "gemm"),
        ("bea7", "bea7"),
    ):
        settled(page).keyboard.press("/")
        page.keyboard.type(typed)
        expect(page.get_by_role("listbox")).to_contain_text(typed)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text(title)
        page.wait_for_load_state()


def test_the_tree_the_breadcrumbs_and_the_theme(visit):
    page = visit("index.html")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.get_by_role("button", name="List of counters").click()
    custom = page.locator("#tree li li", has=page.get_by_role("button", name="Inside custom"))
    custom.get_by_role("link", name="misses").click()
    expect(page.locator("#tree ul ul [aria-current]")).to_have_text("misses")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.get_by_label("Breadcrumbs").get_by_role("link", name="Counters").click()
    expect(page.locator("h1")).to_have_text("Counters")


@pytest.mark.parametrize("options", [{}, PHONE], ids=["wide and light", "phone and dark"])
def test_each_kind_of_page_is_accessible_and_fits(visit, sites, violations, options):
    globs = ["index.html", "changes.html", "compare.html", "benchmarks/gemm*", "benchmarks/net*"]
    globs += ["runs/????????????????.html", "counters/time*", "profilers/clock*", "machines/index*"]
    for page in tour(visit("index.html", **options), sites, "perf", globs):
        assert (page.url, violations(page), overflows(page)) == (page.url, [], False)


def test_an_empty_site_works(visit):
    for glob in ("index.html", "compare.html"):
        page = visit(glob, site="empty")
        page.get_by_label("Search").fill("x")
        expect(page.get_by_role("listbox")).to_contain_text("Nothing matches")


def test_names_stay_distinct_inert_text_in_search_and_in_charts(visit, names):
    page = visit("index.html", site="hostile", **PHONE)
    seen = set()
    for name in names:
        page.get_by_label("Search").fill(name)
        expect(page.get_by_role("listbox").locator("span").first).to_have_text(name)
        assert not overflows(page)
    for name in (*names[:3], "conv/3x3", "CONV/3x3"):
        page.get_by_label("Search").fill(f"{name} benchmark")
        with page.expect_navigation():
            page.get_by_role("listbox").get_by_text(name, exact=True).first.click()
        seen.add(settled(page).url)
        expect(page.locator(".key").first).to_contain_text(name)
        expect(page.locator(".plot .unit").first).to_contain_text(name)
        page.locator(".plot .point").first.hover(force=True)
        expect(page.locator(".tip").first).to_contain_text(name)
        assert page.locator("main img, .plot a").count() == 0
    assert len(seen) == 5


def test_names_stay_inert_text_on_other_pages(visit, sites, names):
    globs = [
        "compare.html",
        "runs/????????????????.html",
        "counters/script*",
        "benchmarks/xxx*",
        "benchmarks/kin*",
    ]
    for page in tour(visit("index.html", site="hostile", **PHONE), sites, "hostile", globs):
        assert (page.url, page.locator("main img").count(), overflows(page)) == (page.url, 0, False)
    expect(page.locator(".chips").get_by_role("button", name=names[2])).to_have_count(1)
    page.select_option("[name=By]", f"p.{names[0]}")
    expect(page.locator(".plot .title")).to_have_text(names[0])
