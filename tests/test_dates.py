import pytest

from benchbook.dates import parse_date


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2025-04-03", "2025-04-03T00:00:00"),
        ("20250403", "2025-04-03T00:00:00"),
        ("2025/04/03 10:20", "2025-04-03T10:20:00"),
        ("2025-04-03T10-20-30", "2025-04-03T10:20:30"),
        ("2025-04-03T01:00:00+02:00", "2025-04-02T23:00:00"),
        ("2025-04-03_10-05", "2025-04-03T10:05:00"),
        ("3 Apr 2025", "2025-04-03T00:00:00"),
        ("Thu Apr  3 10:20:30 2025", "2025-04-03T10:20:30"),
    ],
)
def test_spellings_become_utc(text, moment):
    assert parse_date(text).isoformat() == f"{moment}+00:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("03/04/2025", "day first"), ("soon", "not a date"), ("Thu Apr 3 10:20:30 CEST 2025", "CEST")],
)
def test_nothing_is_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_date(text)
