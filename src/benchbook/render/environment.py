"""`Renderer`, which turns templates into pages and jobs, and the Jinja environment behind it."""

import operator
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from markupsafe import Markup

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.digests import digest
from benchbook.errors import ConfigError
from benchbook.render import assets, charts, glance, urls, wording
from benchbook.render.model import Family, Line, Site
from benchbook.render.output import Job
from benchbook.render.reference import ReferenceModel, why_not_computed
from benchbook.results import RunRow
from benchbook.units import counted, format_change, format_value

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


T = TypeVar("T")
_MACROS = {
    "frame": "frame",
    "link": "links",
    "draw": "chart",
    "verdict": "verdicts",
    "table": "tables",
    "result": "results",
}
"""Macro files, by the global name that every template sees. Each can use those before it."""
_CACHED_FRAGMENTS = 4096
_BATCH_LINES = 1000
_PRELOADED = ("page", "run", "benchmark", "counter", "profiler", "overview", "machine")


class Pager(NamedTuple):
    """The addresses of a paginated list's pages, and which one is the current page."""

    addresses: Sequence[str]
    number: int
    """The index of the current page in `addresses`."""


class Renderer:
    """Renders the templates of one site."""

    def __init__(self, site: Site, reference: ReferenceModel, guides: Sequence[object]) -> None:
        self.jinja = make_environment(site.config)
        self.macros: dict[str, Any] = {}
        self._site = site
        self._config = config = site.config
        self.jinja.globals |= {
            "site": site,
            "reference": reference,
            "config": config,
            "guides": guides,
            "urls": urls,
            "say": wording,
            "charts": charts,
            "glance": glance,
            "cache": lru_cache(_CACHED_FRAGMENTS),
            "why_not_computed": why_not_computed,
            "logo": assets.logo(config),
            "stylesheets": assets.stylesheets(config),
        }
        for name, file in _MACROS.items():
            with self._template_errors(file):
                self.macros[name] = self.jinja.get_template(f"{file}.html.jinja").module
            self.jinja.globals |= self.macros
        # Load these now, so that a broken template fails before any page is written.
        for file in _PRELOADED:
            with self._template_errors(file):
                self.jinja.get_template(f"{file}.html.jinja")

    def render(self, address: str, template: str, /, **context: Any) -> bytes:
        section, slash, _ = address.rpartition("/")
        context |= {"address": address, "section": section, "root": "../" if slash else ""}
        name = f"{template}.jinja" if "." in template else f"{template}.html.jinja"
        with self._template_errors(name):
            return self.jinja.get_template(name).render(context).encode()

    @contextmanager
    def _template_errors(self, name: str) -> Iterator[None]:
        """Turn an error in a user's template into a `ConfigError`."""
        try:
            yield
        except UnicodeDecodeError:
            folder = self._config.site.templates
            raise ConfigError(
                f"{name}: a template is not UTF-8; save the templates in {folder} as UTF-8"
            ) from None
        except jinja2.TemplateError as error:
            if not (folder := self._config.site.templates):
                raise
            location = (
                f"{error.name}:{error.lineno}"
                if isinstance(error, jinja2.TemplateSyntaxError)
                else name
            )
            raise ConfigError(
                f"{location}: {error.message}; check the templates in {folder}"
            ) from None

    def job(self, address: str, template: str, /, **context: Any) -> Job:
        """Return a job that renders one page."""
        return Job([address], lambda: [self.render(address, template, **context)])

    def paged(
        self, address: str, template: str, rows: Sequence[Any], size: int, /, **context: Any
    ) -> Iterator[Job]:
        """Yield a job for each page of a list that is sorted by name, with `size` rows a page."""
        chunks = _chunks(rows, size) or [[]]
        addresses = [address, *(_numbered(address, n) for n in range(2, len(chunks) + 1))]
        for number, chunk in enumerate(chunks):
            pager = Pager(addresses, number)
            job = self.job(addresses[number], template, rows=chunk, pager=pager, **context)
            yield job._replace(batch=self.batch(chunk))

    def batch(self, rows: Sequence[object]) -> int | None:
        """Return the batch for a page of these lines or families, in a site of too many to cache.

        A series has the same row on the pages of its family, its counter and its machine.
        """
        first = next(iter(rows), None)
        line = first.shown if isinstance(first, Family) else first
        is_large = len(self._site.lines) > _CACHED_FRAGMENTS
        return line.position // _BATCH_LINES if is_large and isinstance(line, Line) else None

    def archived(
        self,
        address: str,
        template: str,
        rows: Sequence[T],
        size: int,
        inputs: Callable[[T], object],
        /,
        has_preface: bool = False,
        **context: Any,
    ) -> Iterator[Job]:
        """Yield a job for each page of a growing list, whose rows are given oldest first.

        Older pages keep their rows as the list grows. `inputs` returns everything that a row
        shows, so that an unchanged page can be skipped, unless it is the first and `has_preface`.
        """
        chunks = _chunks(rows, size)
        # The first page takes the last two chunks, so that it is never nearly empty.
        chunks = [*chunks[:-2], rows[size * len(chunks[:-2]) :]]
        addresses = [*(_numbered(address, n) for n in range(1, len(chunks))), address]
        for number, chunk in enumerate(chunks):
            newer, older = addresses[number + 1 : number + 2], addresses[:number][-1:]
            own = {"rows": chunk[::-1], "newer": newer, "older": older}
            job = self.job(addresses[number], template, **own, **context)
            is_plain = chunk and (newer or not has_preface)
            yield (
                job._replace(inputs=digest(newer, older, [*map(inputs, chunk)]))
                if is_plain
                else job
            )


def _chunks(rows: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _numbered(address: str, number: int) -> str:
    return f"{address.removesuffix('.html')}-{number}.html"


class _CodeGenerator(CodeGenerator):
    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        """Compile a plain call. Jinja's asks every callee whether it wants the context."""
        self.write("environment.call(")
        self.visit(node.node, frame)
        self.signature(node, frame, {"caller": "caller"} if forward_caller else None)
        self.write(")")


class _Environment(jinja2.Environment):
    code_generator_class = _CodeGenerator
    call = operator.call

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Return a plain dict, which each page copies far faster than Jinja's ChainMap."""
        return {**self.globals, **d} if d else self.globals


def make_environment(config: Config) -> jinja2.Environment:
    builtin = jinja2.PackageLoader("benchbook.templates", "")
    overrides = [config.folder / config.site.templates] if config.site.templates else []
    # An override can build on what it replaces: {% extends "benchbook/page.html.jinja" %}.
    loaders = [
        jinja2.FileSystemLoader(overrides),
        builtin,
        jinja2.PrefixLoader({"benchbook": builtin}),
    ]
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
        "run": _run_filter,
        "breakable": wording.breakable,
        "readable": format_value,
        "change_to": format_change,
    }
    return environment


@jinja2.pass_context
def _run_filter(context: Context, id: int) -> RunRow:
    """Return the run with this id. `pass_context` stops Jinja evaluating it at compile time."""
    return cast(Site, context.environment.globals["site"]).run(id)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Raw HTML must be escaped, and an image would make an external request.
    return MarkdownIt("commonmark", {"html": False}).disable("image")


def _first_sentence(text: str) -> str:
    sentence, stop, _ = " ".join(text.split()).partition(". ")
    return sentence + stop.strip()
