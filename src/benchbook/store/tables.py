"""The schema as it is today. The migrations create it, and a test holds the two equal."""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite keeps no zone, and PostgreSQL answers in the client's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    # Later migrations can only alter a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: UtcDateTime,
        dict[str, Any]: JSON(none_as_null=True),
    }


class Profiler(Base):
    __tablename__ = "profilers"
    __table_args__ = (UniqueConstraint("library", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    library: Mapped[str]
    name: Mapped[str]


class Counter(Base):
    __tablename__ = "counters"
    __table_args__ = (UniqueConstraint("profiler_id", "name", "dimension"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    profiler_id: Mapped[int] = mapped_column(ForeignKey("profilers.id"))
    name: Mapped[str]
    dimension: Mapped[str]
    """The base unit that the files state."""
    unit: Mapped[str | None]
    """For a counter with no dimension, the unit that some of its tool's files reveal."""


class Definition(Base):
    """One statement about a counter, profiler, benchmark, category, device or counter set.

    It is joined to what it defines on reading, by name, so that it can arrive first.
    """

    __tablename__ = "definitions"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    origin: Mapped[str]
    holder: Mapped[str]
    """The file's path or the built-in library, whose next version replaces it. May be empty."""
    kind: Mapped[str]
    name: Mapped[str]
    fields: Mapped[dict[str, Any]]


class Benchmark(Base):
    __tablename__ = "benchmarks"
    __table_args__ = (UniqueConstraint("name", "suite"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    suite: Mapped[str]
    name: Mapped[str]
    family: Mapped[str]
    parameters: Mapped[dict[str, Any]]


class Scope(Base):
    __tablename__ = "scopes"

    id: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str] = mapped_column(unique=True)
    """A JSON array, held as text because PostgreSQL cannot compare its `json`."""


class Machine(Base):
    __tablename__ = "machines"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)


class Series(Base):
    __tablename__ = "series"
    __table_args__ = (UniqueConstraint("benchmark_id", "scope_id", "counter_id", "machine_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"))
    scope_id: Mapped[int] = mapped_column(ForeignKey("scopes.id"))
    counter_id: Mapped[int] = mapped_column(ForeignKey("counters.id"))
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id"))
    better: Mapped[str]
    """What the file says, since it can differ within a counter: one `%` is hits, one losses."""


class Run(Base):
    __tablename__ = "runs"
    # People name runs by id, so the id of a removed run must not pass to another.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    identity: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str | None]
    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id"), index=True)
    date: Mapped[datetime]
    commit_hash: Mapped[str | None]
    commit_date: Mapped[datetime | None]
    branch: Mapped[str | None]
    meta: Mapped[dict[str, Any]]
    revision: Mapped[int] = mapped_column(server_default="0")
    """Grows when upkeep alters the run's measurements, so that its pages are written again."""


class Measurement(Base):
    """Keyed by run first, so that ingesting appends. A history is one look-up for each run."""

    __tablename__ = "measurements"
    __table_args__ = ({"sqlite_with_rowid": False},)

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    series_id: Mapped[int] = mapped_column(primary_key=True)
    """No foreign key, which would scan this table for each deleted series. `verify` checks it."""
    value: Mapped[float]
    samples: Mapped[bytes | None]
    """Little-endian doubles."""
    stated: Mapped[dict[str, Any] | None]
    details: Mapped[dict[str, Any] | None]
    version: Mapped[str | None]
    failed: Mapped[bool]
    intervals: Mapped[bool]
    scaled_by: Mapped[float | None]


class Failure(Base):
    __tablename__ = "failures"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    benchmark_id: Mapped[int] = mapped_column(ForeignKey("benchmarks.id"), primary_key=True)
    skipped: Mapped[bool]
    message: Mapped[str]


class Note(Base):
    """It names its commit or run in words, so it can arrive first, and pass to another book."""

    __tablename__ = "notes"

    id: Mapped[str] = mapped_column(primary_key=True)
    """A hash of its fields."""
    holder: Mapped[str]
    """The path of its file, whose next version replaces it. May be empty."""
    fields: Mapped[dict[str, Any]]


class Content(Base):
    """The bytes of a file, once however many sources share them."""

    __tablename__ = "contents"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """SHA-256 of the bytes."""
    data: Mapped[bytes]
    """Compressed with zlib."""


class Source(Base):
    __tablename__ = "sources"

    id: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str]
    format: Mapped[str]
    digest: Mapped[str] = mapped_column(ForeignKey("contents.digest"), index=True)
    companions: Mapped[dict[str, Any]]
    """The digests of the files that it was read with, by relative path."""
    options: Mapped[dict[str, Any]]
    default_suite: Mapped[str | None]
    """The config's suite at the time."""
    ingested: Mapped[datetime]
    """The same for all the files of one command."""


class Part(Base):
    """What one source gave to one run. A file can hold many runs, and a run join many files."""

    __tablename__ = "parts"

    identity: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"), index=True)


class Removal(Base):
    """A part of a removed run, which is not to be ingested again, and the file that gave it."""

    __tablename__ = "removals"

    identity: Mapped[str] = mapped_column(primary_key=True)
    path: Mapped[str]
    digest: Mapped[str]
    companions: Mapped[dict[str, Any]]
    options: Mapped[dict[str, Any]]


class Rename(Base):
    """A log, which the names in each later file pass through in order."""

    __tablename__ = "renames"

    id: Mapped[int] = mapped_column(primary_key=True)
    made: Mapped[datetime]
    fields: Mapped[dict[str, Any]]
    """Its kind, the old and the new name, and the suite or profiler that they are in."""
    took: Mapped[dict[str, Any]]
    """The things that lost their names to it, which the site leaves redirects for."""


class Generation(Base):
    """A row for each time upkeep changed what ids mean. A writer then forgets those it knew."""

    __tablename__ = "generations"

    id: Mapped[int] = mapped_column(primary_key=True)


class Sighting(Base):
    """What came of a path when it was last ingested. It only saves time, and can be emptied."""

    __tablename__ = "sightings"

    path: Mapped[str] = mapped_column(primary_key=True)
    terms: Mapped[str]
    """A hash of all else that decided the outcome, such as the options."""
    stamp: Mapped[str | None]
    """The file's size and times, unless it was too fresh for them to show the next change."""
    digest: Mapped[str]
    outcome: Mapped[str]
    """A JSON object, held as text because thousands are decoded straight to records."""
