"""Other people's plain text, as Markdown that shows it unchanged."""

import re

# Only what would act is escaped, so `L1D_CACHE` and `a * b` also read well in a terminal.
_INLINE = re.compile(r"[\\`\[\]]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"\A(?:\d++(?=[.)](?: |\Z))|(?=[-+*#>~]))")
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f]")
_ITEM = re.compile(r"([-*]|\d{1,2}\.) +(?=\S)")


def escaped(text: str) -> str:
    """Text for the inside of a paragraph."""
    return _INLINE.sub(r"\\\g<0>", text)


def paragraph(markdown: str) -> str:
    """Inline Markdown on one line, which its first word cannot turn into a heading or a list."""
    return _BLOCK_START.sub(r"\g<0>\\", " ".join(markdown.split()))


def code_span(text: str) -> str:
    text = " ".join(text.split())
    fence = _backticks(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else text and f"`{text}`"


def code_block(text: str, language: str = "") -> str:
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def as_markdown(text: str) -> str:
    """Wrapped text whose blank lines part paragraphs. Its bullets and numbers stay lists."""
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
