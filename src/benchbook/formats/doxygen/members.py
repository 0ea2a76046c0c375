"""The members of a class, with their declarations reconstructed."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import Literal
from xml.etree.ElementTree import Element

from benchbook.definitions import Member
from benchbook.formats.doxygen.comments import comment, plain
from benchbook.readers import shaped
from benchbook.readers.prose import code_span

_KINDS: dict[str, Literal["method", "field", "type"]] = {
    "function": "method",
    "signal": "method",
    "slot": "method",
    "variable": "field",
    "property": "field",
    "event": "field",
    "typedef": "type",
    "enum": "type",
}
_OVERRIDE = re.compile(r"\b(?:override|final)\b")
# Doxygen pads the brackets of templates, but not those of comparisons and shifts.
_PADDING = re.compile(r"(?<=\w<) |(?<=[\w>*&).]) (?=>(?:$|[ >,:)(]))")


def members(compound: Element, header: str) -> tuple[Member, ...]:
    """Return the members that the class itself declares, in source order, without friends."""
    found = [
        _member(each, header)
        for section in compound.findall("sectiondef")
        if section.get("kind") != "related"
        for each in section.findall("memberdef")
        if each.get("kind") in _KINDS
    ]
    found.sort(key=lambda member: member.line or 0)
    return (*map(_nested_class, compound.findall("innerclass")), *found)


def tidy(code: str) -> str:
    """Collapse whitespace and remove Doxygen's padding inside template brackets."""
    return _PADDING.sub("", " ".join(code.split()))


def _member(element: Element, header: str) -> Member:
    location = element.find("location")
    line = (
        location.get("line", "") if location is not None and location.get("file") == header else ""
    )
    values = "\n".join(_documented_values(element))
    fields = {
        "name": _name(element) or "(unnamed)",
        "signature": " ".join(filter(None, [_template(element), *_declaration(element)])),
        "description": "\n\n".join(filter(None, [comment(element), values])),
        "kind": _KINDS[element.attrib["kind"]],
        "access": _access(element),
        "marks": list(_marks(element)),
        "line": int(line) if re.fullmatch("[0-9]{1,9}", line) else None,
    }
    return shaped(fields, Member, f"the member {fields['name']!r}")


def _nested_class(element: Element) -> Member:
    name = plain(element).rpartition("::")[2] or "(unnamed)"
    keyword = re.search(r"(?:^|/)(struct|union)", element.get("refid", ""))
    signature = f"{keyword[1] if keyword else 'class'} {name}"
    return Member(name=name, signature=signature, kind="type", access=_access(element))


def _name(element: Element) -> str:
    # Doxygen names anonymous members @0, @1 and so on.
    name = element.findtext("name", "").strip()
    return "" if name.startswith("@") else name


def _access(element: Element) -> Literal["public", "protected", "private"]:
    match element.get("prot", "public"):
        case "public":
            return "public"
        case "private":
            return "private"
    return "protected"


def _marks(element: Element) -> Iterator[str]:
    qualifiers = element.findtext("argsstring", "").rpartition(")")[2]
    overrides = element.find("reimplements") is not None or _OVERRIDE.search(qualifiers)
    if overrides or element.get("virt") in ("virtual", "pure-virtual"):
        yield "virtual"
    if element.get("virt") == "pure-virtual":
        yield "pure"
    if overrides:
        yield "override"
    yield from (mark for mark in ("static", "inline") if element.get(mark) == "yes")


def _declaration(element: Element) -> Iterator[str]:
    name, type_ = _name(element), tidy(plain(element.find("type")))
    arguments = tidy(element.findtext("argsstring", ""))
    definition = element.findtext("definition", "")
    if element.get("kind") == "enum":
        names = ", ".join(map(_name, element.findall("enumvalue")))
        yield "enum class" if element.get("strong") == "yes" else "enum"
        yield from (name, type_ and f": {type_}", f"{{ {names} }}")
    elif definition.startswith("using "):
        yield f"using {name} = {type_}{arguments}"
    else:
        if element.get("kind") == "typedef":
            yield "typedef"
        if definition.startswith("virtual "):
            yield "virtual"
        # Whether these are part of the type depends on Doxygen's version.
        for word in ("static", "explicit", "mutable", "constexpr"):
            if element.get(word) == "yes" and word not in type_.split():
                yield word
        separator = "" if type_.endswith(("*", "&")) or not type_ else " "
        yield f"{type_}{separator}{name}{_spaced_suffix(arguments)}"
        yield " ".join(plain(element.find("initializer")).split())


def _spaced_suffix(arguments: str) -> str:
    return re.sub(r" ?= ?(0|default|delete)$", r" = \1", arguments)


def _template(element: Element) -> str:
    if (parameters := element.find("templateparamlist")) is None:
        return ""
    return f"template <{', '.join(map(_template_parameter, parameters))}>"


def _template_parameter(parameter: Element) -> str:
    type_, name, default = (tidy(plain(parameter.find(t))) for t in ("type", "declname", "defval"))
    return " ".join(filter(None, [type_, name, default and f"= {default}"]))


def _documented_values(element: Element) -> Iterator[str]:
    for value in element.findall("enumvalue"):
        if text := comment(value):
            yield f"- {code_span(_name(value))}: {indent(text, '  ').lstrip()}"
