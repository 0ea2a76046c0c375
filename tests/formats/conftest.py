"""Migrating a new database, and compiling SQL for a new engine, cost more than most tests here."""

import sqlite3
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

import benchbook
from benchbook.store.database import Database


@pytest.fixture(scope="session")
def emptied_database(tmp_path_factory):
    """Gives the one database, as it was when new, and links it into the test's folder."""
    path = tmp_path_factory.mktemp("shared") / "benchbook.db"
    with (
        closing(Database(str(path), readonly=False, create=True)) as database,
        closing(sqlite3.connect(path)) as file,
        closing(sqlite3.connect(":memory:")) as empty,
    ):
        file.execute("PRAGMA synchronous = OFF")
        file.backup(empty)

        def emptied():
            empty.backup(file)
            Path("benchbook.db").symlink_to(path)
            return database

        yield emptied


@pytest.fixture
def book(emptied_database):
    """A new `Book` all the same, since a book remembers definitions."""
    with mock.patch("benchbook.book.Database", return_value=emptied_database()):
        return benchbook.open("benchbook.db")
