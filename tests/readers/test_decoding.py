import gzip
import io

import pytest

from benchbook import ReadError, limits
from benchbook.readers import File
from benchbook.readers.decoding import drained


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("a\r\nb\r\r\nc\rd\r\r\r\ne", "a\nb\nc\nd\n\ne"),
        ("^[[1ma\x1b[0m\0b", "ab"),
        ("2025-04-03T10:20:30.1234567Z a", "a"),
        ("a\n[2025-04-03T10:20:30.123Z] b", "a\nb"),
        ('{"date": "2025-04-03T10:20:30.1Z "}', '{"date": "2025-04-03T10:20:30.1Z "}'),
    ],
)
def test_text_loses_only_what_was_added_to_it(saved, text):
    assert File(saved.encode()).text == text


def test_joined_gzip_files_are_one():
    assert File(gzip.compress(b"a") + gzip.compress(b"b")).data == b"ab"


def test_the_size_holds_for_a_pipe_and_once_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert File(gzip.compress(b"a" * 100)).data == drained(io.BytesIO(b"a" * 100))
    with pytest.raises(ReadError, match="holds more than"):
        File(gzip.compress(b"a" * 101))
    with pytest.raises(ReadError, match="holds more than"):
        drained(io.BytesIO(b"a" * 101))


def test_only_a_line_of_json_may_be_of_any_length(monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 10)
    text = 'a\n0123456789\nx = {"traceEvents": []}\n0123456789'
    assert File(text.encode()).text == text
    with pytest.raises(ReadError, match="longer than 10") as refusal:
        _ = File(f"{text}a".encode()).text
    assert refusal.value.line == 4
