"""The Jinja environment, with what the templates may call, and the jobs that render them."""

from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from functools import cache
from types import CodeType
from typing import Any, NamedTuple, TypeVar

import jinja2
from jinja2.bccache import Bucket
from markdown_it import MarkdownIt
from markupsafe import Markup

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.errors import ConfigError
from benchbook.render import assets, charts, urls, wording
from benchbook.render.folder import Job
from benchbook.render.model import Site
from benchbook.render.reference import ReferenceModel
from benchbook.render.relations import why_not_computed
from benchbook.render.stamps import digest
from benchbook.units import counted

T = TypeVar("T")

_MACROS = {"frame": "frame", "link": "links", "verdict": "verdicts", "table": "tables"}
"""Every template sees these, and each of them sees those before it."""
_IN_EVERY_SITE = ("page", "run", "benchmark", "chart", "counter", "profiler", "overview", "machine")


class Pager(NamedTuple):
    addresses: Sequence[str]
    number: int
    """The position among them of the page that shows this."""


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each page starts from a copy, and a plain dict copies far faster than Jinja's chain."""
        return {**self.globals, **d} if d else self.globals


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates takes longer than a small site, so a process does it once."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._kept.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._kept[bucket.key, bucket.checksum] = bucket.code


_COMPILED = _Compiled()


class Renderer:
    """It compiles the templates first, which needs no site, and is then given one to show."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.macros: dict[str, Any] = {}
        ours = jinja2.PackageLoader("benchbook.templates", "")
        theirs = [config.folder / config.site.templates] if config.site.templates else []
        # An override can build on what it replaces: {% extends "benchbook/page.html.jinja" %}.
        loaders = [jinja2.FileSystemLoader(theirs), ours, jinja2.PrefixLoader({"benchbook": ours})]
        self.jinja = _Environment(
            loader=jinja2.ChoiceLoader(loaders),
            bytecode_cache=_COMPILED,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        # Raw HTML would not stay text, and an image would be an outside request.
        markdown = MarkdownIt("commonmark", {"html": False}).disable("image")
        self.jinja.filters |= {
            "markdown": cache(lambda text: Markup(markdown.render(text))),
            "summary": cache(lambda text: Markup(markdown.renderInline(_first_sentence(text)))),
            "date": format_date,
            "counted": counted,
            "run": lambda id: self._site.run(id),
        }
        for name in (*_MACROS.values(), *_IN_EVERY_SITE):
            with self._explained(name):
                self.jinja.get_template(f"{name}.html.jinja")

    def show(self, site: Site, reference: ReferenceModel) -> None:
        self._site, config = site, self._config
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


def _first_sentence(text: str) -> str:
    sentence, stop, _ = " ".join(text.split()).partition(". ")
    return sentence + stop.strip()
