"""What one command has done so far."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.errors import ReadError
from benchbook.listings import IngestReport, Listing, RunRow
from benchbook.records import Problem
from benchbook.store import reads
from benchbook.store.sightings import Outcome


@dataclass
class Tally:
    run_ids: set[int] = field(default_factory=set)
    measurements: int = 0
    definitions: int = 0
    notes: int = 0
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, tuple[int, ...]] = field(default_factory=dict)
    unrelated: list[str] = field(default_factory=list)
    removed: dict[str, int] = field(default_factory=dict)

    @property
    def has_news(self) -> bool:
        return bool(self.run_ids or self.definitions or self.notes)

    def add(self, file: str, stored: "Tally", outcome: Outcome) -> None:
        """Count what one file gave, now that all of it is stored."""
        if not stored.has_news:
            self.pass_over(file, outcome)
        elif outcome.removed:
            self.removed[file] = outcome.removed
        self.run_ids |= stored.run_ids
        self.measurements += stored.measurements
        self.definitions += stored.definitions
        self.notes += stored.notes
        self.warn(file, stored.problems)

    def pass_over(self, file: str, outcome: Outcome) -> None:
        if outcome.removed:
            self.removed[file] = outcome.removed
        if outcome.unrelated:
            self.unrelated.append(file)
        elif not outcome.companion:
            self.skipped[file] = outcome.runs

    def warn(self, file: str, problems: Iterable[Problem]) -> None:
        self.problems += (replace(each, file=file) for each in dict.fromkeys(problems))

    @contextmanager
    def refusing(self, file: str) -> Iterator[None]:
        """A file that cannot be stored gets its one error, and the others go on."""
        try:
            yield
        except ReadError as error:
            self.warn(file, [Problem(error.cause, error.remedy, error.line, "error")])
        except UnicodeEncodeError:
            self.warn(file, [Problem("a name is not valid Unicode", "correct it", None, "error")])

    def report(self, connection: Connection) -> IngestReport:
        return IngestReport(
            Listing(RunRow, reads.runs(connection, self.run_ids) if self.run_ids else ()),
            self.measurements,
            self.definitions,
            self.notes,
            self.problems,
            self.skipped,
            self.unrelated,
            self.removed,
        )
