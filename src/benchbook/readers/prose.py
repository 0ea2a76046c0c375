"""Convert plain text from other tools to Markdown that renders as the same text."""

import re

# Only characters that would be markup are escaped,
# so that `L1D_CACHE` and `a * b` also read well in a terminal.
_INLINE = re.compile(r"[\\`\[\]]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"\A(?:\d++(?=[.)](?: |\Z))|(?=[-+*#>~]))")
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f]")
_ITEM = re.compile(r"([-*]|\d{1,2}\.) +(?=\S)")


def escaped(text: str) -> str:
    """Return the text with inline Markdown escaped."""
    return _INLINE.sub(r"\\\g<0>", text)


def paragraph(markdown: str) -> str:
    """Join inline Markdown into one line, escaping a start that would make it a heading or list."""
    return _BLOCK_START.sub(r"\g<0>\\", " ".join(markdown.split()))


def code_span(text: str) -> str:
    text = " ".join(text.split())
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else text and f"`{text}`"


def code_block(text: str, language: str = "") -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fence(text: str, minimum: int) -> str:
    """Return at least `minimum` backticks, and more than the longest run of them in the text."""
    return "`" * max([minimum, *(len(run) + 1 for run in re.findall("`+", text))])


def as_markdown(text: str) -> str:
    """Convert wrapped text to Markdown. Blank lines separate paragraphs, and lists stay lists."""
    blocks: list[tuple[str, list[str]]] = [("", [])]
    for line in map(str.strip, _CONTROL.sub("", text).splitlines()):
        if item := _ITEM.match(line):
            blocks.append((f"{item[1]} ", [line[item.end() :]]))
        elif line:
            blocks[-1][1].append(line)
        else:
            blocks.append(("", []))
    return "\n\n".join(
        marker + paragraph(escaped(" ".join(lines))) for marker, lines in blocks if lines
    )
