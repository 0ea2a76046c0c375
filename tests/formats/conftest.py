import shutil

import pytest

import benchbook


@pytest.fixture(scope="session")
def empty_book(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "benchbook.db"
    benchbook.open(path).close()
    return path


@pytest.fixture
def book(empty_book):
    """A copy of an empty book, since migrating a new one costs more than most tests here do."""
    with benchbook.open(shutil.copy(empty_book, "benchbook.db")) as opened:
        yield opened
