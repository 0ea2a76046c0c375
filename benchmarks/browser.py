"""How long pages take to load in Chromium."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from benchmarks.figures import SkippedError, require

USABLE = """() => {
    const waiting = {"#history": ".plot svg", "#results, #compare": ".results th button"};
    const has = (selector) => document.querySelector(selector);
    return Object.entries(waiting).every(([part, ready]) => !has(part) || has(ready))
        && performance.now();
}"""


def load_seconds(pages: Iterable[Path]) -> list[float]:
    """The time until each has loaded from disk, and its scripts have drawn its chart or table."""
    chromium = shutil.which("chromium")
    if not chromium:
        raise SkippedError("load times need `chromium` on the PATH")
    require("playwright")
    from playwright.sync_api import sync_playwright

    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        # Starting the tab's process is no part of a page's cost.
        page.goto(Path(__file__).parent.as_uri())
        for path in pages:
            page.goto(path.as_uri(), timeout=0)
            seconds.append(page.wait_for_function(USABLE).json_value() / 1000)
        browser.close()
    return seconds
