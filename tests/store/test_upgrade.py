from sqlalchemy import NullPool, create_engine, text

from benchbook.store import upgrade


def test_a_new_book_has_just_the_schema_that_the_migrations_lead_to():
    def schema(make):
        with create_engine("sqlite://", poolclass=NullPool).begin() as connection:
            make(connection)
            tables = connection.execute(text("SELECT name, sql FROM sqlite_master WHERE sql != ''"))
            lines = {name: sorted(e.strip(", ") for e in sql.splitlines()) for name, sql in tables}
            return lines, upgrade.revision(connection, "book")

    assert schema(upgrade.to_head) == schema(upgrade.migrate)
