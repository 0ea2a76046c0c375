"""The files that a site takes as they are: styles, scripts, and the project's own."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from benchbook.config import Config
from benchbook.errors import ConfigError

TEMPLATES = Path(str(files("benchbook.templates").joinpath("static"))).parent


def static_files(config: Config) -> Iterator[tuple[str, Path]]:
    yield from ((f"static/{path.name}", path) for path in sorted(TEMPLATES.glob("static/*")))
    yield from zip(stylesheets(config), (config.folder / p for p in config.site.css), strict=True)
    if config.site.logo:
        yield logo(config), config.folder / config.site.logo


def stylesheets(config: Config) -> list[str]:
    return [f"static/extra-{number}.css" for number, _ in enumerate(config.site.css, 1)]


def logo(config: Config) -> str:
    if not config.site.logo:
        return "static/icon.svg"
    return f"static/logo.{''.join(filter(str.isalnum, Path(config.site.logo).suffix.lower()))}"


@cache
def program_digest() -> str:
    """A digest of benchbook itself. Its version number would miss an install from git.

    The readers count too: a book that is made again from the same files may differ by them.
    """
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    # A wheel has these two folders within the package, and a checkout beside it.
    apart = {*package.glob("migrations/**/*.py"), *package.glob("templates/*.py")}
    own = sorted({*package.rglob("*.py")} - apart, key=Path.as_posix)
    for path in (*own, *sorted(TEMPLATES.glob("*.jinja")), *sorted(TEMPLATES.glob("static/*"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def project_files(config: Config) -> list[tuple[str, bytes]]:
    """The logo, styles and templates that the config names."""
    site = config.site
    paths = [config.folder / each for each in (site.logo, *site.css) if each]
    try:
        if site.templates:
            paths += sorted(p for p in (config.folder / site.templates).iterdir() if p.is_file())
        return [(path.name, path.read_bytes()) for path in paths]
    except OSError as error:
        raise ConfigError(
            f"{error.filename}: {error.strerror}; check [site] in the config"
        ) from None
