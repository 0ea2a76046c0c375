"""Path patterns such as `results/{machine}/{date}_{commit}/*.json`."""

import os
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Self

_TOKEN = re.compile(r"(\{[^{}/]*\}|\*\*/|\*+|\?)")
_WILDCARDS = {"**/": r"(?:[^/]+/)*", "?": r"[^/]"}
_CLOCK = r"[T_ -]\d\d[-:]?\d\d(?:[-:]?\d\d)?(?:Z|\+\d\d:?\d\d|-\d\d:\d\d)?"
_FIELDS = dict.fromkeys(("date", "commit_date"), rf"\d{{4}}[-.]?\d\d[-.]?\d\d(?:{_CLOCK})?")


@dataclass(frozen=True, slots=True)
class PathPattern:
    """Matches a file, or a folder and with it every file inside."""

    root: Path
    """The deepest path that the pattern spells out in full."""
    rest: re.Pattern[str]

    @classmethod
    def parse(cls, text: str, folder: Path) -> Self:
        parts = Path(text).parts
        fixed = list(takewhile(lambda part: not re.search(r"[{}*?]", part), parts))
        rest = "".join(f"/{part}" for part in parts[len(fixed) :])
        return cls(folder.joinpath(*fixed).resolve(), re.compile(f"{_translate(rest)}(?:/.*)?"))

    def match(self, path: str | Path) -> dict[str, str] | None:
        """The fields in an absolute path, or None if the pattern does not cover it."""
        # As text, since pathlib would be most of the time of a sweep with nothing new.
        path, root = os.fspath(path), os.fspath(self.root).rstrip(os.sep)
        if not os.path.normcase(path).startswith(os.path.normcase(root)):
            return None
        rest = path[len(root) :].replace(os.sep, "/")
        # A file that was compressed later is still the same file.
        found = self.rest.fullmatch(rest.removesuffix(".gz")) if rest != ".gz" else None
        found = found or self.rest.fullmatch(rest)
        return found.groupdict() if found else None


def _translate(text: str) -> str:
    pieces, seen = [], set()
    for index, token in enumerate(_TOKEN.split(text)):
        if index % 2 == 0:
            if "{" in token or "}" in token:
                raise ValueError("a brace is not paired")
            pieces.append(re.escape(token))
        elif not token.startswith("{"):
            pieces.append(_WILDCARDS.get(token, r"[^/]*"))
        elif not (name := token[1:-1]).isidentifier():
            raise ValueError(f"{token} is not a field's name")
        elif name in seen:
            pieces.append(f"(?P={name})")
        else:
            seen.add(name)
            pieces.append(f"(?P<{name}>{_FIELDS.get(name, '[^/]+')})")
    return "".join(pieces)
