"""Looking after a book: removing, renaming, reading again, verifying and backing up."""

from collections.abc import Sequence

from benchbook.config import Config
from benchbook.ingest.pipeline import Progress
from benchbook.listings import IngestReport, Renamed
from benchbook.query.runs import RunName
from benchbook.store.database import Database
from benchbook.upkeep.removing import remove
from benchbook.upkeep.renaming import rename
from benchbook.upkeep.safety import backup, verify

__all__ = ["Renamed", "backup", "reingest", "remove", "rename", "verify"]


def reingest(
    database: Database,
    config: Config,
    names: Sequence[RunName],
    dry_run: bool,
    progress: Progress,
) -> IngestReport:
    """The report's runs are those that changed."""
    # It needs the readers, which no other use of a book should wait for.
    from benchbook.upkeep.reingesting import read_again

    return read_again(database, config, names, dry_run, progress)
