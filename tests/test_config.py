import pytest

import benchbook


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "x"', "use title"),
        ("title = 3", r"Expected `str`.*title"),
        ("title = ", "not valid TOML.*line 1|end of document"),
        ('[[sources]]\npath = "a"\nmachin = "b"', "use machine"),
        ('[[sources]]\npath = "a/{machine"', "brace is not paired"),
        ('[machines.pi]\ndevice = "x"', "use devices"),
    ],
)
def test_a_bad_config_names_its_file_and_fault(configured, text, message):
    with pytest.raises(benchbook.ConfigError, match=rf"benchbook\.toml: .*({message})"):
        configured(text)


def test_a_config_that_is_named_must_exist():
    with pytest.raises(benchbook.ConfigError, match=r"absent\.toml"):
        benchbook.open(config="absent.toml")


def test_pyproject_is_the_config_when_there_is_no_other(write, results):
    write("pyproject.toml", '[tool.benchbook]\nmachine = "pi5"')
    with benchbook.open() as book:
        assert book.ingest(results({"a": 1})).runs[0].machine == "pi5"


def test_only_a_budget_is_dropped_for_a_counter_in_another_unit(configured, results):
    rules = '[[rules]]\nbudget = "9 s"\n[[rules]]\nbudget = "1 B"\nbetter = "higher"'
    book = configured(rules)
    book.ingest(results({"a": 1}))
    [row] = book.check().results
    assert (row.budget, row.better) == (9, "higher")
