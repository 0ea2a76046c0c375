"""The static site: a function of the database and the config."""

from pathlib import Path

from benchbook.config import Config
from benchbook.query.view import View
from benchbook.render.folder import Folder, Job, one_build_at_a_time
from benchbook.render.stamps import Stamps, stamps
from benchbook.workers import collecting_seldom


def build(view: View, config: Config, out: Path) -> Path:
    with one_build_at_a_time(out), collecting_seldom():
        folder, found = Folder(out), stamps(view, config)
        if not folder.is_current(found.whole):
            folder.write(_jobs(view, config, found), found.whole)
    return out / "index.html"


def _jobs(view: View, config: Config, stamps: Stamps) -> list[Job]:
    """The imports are here, since a build with nothing new need not wait for Jinja or NumPy."""
    from benchbook.render.compiling import compiling

    with compiling(config) as environment:
        from benchbook.render.model import whole_study
        from benchbook.render.pages import site_jobs

        study, jinja = whole_study(view, config), environment()
    return site_jobs(view, study, jinja, stamps)
