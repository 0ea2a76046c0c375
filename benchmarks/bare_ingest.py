"""The least that ingesting could cost: `json.loads` and `executemany`, in one transaction.

Usage: python bare_ingest.py RESULTS DATABASE
"""

import json
import sqlite3
import sys
from array import array
from contextlib import closing
from pathlib import Path

TABLE = """
CREATE TABLE measurement (run, series, value, samples, PRIMARY KEY (run, series)) WITHOUT ROWID
"""


def ingest(results: Path, database: Path) -> None:
    series: dict[tuple[str, str], int] = {}
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(TABLE)
        for number, path in enumerate(sorted(results.rglob("*.json"))):
            [run] = json.loads(path.read_bytes())["runs"]
            rows = [
                (
                    number,
                    series.setdefault((each["benchmark"], each["counter"]), len(series)),
                    sorted(each["samples"])[len(each["samples"]) // 2],
                    array("d", each["samples"]).tobytes(),
                )
                for each in run["measurements"]
            ]
            connection.executemany("INSERT INTO measurement VALUES (?, ?, ?, ?)", rows)


if __name__ == "__main__":
    ingest(*map(Path, sys.argv[1:]))
