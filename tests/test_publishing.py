"""The manual's GitHub workflow: its shell steps, run against a bare repository."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import benchbook

PAGE = (Path(__file__).parent.parent / "docs/publishing.md").read_text("utf-8")
[SCRIPT] = re.findall(r"```sh\n(#!.*?)```", PAGE, re.DOTALL)
[WORKFLOW] = re.findall(r"```yaml\n(# \.github.*?)```", PAGE, re.DOTALL)


def steps(job):
    """All but the one that installs benchbook."""
    [body] = re.findall(rf"(?m)^  {job}:\n((?:    .*\n)+)", WORKFLOW)
    return "\n".join(re.findall(r"- run: (?!pipx)(.*)", body))


def shell(script, folder=".", **variables):
    env = os.environ | variables | {"GIT_CONFIG_GLOBAL": os.devnull, "BENCHBOOK_DB": "shared.db"}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=env, check=False).returncode


def test_racing_jobs_lose_no_run_and_a_slow_pull_request_fails(write, results):
    def checkout(name, *figures):
        """Its benchmarks give a run for each figure."""
        assert shell(f"git clone -q --depth 1 file://$PWD/origin.git {name}") == 0
        files = [results({"a": {"samples": [each, each * 1.001] * 3}}) for each in figures]
        runs = [run for file in files for run in json.loads(file.read_text())["runs"]]
        write(f"{name}/measured.json", {"benchbook": 1, "runs": runs})
        return name

    write("project/ci/book", SCRIPT).chmod(0o755)
    write("project/Makefile", "results.json:\n\tcp measured.json $@\n")
    commit = "git -c user.name=test -c user.email=test@example.invalid commit -qm start"
    publish = "git clone -q --bare . ../origin.git"
    assert shell(f"git init -qb main; git add .; {commit}; {publish}", "project") == 0

    # The second job starts and ends between the first one's fetch and its push.
    first, second = checkout("first", *[1] * 10), checkout("second", *[1] * 10)
    race = f'#!/bin/sh -e\nrm "$0"\ncd ../{second}\n{steps("store")}\n'
    write(f"{first}/.git/hooks/pre-push", race).chmod(0o755)
    assert shell(steps("store"), first) == 0

    request = {"GITHUB_ACTIONS": "true", "GITHUB_HEAD_REF": "slow", "GITHUB_STEP_SUMMARY": "sum.md"}
    assert shell(f"git checkout -q --detach\n{steps('gate')}", checkout("slow", 2), **request) == 1
    assert "regression" in Path("slow/sum.md").read_text("utf-8").lower()

    assert shell(steps("publish"), checkout("pages")) == 0
    assert Path("pages/public/index.html").exists()
    with benchbook.open("pages/shared.db") as book:
        assert [(run.machine, run.branch) for run in book.runs()] == [("ci", "main")] * 20
