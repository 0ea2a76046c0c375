import posixpath
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from lxml import etree


class Page:
    def __init__(self, path):
        self.path, self.elements, self._texts = path, [], []
        etree.fromstring(path.read_bytes(), etree.HTMLParser(target=self, encoding="utf-8"))

    def start(self, tag, attributes):
        self.elements.append((tag, attributes))
        self._texts.append(" " if tag in ("td", "dd", "dt") else "")

    def data(self, data):
        self._texts.append(data)

    def close(self):
        pass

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
        files = {p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_file()}
        anchors = {address: page.values("id") for address, page in self.items()}
        reached = {"index.html"}
        for own, page in self.items():
            assert len(anchors[own]) == len(set(anchors[own]))
            for link in {*page.values("href"), *page.values("src")}:
                if "://" in link:
                    assert link in page.values("href", "a"), "a request to the outside"
                    continue
                address, _, anchor = link.partition("#")
                address = address.partition("?")[0] or page.path.name
                target = posixpath.normpath(posixpath.join(posixpath.dirname(own), address))
                assert target in files, f"{own} links to {link}"
                assert not anchor or anchor in anchors[target], f"{own} links to {link}"
                reached.add(target)
        redirects = {address for address, page in self.items() if page.values("http-equiv")}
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
