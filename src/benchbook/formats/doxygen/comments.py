"""Conversion of Doxygen's comments to Markdown, and of its listings to text."""

import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from itertools import groupby, zip_longest
from textwrap import indent
from urllib.parse import quote
from xml.etree.ElementTree import Element

from benchbook.readers.prose import code_block, code_span, escaped, paragraph

# Doxygen writes HTML's named characters as empty elements, such as <ndash/>.
_CHARACTERS = {"sp": " ", "linebreak": " ", "nonbreakablespace": " ", "tm": "\N{TRADE MARK SIGN}"}
_EMPHASIS = {"bold": "**", "emphasis": "*"}
_LABELS = {
    "param": "Parameters",
    "templateparam": "Template parameters",
    "exception": "Throws",
    "retval": "Return values",
    "return": "Returns",
    "see": "See also",
    "pre": "Precondition",
    "post": "Postcondition",
}
_BLOCK = re.compile(
    r"para|title|sect\d|simplesect|xrefsect|(?:itemized|ordered|parameter|variable)list|listitem"
    r"|varlistentry|programlisting|verbatim|preformatted|table|blockquote|parblock|heading"
)
_OTHER_OUTPUTS = ("htmlonly", "latexonly", "manonly", "rtfonly", "docbookonly", "internal")


def comment(element: Element) -> str:
    """Return the brief and detailed description of a class or member, as Markdown."""
    parts = (element.find(tag) for tag in ("briefdescription", "detaileddescription"))
    return _joined(_blocks(part) for part in parts)


def plain(element: Element | None) -> str:
    """Return an element's text without markup, keeping its whitespace."""
    if element is None:
        return ""
    inner = "".join(plain(child) + (child.tail or "") for child in element)
    return _character(element) + (element.text or "") + inner


def _character(element: Element) -> str:
    if element.get("value") == "9":
        return "\t"
    if element.text or len(element):
        return ""
    return _CHARACTERS.get(element.tag) or html5.get(f"{element.tag};", "")


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _content(element: Element) -> Iterator[str | Element]:
    yield element.text or ""
    for child in element:
        if child.tag not in _OTHER_OUTPUTS:
            yield child
        yield child.tail or ""


def _blocks(element: Element | None) -> str:
    """Render an element as Markdown blocks, moving nested lists and code out of paragraphs."""
    blocks = []
    for is_block, run in groupby(() if element is None else _content(element), _is_block):
        if is_block:
            blocks += [_block(child) for child in run if isinstance(child, Element)]
        else:
            blocks.append(paragraph("".join(map(_inline, run))))
    return _joined(blocks)


def _is_block(part: str | Element) -> bool:
    return isinstance(part, Element) and bool(_BLOCK.fullmatch(part.tag))


def _block(element: Element) -> str:
    match element.tag:
        case "title" | "heading":
            return _emphasised(_line(element), "**")
        case "itemizedlist":
            return "\n".join(_item("- ", _blocks(item)) for item in element)
        case "orderedlist":
            return "\n".join(_item(f"{n}. ", _blocks(item)) for n, item in enumerate(element, 1))
        case "parameterlist":
            return _joined([_label(element), "\n".join(map(_parameter, element))])
        case "simplesect" if element.get("kind") != "par":
            return _labelled(_label(element), _blocks(element))
        case "xrefsect":
            label = _emphasised(f"{_line(element.find('xreftitle'))}:", "**")
            return _labelled(label, _blocks(element.find("xrefdescription")))
        case "programlisting":
            language = re.sub(r"\W", "", element.get("filename", "").rpartition(".")[2])
            return code_block("\n".join(map(plain, element)), language)
        case "verbatim" | "preformatted":
            return code_block(plain(element).strip("\n"))
        case "table":
            return _table(element)
        case "blockquote":
            return indent(_blocks(element), "> ", lambda line: True)
    return _blocks(element)


def _item(marker: str, body: str) -> str:
    return marker + indent(body, " " * len(marker)).lstrip()


def _label(element: Element) -> str:
    kind = element.get("kind", "note")
    return f"**{_LABELS.get(kind) or escaped(kind.capitalize())}:**"


def _labelled(label: str, body: str) -> str:
    return _joined([label, body]) if re.match(r"```|- |1\. |> ", body) else f"{label} {body}"


def _parameter(item: Element) -> str:
    names = (
        code_span(plain(name))
        + (f" ({escaped(direction)})" if (direction := name.get("direction")) else "")
        for name in item.iter("parametername")
    )
    text = _blocks(item.find("parameterdescription"))
    return _item("- ", _labelled(f"{', '.join(names)}:", text))


def _table(table: Element) -> str:
    """Render a table as fixed-width text, because CommonMark has no tables."""
    rows = [[" ".join(plain(cell).split()) for cell in row] for row in table.findall("row")]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return code_block("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def _line(element: Element | None) -> str:
    return "" if element is None else paragraph("".join(map(_inline, _content(element))))


def _inline(part: str | Element) -> str:
    if isinstance(part, str):
        return escaped(part)
    if part.tag in ("computeroutput", "formula"):
        return code_span(plain(part))
    text = escaped(_character(part)) + "".join(map(_inline, _content(part)))
    if part.tag == "ulink" and not part.get("url", "").startswith("mailto:"):
        return f"[{text}]({quote(part.get('url', ''), safe=':/?#@!$&+,;=%')})"
    return _emphasised(text, _EMPHASIS.get(part.tag, ""))


def _emphasised(text: str, mark: str) -> str:
    """Wrap text in emphasis marks. Markdown needs leading and trailing spaces outside them."""
    stripped = text.strip()
    return text.replace(stripped, f"{mark}{stripped}{mark}", 1) if stripped else text
