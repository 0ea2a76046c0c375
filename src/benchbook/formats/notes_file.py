"""Notes as TOML, so that they can live in git."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from benchbook.counters.toml_file import quoted, toml_document
from benchbook.errors import ReadError
from benchbook.names import suggest_key
from benchbook.readers import File, Format, Item
from benchbook.records import Note


def recognises(file: File) -> bool:
    return "notes" in file.text and file.has(r"^[ \t]*\[\[notes\]\][ \t]*(?:#.*)?$")


def read(file: File) -> Iterator[Item]:
    document = toml_document(file.text)
    if others := sorted(document.keys() - {"notes"}):
        raise ReadError(f"{others[0]!r} is not a note", "keep notes in a file of their own")
    try:
        notes = msgspec.convert(document.get("notes", []), list[Note])
    except msgspec.ValidationError as error:
        unknown = re.search(r"unknown field `(.*?)`", str(error))
        remedy = suggest_key(unknown[1], Note.__struct_fields__) if unknown else "correct that note"
        raise ReadError(str(error).replace("`$[", "`notes["), remedy) from None
    for note in notes:
        # A short run id, read as an identity prefix, would match other runs by chance.
        if note.run and not re.fullmatch(r"[0-9a-f]{8,}", note.run):
            remedy = "give a commit, or eight or more digits of `identity` in `runs --format json`"
            raise ReadError(f"{note.run!r} is not a run's identity", remedy)
    yield from notes


def notes_toml(notes: Iterable[Note]) -> str:
    entries = (
        "".join(f"{key} = {_value(value)}\n" for key, value in msgspec.to_builtins(note).items())
        for note in notes
    )
    return "\n".join(f"[[notes]]\n{entry}" for entry in entries)


def _value(value: str | bool) -> str:
    return quoted(value) if isinstance(value, str) else "true"


FORMATS = (Format("notes", recognises, read, origin="user"),)
