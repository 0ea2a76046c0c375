"""How long pages take to load in Chromium."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from benchmarks.figures import SkippedError, require

LOAD_END = "performance.getEntriesByType('navigation')[0].loadEventEnd"


def load_seconds(pages: Iterable[Path]) -> list[float]:
    """The time to the end of each page's load event, from disk and with nothing cached."""
    chromium = shutil.which("chromium")
    if not chromium:
        raise SkippedError("load times need `chromium` on the PATH")
    require("playwright")
    from playwright.sync_api import sync_playwright

    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for path in pages:
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(path.as_uri(), timeout=0)
                seconds.append(page.wait_for_function(LOAD_END).json_value() / 1000)
        browser.close()
    return seconds
