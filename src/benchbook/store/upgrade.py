"""Creating and upgrading the schema. Alembic is slow to import, so it loads only to upgrade."""

from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import (
    Column,
    Connection,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    inspect,
    text,
)

from benchbook.errors import DatabaseError
from benchbook.store.tables import metadata

if TYPE_CHECKING:
    from alembic.config import Config

HEAD = "0001"
"""The newest migration. A test holds it equal to Alembic's."""


def revision(connection: Connection, name: str) -> str | None:
    """The migration that a book is at, or None for an empty database. It refuses all else."""
    tables = set(inspect(connection).get_table_names())
    if not tables:
        return None
    if not {"alembic_version", "series", "measurements"} <= tables:
        raise DatabaseError(f"{name} is another program's database; choose another path")
    found = str(connection.scalar(text("SELECT version_num FROM alembic_version")))
    if found != HEAD and found not in _known():
        raise DatabaseError(f"{name} was written by a newer benchbook; upgrade benchbook")
    return found


def _known() -> set[str]:
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    return {script.revision for script in scripts}


def _create(connection: Connection) -> None:
    """The schema that the migrations lead to, without the half second that Alembic takes."""
    metadata.create_all(connection, checkfirst=False)
    version = Table(
        "alembic_version",
        MetaData(),
        Column("version_num", String(32), nullable=False),
        PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
    )
    version.create(connection)
    connection.execute(version.insert(), {"version_num": HEAD})


def to_head(connection: Connection) -> None:
    (migrate if inspect(connection).get_table_names() else _create)(connection)


def migrate(connection: Connection) -> None:
    from alembic import command

    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    folder = str(files("benchbook.migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config
