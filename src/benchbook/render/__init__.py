"""The static site: a function of the database and the config."""

from pathlib import Path

from benchbook.config import Config
from benchbook.query.view import View
from benchbook.render.folder import Folder, one_build_at_a_time
from benchbook.render.stamps import stamps
from benchbook.workers import collecting_seldom


def build(view: View, config: Config, out: Path) -> Path:
    with one_build_at_a_time(out), collecting_seldom():
        folder, found = Folder(out), stamps(view, config)
        if not folder.is_current(found.whole):
            # With nothing new, NumPy and Jinja are not worth waiting for.
            from benchbook.render.pages import site_jobs

            folder.write(site_jobs(view, config, found), found.whole)
    return out / "index.html"
