"""What a server does otherwise than a file, and must not show."""

import random
import sys
import traceback
from pathlib import Path
from urllib.parse import quote

import pytest
from sqlalchemy import NullPool, create_engine, make_url
from sqlalchemy.exc import IntegrityError

import benchbook


def sql(url, statement):
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def incompressible(length):
    return "".join(map(chr, random.Random(0).choices(range(0x20000, 0x2A000), k=length)))


@pytest.mark.parametrize(
    "names",
    [["a", "a\0", "a\0b", "a\ufdd00", "a\ufdd01"], [incompressible(900) + end for end in "ab"]],
    ids=["nul", "long"],
)
def test_any_name_comes_back_as_it_went_in(book, results, names):
    for name in names:
        entry = {"samples": [1], "counter": name, "scope": [name, name], "details": {name: name}}
        file = results({name: entry | {"version": name}}, suite=name, machine=name, branch=name)
        assert book.ingest(file, meta={"key": name}).errors == []
    assert [
        {m.benchmark, m.suite, m.machine, m.branch, m.counter, m.version, *m.scope, *m.details}
        for m in book.measurements()
    ] == [{name} for name in names]
    assert [run.meta["key"] for run in book.runs()] == names


def test_the_server_keeps_names_unique(postgres_url, results):
    with benchbook.open(postgres_url.replace("postgresql:", "postgres:")) as book:
        book.ingest(results({"a": 1}))
    columns = "suite, name, family, parameters"
    for again in (
        "machines (name) SELECT name FROM machines",
        f"benchmarks ({columns}) SELECT {columns} FROM benchmarks",
    ):
        with pytest.raises(IntegrityError):
            sql(postgres_url, f"INSERT INTO {again}")


def test_a_schema_that_is_not_our_book_is_refused(postgres_url):
    with pytest.raises(benchbook.DatabaseError, match="no book"):
        benchbook.open(postgres_url, create=False)
    sql(postgres_url, "CREATE TABLE orders (id int)")
    with pytest.raises(benchbook.DatabaseError, match="another program"):
        benchbook.open(postgres_url)
    with pytest.raises(benchbook.DatabaseError, match="no such schema"):
        benchbook.open(postgres_url + "_typo")


def test_a_read_only_server_answers_and_takes_nothing(postgres_url, results):
    with benchbook.open(postgres_url) as book:
        book.ingest(results({"a": 1}))
    with benchbook.open(f"{postgres_url}%20-cdefault_transaction_read_only%3Don") as book:
        assert book.history("a").values == [1]
        with pytest.raises(benchbook.DatabaseError, match="is read-only"):
            book.ingest(results({"a": 2}))


def test_a_database_in_another_encoding_is_told_of(postgres, postgres_url, results):
    name = f"latin_{postgres.info.backend_pid}"
    postgres.execute(f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    url = make_url(postgres_url).set(database=name, query={}).render_as_string(hide_password=False)
    try:
        with benchbook.open(url) as book, pytest.raises(benchbook.DatabaseError, match="is UTF8"):
            book.ingest(results({"日本": 1}))
    finally:
        postgres.execute(f"DROP DATABASE {name}")


def test_a_missing_driver_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "benchbook.store.postgresql", raising=False)
    [line] = cli("runs", "--db", f"postgresql:///book?host={Path.cwd()}").stderr.splitlines()
    assert "`postgres` extra" in line


def assert_kept_secret(cli, url):
    with pytest.raises(benchbook.DatabaseError) as caught:
        benchbook.open(url)
    told, error = [], caught.value
    while error:
        told += traceback.format_exception_only(error)
        error = error.__cause__ or error.__context__
    for command in (["runs", "--db", url], ["runs", url], ["ingest", url, "--db", ":memory:"]):
        outcome = cli(*command)
        assert outcome.exit_code == 2
        told.append(outcome.output)
    assert [text for text in told if "sesame" in text] == []
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:sesame@/book?host={empty}",
        "postgres:///book?host={empty}&password=sesame",
        "postgresql:///book?host={empty}&password=sesame&nonsense=1",
        "postgresql://me:open@sesame@/book?host={empty}",
        "postgresql://:5432/book?host={empty}&password=open@sesame",
        "postgresql://me:sesame@:port/book?host={empty}",
        "postgresql:/me:sesame@/book?host={empty}",
        "host={empty} password=sesame",
        "mysql://me:sesame@/book",
    ],
)
def test_no_error_tells_a_password(cli, url):
    # No server has its socket in the test's folder.
    assert_kept_secret(cli, url.format(empty=Path.cwd()))


def test_a_refused_password_is_not_told(cli, postgres_url):
    wrong = make_url(postgres_url).set(password="sesame", database="no_such_book")
    assert_kept_secret(cli, wrong.render_as_string(hide_password=False))


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{user}:{password}@{empty}:1,{host}:{port}/{database}?{query}",
        "postgresql://{host}:{port}/{database}?user={user}&password={password}&{query}"
        "&application_name=a@b",
        "postgresql+psycopg://{user}:{password}@/{database}?host={host}:{port}&{query}",
    ],
    ids=["several-hosts-and-a-socket", "at-in-the-query", "sqlalchemy"],
)
def test_libpqs_forms_of_a_url_reach_the_book(postgres_url, results, form):
    with benchbook.open(postgres_url) as book:
        book.ingest(results({"a": 1}))
    url = make_url(postgres_url)
    parts = url.translate_connect_args(username="user")
    empty, query = quote(str(Path.cwd()), safe=""), postgres_url.partition("?")[2]
    with benchbook.open(form.format(**parts, empty=empty, query=query)) as book:
        assert book.history("a").values == [1]


def test_an_error_names_the_address_as_it_was_given(cli, postgres_url):
    shown = make_url(postgres_url).set(query={}).render_as_string()
    assert f"there is no book at {shown}" in cli("runs", "--db", postgres_url).stderr
