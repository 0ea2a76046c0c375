from pathlib import Path

import pytest
from sqlalchemy import text


@pytest.fixture
def column():
    """The first column of a query, for what the interface does not show."""

    def column(book, query):
        with book._database.reading() as connection:
            return list(connection.scalars(text(query)))

    return column


@pytest.fixture
def rows_of(column):
    return lambda book, table: column(book, f"SELECT count(*) FROM {table}")[0]


@pytest.fixture
def site_of():
    def site_of(book, out):
        book.build(out)
        return {p.relative_to(out): p.read_bytes() for p in Path(out).rglob("*") if p.is_file()}

    return site_of
