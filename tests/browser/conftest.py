"""A real browser on a real site. Any console error or outside request fails the test."""

import json
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

import benchbook
from benchbook.cli.server import served

AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
QUIET = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "vec<float>",
    '<a href="https://example.org">%{y}</a>',
    "{{7*7}}",
    "../../x",
    "CON",
    "x" * 900,
    "conv/3x3",
    "conv_3x3",
    "CONV/3x3",
    "__proto__",
]


def _entries(number, factor):
    """`gemm` slows by half at the twentieth commit, and `net` by its layer `conv`."""
    wobble, slow = 1 + number % 3 / 500, 1.5 if number >= 20 else 1
    for size in (64, 128):
        time = size * 1e-5 * factor * slow * wobble
        same = {"benchmark": f"gemm/{size}", "family": "gemm", "parameters": {"size": size}}
        samples = [time * each for each in (0.99, 1, 1.02)]
        yield same | {"counter": "time", "unit": "s", "samples": samples, "profiler": "Clock"}
        yield same | {"counter": "misses", "value": size * slow}
    layers = {(): 6 + 4 * slow, ("block",): 1 + 4 * slow, ("block", "conv"): 4 * slow, ("pool",): 3}
    for scope, value in layers.items():
        details = {"shape": "1x8x8"} if scope[1:] else {}
        yield {
            "benchmark": "net",
            "counter": "time",
            "unit": "ms",
            "value": value * wobble,
            "scope": scope,
            "details": details,
        }
    yield from ({"benchmark": f"many/{n}", "value": n + 1} for n in range(120) if number > 37)


def _history():
    for number in range(40):
        for machine, factor in (("pi4", 2), ("pi5", 1)):
            yield {
                "machine": machine,
                "date": f"2025-{1 + number // 20:02}-{1 + number % 20:02}",
                "commit": f"c0ffee{number:02}",
                "meta": {"message": f"Step {number}"},
                "measurements": list(_entries(number, factor)),
            }
    yield {
        "machine": "pi5",
        "date": "2025-02-21",
        "branch": "faster",
        "commit": "bea7",
        "measurements": list(_entries(0, 1)),
    }


def _hostile():
    for number, name in enumerate(NAMES * 2):
        entry = {"benchmark": name, "counter": name, "unit": name, "samples": [1, 2 + number]}
        entry |= {"profiler": name, "details": {name: name}}
        kin = {
            "benchmark": f"kin {name}",
            "family": "kin",
            "parameters": {NAMES[0]: name},
            "value": 1,
        }
        labels = {
            "machine": NAMES[1],
            "commit": name,
            "name": f"{name}{number}",
            "meta": {"message": name},
        }
        yield labels | {
            "date": f"2025-01-{1 + number:02}",
            "measurements": [entry, entry | {"scope": [name]}, kin],
        }


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    (folder / "empty.toml").touch()
    members = '[profilers.Clock]\nmembers = [{name = "calibrate"}]'
    for name, runs in (("perf", _history()), ("hostile", _hostile()), ("empty", ())):
        with benchbook.open(":memory:", config=folder / "empty.toml") as book:
            if runs := list(runs):
                data = json.dumps({"benchbook": 1, "runs": runs}).encode()
                assert not book.ingest(data, members.encode()).errors
                book.note(*("c0ffee20", "A new fan") if name == "perf" else (1, NAMES[0]))
            book.build(folder / name)
    return folder


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("the browser tests need chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("also_served"):
        metafunc.parametrize("home", ["file", "prefix"], indirect=True)


@pytest.fixture
def home(request, browser, sites):
    """The address that the sites lie under: on disk or, with `also_served`, on a server too."""
    if getattr(request, "param", "file") == "file":
        yield f"{sites.as_uri()}/"
    else:
        with served(sites, 0) as address:
            yield address


@pytest.fixture(scope="session")
def tab(browser):
    """A new one costs seconds, so the tests share this, by whether it runs scripts."""
    return cache(
        lambda scripts: browser.new_page(java_script_enabled=scripts, timezone_id="Asia/Tokyo")
    )


@pytest.fixture
def visit(tab, sites, home):
    """Open the one page of a site that a glob names."""
    faults, visited = [], set()
    with ExitStack() as leaving:

        def visit(glob, query="", site="perf", width=1280, theme="light", scripts=True):
            page, inside = tab(scripts), (f"{home}{site}/", "blob:", "data:")
            for event, listener in {
                "pageerror": lambda error: faults.append(error),
                "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
                "console": lambda message: message.type == "error" and faults.append(message.text),
                "request": lambda each: each.url.startswith(inside) or faults.append(each.url),
            }.items():
                page.on(event, listener)
                leaving.callback(page.remove_listener, event, listener)
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=theme)
            [path] = (sites / site).glob(glob)
            page.goto(f"{home}{path.relative_to(sites).as_posix()}{query}")
            visited.add(page)
            return page

        yield visit
    # The next test must inherit neither a page's theme nor its requests.
    for page in visited:
        page.evaluate("localStorage.clear()")
        page.goto("about:blank")
    assert faults == []


@pytest.fixture
def violations():
    """What axe-core finds serious or critical."""
    if not AXE.exists():
        pytest.skip("axe-core is missing; `make test` installs it with npm")

    def violations(page):
        page.evaluate(AXE.read_text("utf-8"))
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")[
            "violations"
        ]
        grave = (each for each in found if each["impact"] in ("serious", "critical"))
        return [(each["id"], each["nodes"][0]["html"][:200]) for each in grave]

    return violations
