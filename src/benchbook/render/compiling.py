"""The Jinja environment, before it has a site to show.

Compiling the templates takes longer than writing a small site. So a process does it once, and
where it can, a worker does it while the book is loaded.
"""

import marshal
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context
from markupsafe import Markup

from benchbook.config import Config
from benchbook.dates import format_date
from benchbook.listings import RunRow
from benchbook.render.assets import TEMPLATES
from benchbook.units import counted
from benchbook.workers import ahead, dealt, usable_cores

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

    from benchbook.render.model import Site

_SHARES = 5
_Code = dict[tuple[str, str], bytes]


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each page starts from a copy, and a plain dict copies far faster than Jinja's chain."""
        return {**self.globals, **d} if d else self.globals


class _Compiled(jinja2.BytecodeCache):
    def __init__(self) -> None:
        self.code: _Code = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := self.code.get((bucket.key, bucket.checksum)):
            bucket.code = marshal.loads(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key, bucket.checksum] = marshal.dumps(bucket.code)


_COMPILED = _Compiled()


@contextmanager
def compiling(config: Config) -> Iterator[Callable[[], jinja2.Environment]]:
    """Gives a function that waits for the environment."""
    environment = _environment(config)

    def compiled(names: Sequence[str]) -> _Code:
        for name in names:
            # A fault is explained when a page needs the template.
            with suppress(Exception):
                environment.get_template(name)
        return dict(_COMPILED.code)

    cores = 1 if _COMPILED.code else min(usable_cores(), 2)
    names = [path.name for path in TEMPLATES.glob("*.jinja")] if cores > 1 else []
    with ahead(compiled, dealt(names, _SHARES), cores) as results:

        def ready() -> jinja2.Environment:
            for each in results:
                _COMPILED.code |= each
            return environment

        yield ready


def _environment(config: Config) -> jinja2.Environment:
    ours = jinja2.PackageLoader("benchbook.templates", "")
    theirs = [config.folder / config.site.templates] if config.site.templates else []
    # An override can build on what it replaces: {% extends "benchbook/page.html.jinja" %}.
    loaders = [jinja2.FileSystemLoader(theirs), ours, jinja2.PrefixLoader({"benchbook": ours})]
    environment = _Environment(
        loader=jinja2.ChoiceLoader(loaders),
        bytecode_cache=_COMPILED,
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
    return cast("Site", context.environment.globals["site"]).run(id)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Raw HTML would not stay text, and an image would be an outside request.
    return MarkdownIt("commonmark", {"html": False}).disable("image")


def _first_sentence(text: str) -> str:
    sentence, stop, _ = " ".join(text.split()).partition(". ")
    return sentence + stop.strip()
