"""What the templates may call, and the jobs that render them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

import jinja2

from benchbook.errors import ConfigError
from benchbook.render import assets, charts, urls, wording
from benchbook.render.folder import Job
from benchbook.render.model import Site
from benchbook.render.reference import ReferenceModel
from benchbook.render.relations import why_not_computed
from benchbook.render.stamps import digest

T = TypeVar("T")

_MACROS = {"frame": "frame", "link": "links", "verdict": "verdicts", "table": "tables"}
"""Every template sees these, and each of them sees those before it."""
_IN_EVERY_SITE = ("page", "run", "benchmark", "chart", "counter", "profiler", "overview", "machine")


class Pager(NamedTuple):
    addresses: Sequence[str]
    number: int
    """The position among them of the page that shows this."""


class Renderer:
    def __init__(self, jinja: jinja2.Environment, site: Site, reference: ReferenceModel) -> None:
        self.jinja = jinja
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
