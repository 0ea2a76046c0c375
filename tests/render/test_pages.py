import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import benchbook

EXAMPLE = Path(__file__).parents[2] / "site"


def test_an_empty_book_says_what_to_do(book, built):
    assert "benchbook build" in built(book)["index.html"].text


def test_every_sample_together_makes_a_sound_site(book, built, data):
    runs = book.ingest(data).runs
    site = built(book, all_definitions=True)
    assert sum(address.startswith("runs/") for address in site) == len(runs) + 1


def test_the_example_shows_its_speed_up_and_its_regression(built):
    subprocess.run(["sh", EXAMPLE / "workload/history.sh", "repo"], check=True)
    with benchbook.open(config=EXAMPLE / "benchbook.toml") as book:
        book.config.repo = str(Path("repo").resolve())
        assert book.ingest().problems == []
        gemm, conv = (
            book.history(name, machine="clang-O3-avx2").values
            for name in ("gemm/256", "conv2d/size:128/taps:5")
        )
        assert min(gemm[:6]) > 5 * max(gemm[6:])
        assert min(conv[12:]) > 4 * max(conv[:12])
        assert [each.name for each in book.counters() if not each.documented] == []
        assert book.measurements(counter="flops")[0].derived
        [change] = (each for each in book.changes() if each.commit == "223d099")
        assert any("Ir +60.6%" in each.lead.explanation for each in change.findings)
        site = built(book)
        assert "Real measurements" in site["index.html"].text
        assert "PMU_CYCLE_COUNTER" in site.page("profilers/compute-library-instrumenttype").text


def test_every_number_links_to_its_counter_profiler_run_and_history(book, built, ingest):
    ingest("acl-json/v17.09-sum.json", machine="pi5")
    site = built(book)
    run = site.page(f"runs/{book.runs()[0].identity[:8]}")
    counter, profiler = (
        site.page("counters/wall"),
        site.page("profilers/compute-library-wallclocktimer"),
    )
    benchmark, machine = site.page("benchmarks/demo"), site.page("machines/pi5")
    assert all(map(run.links_to, (counter, profiler, benchmark, machine)))
    assert all(map(counter.links_to, (run, profiler, benchmark, machine)))
    assert all(map(profiler.links_to, (run, counter, benchmark)))
    assert all(map(benchmark.links_to, (run, counter, machine)))


def test_a_run_is_beside_the_previous_sound_one_on_the_main_branch(book, built, results):
    book.ingest(
        results({"a": 1}),
        results({"a": 7}, branch="slow"),
        results({"a": 9}, failed={"a": "wrong answer"}),
        results({"b": 1}),
        results({"a": 0.5}),
        results({"a": {"value": 3, "version": "2"}}),
    )
    site = built(book)
    texts = [site.page(f"runs/{run.identity[:8]}").text for run in book.runs()]
    assert "7.00 s 1 1.00 s \N{MULTIPLICATION SIGN}7" in texts[1]
    assert "a failed wrong answer" in texts[2]
    assert "500 ms 1 1.00 s -50.0%" in texts[4]
    assert "3.00 s new version" in texts[5]


def test_a_chart_draws_higher_values_higher_and_later_runs_further_right(book, built, results):
    book.ingest([results({"a": value}) for value in (1, 3, 2)])
    page = built(book).page("benchmarks/a-")
    x, y = ([float(e.strip("%")) for e in page.values(name, "circle")] for name in ("cx", "cy"))
    assert x[0] < x[1] < x[2]
    assert y[0] - y[2] == pytest.approx(y[2] - y[1], abs=1)
    assert y[1] < y[0]


@pytest.mark.parametrize(
    "values", [(0, 0), (-5, -1), (-1, 1), (5, 5), (1e-300, 1e300), (1, 1 + 1e-12)]
)
def test_any_values_stay_inside_the_chart(book, built, results, values):
    book.ingest([results({"a": value}) for value in values])
    site = built(book)
    assert len(site.page("benchmarks/a-").values("cy")) == 2
    assert all(0 < float(y) < 200 for page in site.values() for y in page.values("cy"))


def test_interpolation_decides_how_points_are_joined(book, built, results, write):
    def joints():
        elements = built(book).page("benchmarks/a-").elements
        [path] = (a["d"] for _, a in elements if a.get("class") == "line")
        return len(path.split()) // 2

    book.ingest(results({"a": 1}), results({"a": 2}))
    assert joints() == 2
    book.ingest(write("c.toml", '[counters.time]\ninterpolation = "step"'))
    assert joints() == 3


def test_hostile_names_stay_distinct_inert_text(book, built, results):
    names = ["</script><img src=x onerror=alert(1)>", "{{7*7}}", "../../x", "CON", "x" * 900]
    names += ["conv/a", "conv_a", "CONV/a", '"><img>']
    for name in names:
        entry = {"value": 1, "counter": name, "unit": name, "profiler": name, "scope": [name]}
        meta = {name: name, "commit_url": "javascript:alert(1)"}
        book.ingest(
            results({name: [entry, entry | {"scope": []}]}, machine=name, commit=name, meta=meta)
        )
    site = built(book)
    for folder in ("benchmarks", "machines", "profilers"):
        assert sum(address.startswith(folder) for address in site) == len(names) + 1
        assert all(name in site[f"{folder}/index.html"].text for name in names)
    for page in site.values():
        assert all("static/" in a["src"] for tag, a in page.elements if tag in ("img", "script"))
        assert not any(link.startswith("javascript") for link in page.values("href"))


def test_the_order_of_ingesting_leaves_no_trace(results, contents):
    paths = [results({"a": n, f"b/{n}": 1}, machine=f"m{n % 2}", meta={"n": n}) for n in range(5)]
    for name, order in (("one", paths), ("two", paths[::-1])):
        with benchbook.open(f"{name}.db") as book:
            book.ingest(order)
            book.build(name)
    assert contents("one") == contents("two")


def test_addresses_outlast_more_ingesting(book, built, results, write):
    book.ingest(
        results({"a/1": 1}),
        write(
            "c.toml", '[counters.size]\ndescription = "Bytes."\n[profilers.State]\nlisting = "x"'
        ),
    )
    before = built(book).keys()
    book.ingest(
        results(
            {
                "a/2": 1,
                "A": {
                    "counter": "size",
                    "unit": "B",
                    "value": 1,
                    "library": "L",
                    "profiler": "State",
                },
            },
            date="2000-01-01",
        )
    )
    assert before < built(book).keys()


@pytest.fixture
def regressed(book, results):
    """`b/1` doubles in the eleventh run, by its scope `inner` and with a new compiler."""
    for number in range(18):
        value = (1 if number < 10 else 2) + number % 3 / 1000
        entries = [{"samples": [value]}, {"samples": [value - 0.5], "scope": ["inner"]}]
        meta = {
            "cc": "12" if number < 10 else "13",
            "message": "Work\x07 <b>",
            "by": "a.b@example.org",
        }
        book.ingest(results({"b/1": entries}, commit=f"c0ffee{number:02}", meta=meta))
    return book


def test_a_change_shows_with_its_evidence_wherever_it_matters(regressed, built):
    regressed.note("c0ffee10", "A safer lock")
    site = built(regressed)
    run = site.page(f"runs/{regressed.runs()[10].identity[:8]}")
    for page in (site["index.html"], site["changes.html"], site.page("benchmarks/b-"), run):
        assert "inner accounts for 100% of it; cc 12 to 13" in page.text
        assert "A safer lock" in page.text
    assert "cc 13 was 12" in run.text
    assert "1 open regression" in site["index.html"].text
    assert "1 open regression" in Path("html/badges/status.svg").read_text()
    regressed.note("c0ffee10", accept=True)
    assert "0 open regressions" in built(regressed)["index.html"].text


def test_the_feed_is_atom_with_absolute_links(regressed, configured):
    configured('[site]\nurl = "https://example.org/perf"').build("html")
    [entry] = ElementTree.parse("html/changes.xml").iterfind("{http://www.w3.org/2005/Atom}entry")
    assert entry.findtext("{*}title").startswith("b/1 +")
    assert entry.find("{*}link").get("href").startswith("https://example.org/perf/runs/")
    assert all(map(ElementTree.parse, Path("html/badges").iterdir()))


def test_the_config_dresses_the_site(regressed, configured, built, write):
    write("logo.svg", "<svg/>")
    write("ours.css", "h1 { color: red }")
    override = '{% extends "benchbook/page.html.jinja" %}{% block footer %}Our own{% endblock %}'
    write("ours/page.html.jinja", override)
    site = built(
        configured("""
        title = "Fast"
        [site]
        version = "2.1"
        logo = "logo.svg"
        css = ["ours.css"]
        templates = "ours"
        repository = "https://example.org/us/fast.git"
        """)
    )
    page = site["changes.html"]
    assert ("Fast 2.1" in page.text, page.text.endswith("Our own")) == (True, True)
    assert {
        "static/logo.svg",
        "static/extra-1.css",
        "https://example.org/us/fast/commit/c0ffee10",
        "https://example.org/us/fast/compare/c0ffee09...c0ffee10",
    } <= set(page.values("href"))


@pytest.mark.parametrize(
    ("setting", "template", "cause"),
    [
        ('logo = "none.png"', b"", "none.png"),
        ('templates = "ours"', b"\n{% if %}", r"overview\.html\.jinja:2"),
        ('templates = "ours"', b"caf\xe9", "overview.*not UTF-8"),
    ],
)
def test_a_missing_file_or_a_broken_template_is_named(configured, write, setting, template, cause):
    write("ours/overview.html.jinja", "").write_bytes(template)
    with pytest.raises(benchbook.ConfigError, match=cause):
        configured(f"[site]\n{setting}").build("html")
    assert not list(Path("html").iterdir())


def test_a_template_may_use_our_names_for_its_own(configured, results, write):
    write("ours/compare.html.jinja", '{% set site = "Lab" %}{{ site }} {{ (1 | run).machine }}')
    book = configured('[site]\ntemplates = "ours"')
    book.ingest(results({"a": 1}, machine="pi"))
    assert book.build("html").with_name("compare.html").read_text() == "Lab pi"


def test_sources_are_listed_if_asked_and_addresses_stay_off_the_site(
    regressed, configured, built, contents
):
    site = built(configured("[site]\nlist_sources = true"))
    listing = next(page for address, page in site.items() if address.startswith("sources/"))
    assert ("L-3" in listing.values("id"), '"benchbook": 1' in listing.text) == (True, True)
    assert not any(b"a.b@example.org" in data for data in contents("html").values())


def test_a_retired_benchmark_is_kept_out_of_the_way(book, built, results):
    book.ingest(results({"bygone": 1, "lively": 1}), results({"lively": 1}, date="2025-06-01"))
    site = built(book)
    assert "bygone" not in site["index.html"].text
    assert "bygone" in site["benchmarks/index.html"].text.partition("Retired")[2]


def test_long_lists_go_over_several_pages(book, built, write, monkeypatch):
    monkeypatch.setattr("benchbook.render.pages.overview.SERIES_ON_A_PAGE", 25)
    monkeypatch.setattr("benchbook.render.pages.overview._RUNS_ON_A_PAGE", 20)
    wide = [{"benchmark": f"b{n}", "value": n + 1} for n in range(26)]
    runs = [{"date": f"{1500 + n}-01-01", "measurements": wide[:1]} for n in range(41)]
    book.ingest(write("r.json", {"benchbook": 1, "runs": [*runs, {"measurements": wide}]}))
    site = built(book)
    assert {"runs/index-1.html", "benchmarks/index-2.html"} <= site.keys()
    assert "The 10 largest moves of 26" in site.page(f"runs/{book.runs()[-1].identity[:8]}").text


def test_a_rename_leaves_a_redirect(book, built, results):
    book.ingest(results({"old": 1}, machine="pi"))
    before = built(book)
    for kind, old in (("benchmark", "old"), ("machine", "pi"), ("counter", "time")):
        book.rename(kind, old, "new")
    site = built(book)
    for address in before.keys() - {a for a, page in site.items() if not page.values("http-equiv")}:
        assert site[address].links_to(site.page(f"{address.partition('/')[0]}/new-"))
    assert len(site) == len(before) + 3
