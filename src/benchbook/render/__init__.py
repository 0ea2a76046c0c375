"""The static site: a function of the database and the config."""

from pathlib import Path

from benchbook.config import Config
from benchbook.query.view import View
from benchbook.render.folder import write_site
from benchbook.render.model import load_site
from benchbook.render.pages import site_files


def build(view: View, config: Config, out: Path) -> Path:
    write_site(out, site_files(load_site(view, config), config))
    return out / "index.html"
