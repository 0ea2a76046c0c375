"""From paths to stored runs: finding files, reading them, labelling and identifying their runs."""

from benchbook.ingest.options import Options
from benchbook.ingest.pipeline import ingest

__all__ = ["Options", "ingest"]
