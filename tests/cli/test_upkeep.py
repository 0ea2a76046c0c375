import json
from pathlib import Path

import pytest


@pytest.fixture
def stored(cli, results):
    cli("ingest", results({"old": 1}), results({"old": 2, "new": 3}, branch="pr/1"))


@pytest.mark.usefixtures("stored")
def test_remove_lists_the_runs_and_ingest_says_how_to_get_them_back(cli):
    dry = cli("remove", "--branch", "pr/*", "--dry-run", "--format", "json")
    assert ([r["id"] for r in json.loads(dry.stdout)], dry.stderr) == ([2], "Would remove 1 run.\n")
    assert cli("remove").exit_code == 2
    done = cli("remove", "2")
    assert ("pr/1" in done.stdout, done.stderr) == (True, "Removed 1 run.\n")
    assert "Left out 1 removed run" in cli("ingest", "results").stderr
    assert "Stored 1 run" in cli("ingest", "results", "--restore").stderr


@pytest.mark.usefixtures("stored")
def test_rename_says_what_moved_and_what_stayed(cli):
    assert cli("rename", "benchmark", "old", "new").stderr.splitlines() == [
        "old -> new",
        "warning: the old name stays on 1 result whose run has both",
        "Renamed 1 benchmark, merging 1, in 1 run.",
    ]


@pytest.mark.usefixtures("stored")
def test_a_name_that_is_not_unicode_is_bad_input(cli):
    outcome = cli("rename", "benchmark", "old", "\udcff")
    assert (outcome.exit_code, "not valid Unicode" in outcome.stderr) == (2, True)


@pytest.mark.usefixtures("stored")
def test_a_backup_can_be_verified_and_read_again(cli):
    assert cli("backup", "copy.db").stderr == "Copied the book to copy.db.\n"
    assert cli("verify", "--db", "copy.db").stderr == "No damage found.\n"
    assert cli("reingest", "--db", "copy.db").stderr == "Changed nothing.\n"


@pytest.mark.parametrize(
    "command", ["remove 1", "rename suite a b", "reingest", "verify", "backup copy.db"]
)
def test_a_mistyped_path_makes_no_book(cli, command):
    assert cli(*command.split(), "--db", "typo.db").exit_code == 2
    assert list(Path().iterdir()) == []
