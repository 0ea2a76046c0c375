"""XML, alone in a file or among the lines of a log."""

import re
from itertools import chain
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from benchbook import limits
from benchbook.errors import ReadError
from benchbook.reading.problems import too_deep


def xml_root(text: str, tag: str) -> Element:
    """The first element whose tag matches a regular expression.

    Parsing begins at that element, so no declaration is read and no entity can be expanded.
    """
    if not (opening := re.search(rf"<({tag})[\s>/]", text)):
        raise ReadError(f"there is no <{tag}> element", "check the file's format")
    closing = f"</{opening[1]}>"
    end = text.find(closing, opening.start())
    try:
        root = ElementTree.fromstring(
            text[opening.start() : end + len(closing) if end > 0 else None]
        )
    except ElementTree.ParseError as error:
        line = text.count("\n", 0, opening.start()) + error.position[0]
        cause = f"broken XML: {str(error).partition(':')[0]}"
        raise ReadError(cause, "have the tool write it again", line) from None
    level = [root]
    for _ in range(limits.NESTING):
        if not (level := list(chain.from_iterable(level))):
            return root
    raise too_deep()
