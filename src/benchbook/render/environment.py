"""The Jinja environment: what templates can call, and the jobs that render them."""

from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.errors import ConfigError
from benchbook.render import assets, charts, urls, wording
from benchbook.render.digests import digest
from benchbook.render.model import Site
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel, why_not_computed
from benchbook.results import RunRow
from benchbook.units import counted

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each page starts from a copy, and a plain dict copies far faster than Jinja's chain."""
        return {**self.globals, **d} if d else self.globals


def _environment(config: Config) -> jinja2.Environment:
    ours = jinja2.PackageLoader("benchbook.templates", "")
    theirs = [config.folder / config.site.templates] if config.site.templates else []
    # An override can build on what it replaces: {% extends "benchbook/page.html.jinja" %}.
    loaders = [jinja2.FileSystemLoader(theirs), ours, jinja2.PrefixLoader({"benchbook": ours})]
    # Compiled code depends on the options below and on Jinja, which its cache does not check.
    cache_name = f"benchbook-{assets.program_digest()[:12]}-{jinja2.__version__}-%s.cache"
    environment = _Environment(
        loader=jinja2.ChoiceLoader(loaders),
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=cache_name),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "markdown": cache(lambda text: Markup(_markdown().render(text))),
        "summary": cache(lambda text: Markup(_markdown().renderInline(_first_sentence(text)))),
        "date": format_date,
        "counted": counted,
        "run": _run,
    }
    return environment


@jinja2.pass_context
def _run(context: Context, id: int) -> RunRow:
    """Asking for the context keeps Jinja from working it out once, as it compiles."""
    return cast(Site, context.environment.globals["site"]).run(id)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Raw HTML would not stay text, and an image would be an outside request.
    return MarkdownIt("commonmark", {"html": False}).disable("image")


def _first_sentence(text: str) -> str:
    sentence, stop, _ = " ".join(text.split()).partition(". ")
    return sentence + stop.strip()


T = TypeVar("T")

_MACROS = {
    "frame": "frame",
    "link": "links",
    "verdict": "verdicts",
    "table": "tables",
    "result": "results",
}
"""Every template sees these, and each of them sees those before it."""
_IN_EVERY_SITE = ("page", "run", "benchmark", "chart", "counter", "profiler", "overview", "machine")


class Pager(NamedTuple):
    addresses: Sequence[str]
    number: int
    """The position among them of the page that shows this."""


class Renderer:
    def __init__(self, site: Site, reference: ReferenceModel) -> None:
        self.jinja = _environment(site.config)
        self.macros: dict[str, Any] = {}
        self._config = config = site.config
        self.jinja.globals |= {
            "site": site,
            "reference": reference,
            "config": config,
            "urls": urls,
            "say": wording,
            "charts": charts,
            "cache": cache,
            "why_not_computed": why_not_computed,
            "logo": assets.logo(config),
            "stylesheets": assets.stylesheets(config),
        }
        for name, file in _MACROS.items():
            with self._explained(file):
                self.macros[name] = self.jinja.get_template(f"{file}.html.jinja").module
            self.jinja.globals |= self.macros
        # So that a broken one is refused before any page is written.
        for file in _IN_EVERY_SITE:
            with self._explained(file):
                self.jinja.get_template(f"{file}.html.jinja")

    def render(self, address: str, template: str, /, **context: Any) -> bytes:
        section, slash, _ = address.rpartition("/")
        context |= {"address": address, "section": section, "root": "../" if slash else ""}
        name = f"{template}.jinja" if "." in template else f"{template}.html.jinja"
        with self._explained(name):
            return self.jinja.get_template(name).render(context).encode()

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            folder = self._config.site.templates
            raise ConfigError(
                f"{name}: a template is not UTF-8; save those in {folder} so"
            ) from None
        except jinja2.TemplateError as error:
            if not (folder := self._config.site.templates):
                raise
            place = (
                f"{error.name}:{error.lineno}"
                if isinstance(error, jinja2.TemplateSyntaxError)
                else name
            )
            raise ConfigError(
                f"{place}: {error.message}; check the templates in {folder}"
            ) from None

    def job(self, address: str, template: str, /, **context: Any) -> Job:
        return Job([address], lambda: [self.render(address, template, **context)])

    def paged(
        self, address: str, template: str, rows: Sequence[Any], size: int, /, **context: Any
    ) -> Iterator[Job]:
        """A long list in the order of its names, over as many pages as it needs."""
        chunks = _chunks(rows, size) or [[]]
        addresses = [address, *(_numbered(address, n) for n in range(2, len(chunks) + 1))]
        for number, chunk in enumerate(chunks):
            pager = Pager(addresses, number)
            yield self.job(addresses[number], template, rows=chunk, pager=pager, **context)

    def archived(
        self,
        address: str,
        template: str,
        rows: Sequence[T],
        size: int,
        inputs: Callable[[T], object],
    ) -> Iterator[Job]:
        """A list that grows, given oldest first. Older pages keep their rows as it does.

        `inputs` gives all that a row shows, by which such a page can be left alone.
        """
        chunks = _chunks(rows, size)
        # The first page takes the last two chunks, so that it is never nearly empty.
        chunks = [*chunks[:-2], rows[size * len(chunks[:-2]) :]]
        addresses = [*(_numbered(address, n) for n in range(1, len(chunks))), address]
        for number, chunk in enumerate(chunks):
            newer, older = addresses[number + 1 : number + 2], addresses[:number][-1:]
            job = self.job(addresses[number], template, rows=chunk[::-1], newer=newer, older=older)
            yield job._replace(inputs=digest(newer, list(map(inputs, chunk)))) if newer else job


def _chunks(rows: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _numbered(address: str, number: int) -> str:
    return f"{address.removesuffix('.html')}-{number}.html"
