from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlsplit

import pytest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.elements, self._texts = path, [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._texts.append(" " if tag in ("td", "dd", "dt") else "")

    def handle_data(self, data):
        self._texts.append(data)

    @property
    def text(self):
        return " ".join("".join(self._texts).split())

    def values(self, attribute, tag=None):
        return [a[attribute] for t, a in self.elements if attribute in a and tag in (None, t)]

    def links_to(self, other):
        return any(urlsplit(link).path.endswith(other.path.name) for link in self.values("href"))


class Site(dict):
    """Each page by its address. Building one checks that every link and anchor exists."""

    def __init__(self, root):
        super().__init__({p.relative_to(root).as_posix(): Page(p) for p in root.rglob("*.html")})
        anchors = {page.path.resolve(): page.values("id") for page in self.values()}
        reached = {(root / "index.html").resolve()}
        for page in self.values():
            assert len(ids := page.values("id")) == len(set(ids))
            for link in {*page.values("href"), *page.values("src")}:
                if "://" in link:
                    assert link in page.values("href", "a"), "a request to the outside"
                    continue
                address, _, anchor = link.partition("#")
                target = (
                    page.path.parent / (address.partition("?")[0] or page.path.name)
                ).resolve()
                assert target.is_relative_to(root.resolve())
                assert target.is_file(), f"{page.path} links to {link}"
                assert not anchor or anchor in anchors[target], f"{page.path} links to {link}"
                reached.add(target)
        redirects = {p.path.resolve() for p in self.values() if p.values("http-equiv")}
        assert anchors.keys() - redirects <= reached

    def page(self, prefix):
        [page] = (p for a, p in self.items() if a.startswith(prefix) and not p.values("http-equiv"))
        return page


@pytest.fixture
def built():
    return lambda book, out="html", **options: Site(Path(book.build(out, **options)).parent)


@pytest.fixture
def contents():
    """The bytes of every file in a folder."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }
