"""The manual stays true: its examples run, and it leaves no command, option or format out."""

import re
import shutil
from pathlib import Path

import pytest

from benchbook.cli import main
from benchbook.formats import known_formats

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("[ds]*/*.md"))}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / "docs" / page], re.DOTALL)


def test_every_command_option_and_format_is_documented():
    options = {flag for each in main.commands.values() for p in each.params for flag in p.opts}
    names = {*main.commands, *known_formats(), *(flag for flag in options if flag.startswith("--"))}
    text = "".join(PAGES.values())
    assert [name for name in sorted(names) if not re.search(rf"`(--as )?{name}[` ]", text)] == []


def test_links_between_pages_work():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), target
            titles = re.findall(r"(?m)^#+ (.*)", PAGES.get(linked, ""))
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles
            ]


@pytest.mark.parametrize("page", ["querying.md", "definitions.md"])
def test_the_python_example_runs(page, capsys):
    shutil.copytree(ROOT / "site/results/kernels", "results")
    [code] = examples(page, "python")
    exec(code, {})
    assert capsys.readouterr().out


def test_the_example_config_loads(configured):
    assert len(configured(examples("ingesting.md", "toml")[0]).config.sources) == 2


def test_the_example_files_ingest(book, write):
    files = [write("c.toml", examples("definitions.md", "toml")[0])]
    files.append(write("r.json", examples("formats.md", "json")[0]))
    report = book.ingest(files)
    assert (report.problems, len(report.runs), bool(report.definitions)) == ([], 1, True)
