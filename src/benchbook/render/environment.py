"""The Jinja environment, with what the templates may call."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.render import charts, urls, wording
from benchbook.render.model import Site
from benchbook.render.relations import why_not_computed
from benchbook.units import counted


def environment(site: Site, config: Config) -> Environment:
    jinja = Environment(
        loader=PackageLoader("benchbook.templates", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    # Raw HTML would not stay text, and an image would be an outside request.
    markdown = MarkdownIt("commonmark", {"html": False}).disable("image")
    jinja.filters |= {
        "markdown": cache(lambda text: Markup(markdown.render(text))),
        "summary": cache(lambda text: Markup(markdown.renderInline(_first_sentence(text)))),
        "date": format_date,
        "counted": counted,
    }
    colours = {machine: f"c{index % 8}" for index, machine in enumerate(site.machines)}
    jinja.globals |= {
        "site": site,
        "config": config,
        "urls": urls,
        "say": wording,
        "charts": charts,
        "why_not_computed": why_not_computed,
        "colours": colours,
    }
    return jinja


def _first_sentence(text: str) -> str:
    sentence, stop, _ = " ".join(text.split()).partition(". ")
    return sentence + stop.strip()
