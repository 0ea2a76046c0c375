"""XML, alone in a file or among the lines of a log."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from benchbook.errors import ReadError


def xml_root(text: str, tag: str) -> Element:
    """The first element whose tag matches a regular expression.

    Parsing begins at that element, so no declaration is read and no entity can be expanded.
    """
    if not (opening := re.search(rf"<({tag})[\s>/]", text)):
        raise ReadError(f"there is no <{tag}> element", "check the file's format")
    closing = f"</{opening[1]}>"
    end = text.find(closing, opening.start())
    try:
        return ElementTree.fromstring(
            text[opening.start() : end + len(closing) if end > 0 else None]
        )
    except ElementTree.ParseError as error:
        line = text.count("\n", 0, opening.start()) + error.position[0]
        cause = f"broken XML: {str(error).partition(':')[0]}"
        raise ReadError(cause, "have the tool write it again", line) from None
