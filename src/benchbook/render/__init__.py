"""The static site: a function of the database and the config."""

from pathlib import Path

from benchbook.config import Config
from benchbook.render.folder import write_site
from benchbook.render.model import load_site
from benchbook.render.pages import site_files
from benchbook.store.database import Database


def build(database: Database, config: Config, out: Path) -> Path:
    with database.reading() as connection:
        site = load_site(connection, config)
    write_site(out, site_files(site, config))
    return out / "index.html"
