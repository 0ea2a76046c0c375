"""`build`: brings a folder's site up to date with the book."""

from pathlib import Path

from benchbook.config import Config
from benchbook.query.view import View
from benchbook.render.digests import compute_digests
from benchbook.render.output import OutputFolder, build_lock


def build(view: View, config: Config, out: Path) -> Path:
    """Write the files that are out of date, and return the path of the first page."""
    with build_lock(out):
        folder, digests = OutputFolder(out), compute_digests(view, config)
        if not folder.is_current(digests.whole):
            # Imported late, so that a build with nothing new does not wait for Jinja or NumPy.
            from benchbook.render.pages import site_jobs

            folder.write(site_jobs(view, config, digests), digests.whole)
    return out / "index.html"
