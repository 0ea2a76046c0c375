import re
import shlex

import pytest


@pytest.mark.parametrize(
    "hosts",
    [
        ("fv-az1210-458", "fv-az775-12", "fv-az99-301", "fv-az3-777"),
        ("3f2a9c1b7d4e", "a81b22c0ffee", "0c9d4e5f6a7b", "77aa88bb99cc"),
    ],
)
def test_the_warnings_remedy_joins_the_history_for_good(book, cli, results, hosts):
    reports = [book.ingest(results({"a": n}, machine=host)) for n, host in enumerate(hosts[:3])]
    assert [len(report.problems) for report in reports] == [0, 0, 1]
    [command] = re.findall("`benchbook (.*)`", reports[-1].problems[0].remedy)
    assert cli(*shlex.split(command)).exit_code == 0
    assert not book.ingest(results({"a": 3}, machine=hosts[3])).problems
    assert book.history("a").values == [0, 1, 2, 3]


def test_a_farm_of_boards_is_no_split_history(book, results):
    paths = [results({"a": 1}, machine=f"board-10{n}", commit="abcd") for n in range(4)]
    paths += [results({"a": 1}, machine=f"pi{n}") for n in (3, 4, 5)]
    assert not book.ingest(paths).problems


def test_hosted_runners_whose_names_recur_are_a_split_history(book, results):
    hosts = ["runnervmf4ws1", "runnervmg1sw1", "runnervmw9dnm"] * 3
    paths = [results({"a": 1}, machine=host, commit=f"abcd{n}") for n, host in enumerate(hosts)]
    [warning] = book.ingest(paths).problems
    assert "rename machine 'runnervm*' ci" in warning.remedy
