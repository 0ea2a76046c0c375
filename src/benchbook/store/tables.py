"""The current schema. A test checks that the migrations produce the same one.

These are plain tables, since SQLAlchemy's ORM would add a quarter of a second to every command.
Each `doc` goes into docs/schema.md, which `make schema` writes.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class UtcDateTime(TypeDecorator[datetime]):
    """A datetime read back in UTC. SQLite stores no time zone; PostgreSQL returns the client's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


# Later migrations can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)
_JSON = JSON(none_as_null=True)
_required: Callable[..., Column[Any]] = partial(Column, nullable=False)

profilers = Table(
    "profilers",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("library", Text),
    _required("name", Text),
    UniqueConstraint("library", "name"),
    info={"doc": "A class that takes measurements."},
)

counters = Table(
    "counters",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("profiler_id", ForeignKey("profilers.id")),
    _required("name", Text),
    _required("dimension", Text, doc="The base unit that the files state."),
    Column("unit", Text, doc="With no dimension, the unit that some of its tool's files reveal."),
    UniqueConstraint("profiler_id", "name", "dimension"),
    info={"doc": "A quantity that a profiler measures."},
)

# It is joined to its subject by name at query time, so it can be ingested before its subject.
definitions = Table(
    "definitions",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("origin", Text, doc="`builtin`, `catalogue`, `result` or `user`."),
    _required(
        "holder", Text, doc="The file or built-in library whose next version replaces it, if any."
    ),
    _required("kind", Text, doc="Which of those things it describes."),
    _required("name", Text),
    _required("fields", _JSON, doc="The definition's keys."),
    sqlite_autoincrement=True,
    info={"doc": "A statement about a counter, profiler, benchmark, category, device or set."},
)

benchmarks = Table(
    "benchmarks",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("suite", Text, doc="Empty by default."),
    _required("name", Text, doc="The full name, with its parameters."),
    _required("family", Text, doc="The name without its parameters."),
    _required("parameters", _JSON, doc="Their values by name."),
    UniqueConstraint("name", "suite"),
    info={"doc": "What was measured."},
)

scopes = Table(
    "scopes",
    metadata,
    Column("id", Integer, primary_key=True),
    # Text, because PostgreSQL cannot compare its `json`.
    _required("path", Text, unique=True, doc="A JSON array, `[]` for the whole."),
    info={"doc": "A part of a benchmark, such as a layer."},
)

machines = Table(
    "machines",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text, unique=True),
    info={"doc": "Where runs took place."},
)

series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("benchmark_id", ForeignKey("benchmarks.id")),
    _required("scope_id", ForeignKey("scopes.id")),
    _required("counter_id", ForeignKey("counters.id")),
    _required("machine_id", ForeignKey("machines.id")),
    # Per series, since one `%` can be a hit rate and another a loss rate.
    _required("better", Text, doc="`lower`, `higher` or `unknown`, as the file states it."),
    UniqueConstraint("benchmark_id", "scope_id", "counter_id", "machine_id"),
    info={"doc": "One counter of one scope of one benchmark on one machine."},
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("identity", Text, unique=True, doc="The hash that its address and its notes use."),
    Column("name", Text, doc="From `--run`."),
    _required("machine_id", ForeignKey("machines.id"), index=True),
    _required("date", UtcDateTime, doc="When it was measured."),
    Column("commit_hash", Text),
    Column("commit_date", UtcDateTime),
    Column("branch", Text),
    _required("meta", _JSON, doc="Its metadata."),
    # So that the run's pages are written again.
    _required(
        "revision", Integer, server_default="0", doc="Rises when upkeep alters its measurements."
    ),
    # People name runs by id, so the id of a removed run must not be reused.
    sqlite_autoincrement=True,
    info={"doc": "One execution."},
)

# Keyed by run first, so that ingesting appends. A history is one look-up for each run.
measurements = Table(
    "measurements",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    # No foreign key, which would scan this table for each deleted series. `verify` checks it.
    Column("series_id", Integer, primary_key=True, doc="An id in `series`."),
    _required("value", Double, doc="In the base unit."),
    Column("samples", LargeBinary, doc="Little-endian doubles."),
    Column("stated", _JSON, doc="The file's own statistics, such as `mean` and `stddev`."),
    Column("details", _JSON, doc="Text by name, such as a layer's shape."),
    Column("version", Text, doc="The benchmark's. Each has a history of its own."),
    _required("failed", Boolean, doc="True if the benchmark failed but gave figures."),
    _required("intervals", Boolean, doc="True if the samples are of successive intervals."),
    Column("scaled_by", Double, doc="A definition's scale that the figures already include."),
    sqlite_with_rowid=False,
    info={"doc": "One series' result in one run."},
)

failures = Table(
    "failures",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("benchmark_id", ForeignKey("benchmarks.id"), primary_key=True),
    _required("skipped", Boolean),
    _required("message", Text),
    info={"doc": "A benchmark that failed or was skipped in a run."},
)

# A note names its commit or run as text, so it can be ingested first or merged into another book.
notes = Table(
    "notes",
    metadata,
    Column("id", Text, primary_key=True, doc="A hash of its fields."),
    _required("holder", Text, doc="The file whose next version replaces it, if any."),
    _required("fields", _JSON, doc="Its keys, as in a notes file."),
    info={"doc": "A note on a commit or a run."},
)

contents = Table(
    "contents",
    metadata,
    Column("digest", Text, primary_key=True, doc="SHA-256 of the bytes."),
    _required("data", LargeBinary, doc="Compressed with zlib."),
    Column("base", Text, doc="If set, `data` is a Zstandard delta against this later version."),
    Column("dropped_size", BigInteger, doc="If set, `data` is empty, and had this many bytes."),
    info={"doc": "The bytes of a file, stored once however many sources share them."},
)

sources = Table(
    "sources",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("path", Text),
    _required("format", Text),
    _required("digest", ForeignKey("contents.digest"), index=True),
    _required(
        "companions", _JSON, doc="Digests of the files that it was read with, by relative path."
    ),
    _required("options", _JSON, doc="Those that it was ingested with."),
    Column("default_suite", Text, doc="The config's suite at the time."),
    _required("ingested", UtcDateTime, doc="The same for all the files of one command."),
    Column("grown_from", Text, doc="An earlier version's digest. Its results are not added again."),
    Column("per_commit", Boolean, doc="True if the same bytes at another commit are another run."),
    Column(
        "rename_order",
        _JSON,
        doc="If from another book, the times of the renames that applied first.",
    ),
    Index("ix_sources_path", "path", info={"is_long": True}),
    info={"doc": "An ingested file."},
)

parts = Table(
    "parts",
    metadata,
    Column("identity", Text, primary_key=True),
    _required("run_id", ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    _required("source_id", ForeignKey("sources.id"), index=True),
    info={"doc": "One source's share of one run. A file can hold many runs, and a run many files."},
)

removals = Table(
    "removals",
    metadata,
    Column("identity", Text, primary_key=True),
    _required("path", Text),
    _required("digest", Text),
    _required("companions", _JSON),
    _required("options", _JSON),
    Column("machine", Text, doc="With the commit, it tells runs with equal results apart."),
    Column("commit_hash", Text),
    info={"doc": "A part of a removed run, which must not be ingested again, and its file."},
)

renames = Table(
    "renames",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("made", UtcDateTime),
    _required("fields", _JSON, doc="Its kind, both names, and their suite or profiler."),
    _required("took", _JSON, doc="The things under their old names, which the site redirects."),
    info={"doc": "A rename. They apply, in order, to the names in every file ingested later."},
)

generations = Table(
    "generations",
    metadata,
    Column("id", Integer, primary_key=True),
    info={"doc": "One counter, which upkeep and a new graph advance so that caches are cleared."},
)

sightings = Table(
    "sightings",
    metadata,
    Column("path", Text, primary_key=True),
    _required("terms", Text, doc="A hash of the other inputs, such as the options."),
    Column("stamp", Text, doc="The file's size and times, unless it had only just changed."),
    _required("digest", Text),
    # Text, because thousands are decoded straight to records.
    _required("outcome", Text, doc="A JSON object."),
    info={"doc": "The outcome of a path's last ingest. This cache can be emptied."},
)


commits = Table(
    "commits",
    metadata,
    Column("hash", Text, primary_key=True),
    # After a shallow clone, some parents have no row.
    _required("parents", Text, doc="Hashes between spaces, the first parent first."),
    _required("timestamp", BigInteger, doc="The committer's date, in seconds since 1970."),
    _required("subject", Text),
    _required("accepts", Text, doc="Its `Benchbook-Accept` trailers, one to a line."),
    info={"doc": "A commit of the graph."},
)

refs = Table(
    "refs",
    metadata,
    Column("name", Text, primary_key=True, doc="`heads/NAME`, `tags/NAME` or `HEAD`."),
    _required("commit_hash", Text),
    info={"doc": "A branch or a tag."},
)

state = Table(
    "state",
    metadata,
    Column("name", Text, primary_key=True),
    _required("value", _JSON),
    info={"doc": "A single value, such as the default branch or what the last ingest stored."},
)


exchanged = Table(
    "exchanged",
    metadata,
    Column("kind", Text, primary_key=True, doc="Such as `file`, `part`, `commit` or `note`."),
    Column("name", Text, primary_key=True),
    _required("version", Text, doc="Which version of the thing it holds."),
    sqlite_with_rowid=False,
    info={"doc": "What the data branch is known to hold, so that only what is new is exchanged."},
)

analysis_cache = Table(
    "analysis_cache",
    metadata,
    Column("slot", Text, primary_key=True, doc="A hash of which piece of work it is."),
    _required("inputs", Text, doc="A hash of all that the work was done from."),
    _required("data", LargeBinary, doc="In a private format, which any release may change."),
    info={"doc": "A piece of stored analysis. This cache can be emptied."},
)


RESULTS_VIEW = """\
CREATE VIEW results AS
SELECT
    runs.id AS run, runs.date, machines.name AS machine,
    runs.commit_hash, runs.commit_date, runs.branch,
    benchmarks.suite, benchmarks.name AS benchmark, benchmarks.family, benchmarks.parameters,
    scopes.path AS scope,
    profilers.library, profilers.name AS profiler, counters.name AS counter,
    coalesce(nullif(counters.dimension, ''), counters.unit, '') AS unit,
    measurements.value, measurements.version, measurements.failed
FROM measurements
JOIN runs ON runs.id = measurements.run_id
JOIN series ON series.id = measurements.series_id
JOIN machines ON machines.id = runs.machine_id
JOIN benchmarks ON benchmarks.id = series.benchmark_id
JOIN scopes ON scopes.id = series.scope_id
JOIN counters ON counters.id = series.counter_id
JOIN profilers ON profilers.id = counters.profiler_id
"""
"""A row for each measurement, with names, for people who write SQL."""
