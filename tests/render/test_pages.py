import shutil
from pathlib import Path

import pytest

import benchbook

EXAMPLE = Path(__file__).parents[2] / "site"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_an_empty_book_says_what_to_do(book, built):
    assert "benchbook build" in built(book)["index.html"].text


def test_every_sample_together_makes_a_sound_site(book, built, data):
    runs = book.ingest(data).runs
    site = built(book, all_definitions=True)
    assert sum(address.startswith("runs/") for address in site) == len(runs) + 1


def test_the_example_shows_its_speed_up_and_its_regression(built):
    with benchbook.open(config=EXAMPLE / "benchbook.toml") as book:
        assert book.ingest().problems == []
        gemm, conv = (
            book.history(name, machine="clang-O3-avx2").values
            for name in ("gemm/256", "conv2d/size:128/taps:5")
        )
        assert min(gemm[:6]) > 5 * max(gemm[6:])
        assert min(conv[9:]) > 5 * max(conv[:9])
        assert [each.name for each in book.counters() if not each.documented] == []
        assert book.measurements(counter="flops")[0].derived
        assert "Real measurements" in built(book)["index.html"].text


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
    assert "7.00 s 1 1.00 s \N{MULTIPLICATION SIGN}7 worse" in texts[1]
    assert "a failed wrong answer" in texts[2]
    assert "500 ms 1 1.00 s -50.0% better" in texts[4]
    assert "500 ms new version" in texts[5]


def test_a_chart_draws_higher_values_higher_and_later_runs_further_right(book, built, results):
    book.ingest([results({"a": value}) for value in (1, 3, 2)])
    page = built(book).page("benchmarks/a-")
    x, y = (list(map(float, page.values(name, "circle"))) for name in ("cx", "cy"))
    assert x[0] < x[1] < x[2]
    assert y[0] - y[2] == pytest.approx(y[2] - y[1], abs=0.2)
    assert y[1] < y[0]


@pytest.mark.parametrize(
    "values", [(0, 0), (-5, -1), (-1, 1), (5, 5), (1e-300, 1e300), (1, 1 + 1e-12)]
)
def test_any_values_stay_inside_the_chart(book, built, results, values):
    book.ingest([results({"a": value}) for value in values])
    assert all(0 < float(y) < 200 for y in built(book).page("benchmarks/a-").values("cy"))


def test_interpolation_decides_how_points_are_joined(book, built, results, write):
    def joints():
        elements = built(book).page("benchmarks/a-").elements
        [path] = (a["d"] for _, a in elements if a.get("class") == "line")
        return "".join(filter(str.isalpha, path))

    book.ingest(results({"a": 1}), results({"a": 2}))
    assert joints() == "ML"
    book.ingest(write("c.toml", '[counters.time]\ninterpolation = "step"'))
    assert joints() == "MHV"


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
    assert not {"img", "script"} & {tag for page in site.values() for tag, _ in page.elements}


def test_the_order_of_ingesting_leaves_no_trace(results):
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


def test_a_rebuild_removes_only_its_own_stale_files(book, results, write):
    book.ingest(results({"a": 1}))
    book.build("html")
    mine = write("html/runs/notes.txt", "mine")
    with benchbook.open("empty.db") as empty:
        empty.build("html")
        empty.build("clean")
    assert mine.read_text() == "mine"
    mine.unlink()
    assert contents("html") == contents("clean")


def test_a_folder_with_other_peoples_files_is_refused(book, write):
    write("html/index.html", "mine")
    with pytest.raises(benchbook.Error, match="did not write"):
        book.build("html")
    assert contents("html") == {Path("index.html"): b"mine"}
    shutil.move("html/index.html", "html/CNAME")
    assert book.build("html").exists()
