import random

import pytest

from benchbook.results import Outcome
from benchbook.stats.gate import Tolerance, Watch


def outcomes(values, sign=1):
    watch = Watch(Tolerance(sign, 0.05, 0))
    return [watch.see(value) for value in values]


def test_a_clean_series_that_jumps_a_tenth_fails_the_first_time():
    for seed in range(300):
        dice = random.Random(seed)
        values = [dice.gauss(1, 0.01) for _ in range(30)] + [1.1 * dice.gauss(1, 0.01)]
        *before, last = outcomes(values)
        assert (Outcome.REGRESSION in before, last) == (False, Outcome.REGRESSION)


@pytest.mark.parametrize("size", [0.02, 0.1, 0.4])
def test_noise_alone_hardly_ever_fails(size):
    dice = random.Random(1)
    found = outcomes([dice.lognormvariate(0, size) for _ in range(10_000)])
    assert found.count(Outcome.REGRESSION) <= 15
    assert found.count(Outcome.SUSPECT) <= 200


def test_a_lucky_pair_of_runs_does_not_raise_the_bar():
    values = [1 + 0.001 * (i % 3) for i in range(20)] + [0.5, 0.5, 1, 1]
    assert outcomes(values)[-4:] == [Outcome.BETTER] * 2 + [Outcome.SAME] * 2


def test_a_lasting_gain_does():
    values = [1 + 0.001 * (i % 3) for i in range(20)] + [0.5, 0.5, 0.5, 1]
    assert outcomes(values)[-1] == Outcome.REGRESSION


def test_a_series_that_has_spiked_needs_a_second_reading():
    calm = [1 + 0.001 * (i % 3) for i in range(15)]
    assert outcomes([*calm, 1.3, *calm, 1.3, 1.3])[-2:] == [Outcome.SUSPECT, Outcome.REGRESSION]


@pytest.mark.parametrize(
    ("values", "sign", "last"),
    [
        ([0] * 8 + [1], 1, Outcome.REGRESSION),
        ([3] * 8 + [0], 1, Outcome.BETTER),
        ([3] * 8 + [0], -1, Outcome.REGRESSION),
        ([-5] * 8 + [-4], 1, Outcome.REGRESSION),
        ([0, 1, -1, 0, 2, -2, 1, 0, 2], 1, Outcome.SAME),
        ([10, 10, 12, 12, 12, 12.001], 1, Outcome.REGRESSION),
        ([5e-324] * 7, 1, Outcome.SAME),
        ([1e308] * 6 + [1.7e308], 1, Outcome.REGRESSION),
    ],
)
def test_zeros_negatives_and_exact_counters(values, sign, last):
    assert outcomes(values, sign)[-1] == last


def test_a_gain_that_passed_for_noise_does_not_hide_the_next_regression():
    values = [253, 231, 148, 244, 179, 192, 100, 80, 80, 112, 133, 94, 383, 443, 462, 490]
    assert Outcome.REGRESSION in outcomes(values)[12:]
