import tracemalloc
from itertools import accumulate

import numpy as np
import pytest

from benchbook import Error, detect_changes
from benchbook.stats.detector import is_exact


@pytest.fixture
def dice():
    return np.random.default_rng(0)


def noisy(dice, levels, lengths, noise=0.01):
    return np.repeat(levels, lengths) * (1 + noise * dice.normal(size=sum(lengths)))


def changes(values):
    [found] = detect_changes([values])
    return found


def alarms_per_1000(series):
    return 1000 * sum(map(len, detect_changes(series))) / np.size(series)


def wander(dice, count, length, memory):
    noise = dice.normal(size=(count, length))
    for index in range(1, length):
        noise[:, index] += memory * noise[:, index - 1]
    return 1 + 0.01 * noise


@pytest.mark.parametrize(
    "lengths",
    [(3, 3), (6, 4), (6, 5), (6, 9), (9, 6), (100, 3), (5, 5, 5), (100, 4, 100), (8,) * 8],
)
@pytest.mark.parametrize("factor", [1.3, 0.7])
def test_unmistakable_steps_are_found_at_their_first_point(dice, lengths, factor):
    levels = [factor ** (index % 2) for index in range(len(lengths))]
    found = detect_changes(noisy(dice, levels, lengths) for _ in range(100))
    assert found.count(list(accumulate(lengths[:-1]))) >= 97


def test_a_staircase_is_not_taken_for_drift(dice):
    assert changes(noisy(dice, [1, 1.1, 1.2, 1.3, 1.4], [12] * 5)) == [12, 24, 36, 48]


def test_a_step_no_larger_than_the_noise_is_found_given_enough_points(dice):
    found = detect_changes(noisy(dice, [1, 1.01], [150, 150]) for _ in range(100))
    assert sum(len(each) == 1 and abs(each[0] - 150) <= 10 for each in found) >= 55


def test_steps_are_found_among_spikes_on_a_slope_and_between_two_machines(dice):
    spiky = noisy(dice, [1, 1.1], [60, 60])
    spiky[[7, 30, 31, 55, 90]] *= 3
    sloping = noisy(dice, [1, 1.2], [280, 20]) * np.linspace(1, 1.1, 300)
    pooled = noisy(dice, [1, 1.3], [80, 80]) * dice.choice([1, 1.08], 160)
    assert detect_changes([spiky, sloping, pooled]) == [[60], [280], [80]]


@pytest.mark.parametrize("where", [[0], [20], [20, 21], [39], [38, 39], [5, 17, 30]])
def test_a_spike_is_not_a_change(dice, where):
    series = np.array([noisy(dice, [1], [40]) for _ in range(50)])
    series[:, where] *= 5
    assert detect_changes(series).count([]) >= 49


@pytest.mark.parametrize(
    "noise",
    [
        pytest.param(lambda d, shape: 1 + 0.01 * d.normal(size=shape), id="normal"),
        pytest.param(lambda d, shape: np.exp(0.01 * d.standard_t(2, shape)), id="heavy"),
        pytest.param(lambda d, shape: d.normal(d.choice([1, 1, 1.1], shape), 0.01), id="bimodal"),
        pytest.param(lambda d, shape: wander(d, *shape, 0.8), id="wander"),
        pytest.param(
            lambda d, shape: d.normal(np.linspace(1, 2, shape[1]), 0.01, shape), id="slope"
        ),
        pytest.param(lambda d, shape: d.normal(10.2, 0.4, shape).round(), id="coarse timer"),
    ],
)
def test_noise_raises_few_alarms(dice, noise):
    assert alarms_per_1000(noise(dice, (100, 300))) <= 0.3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([10**9] * 5 + [10**9 + 1] * 5, [5]),
        ([7, 7, 7, 8], [3]),
        ([500, 500, 500, 500, 510, 520], [4, 5]),
        ([500] * 10 + [600] + [500] * 10, [10, 11]),
        ([500] * 8 + [600] * 8 + [500] * 8 + [600], [8, 16, 24]),
        ([0, 0, None, 0, None, -3, -3], [5]),
        ([0] * 9, []),
    ],
)
def test_any_move_of_an_exact_counter_is_a_change(values, expected):
    assert is_exact(np.array(values, float))
    assert changes(values) == expected


@pytest.mark.parametrize(
    "values",
    [
        [],
        [3, 3],
        [3, 3, 4],
        [3, 3, 4, 3, 3, 3],
        [3, 3, 3, 4, 3, 3, 3, 3, 4, 4, 3, 3, 3, 3, 3, 2, 3, 3, 3, 3],
        [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0],
        [1.02, 1.02, 0.99, 0.99, 1.01, 1.01, 0.98, 0.98],
    ],
)
def test_a_flickering_timer_or_a_chance_repeat_is_not_exact(values):
    assert not is_exact(np.array(values, float))
    assert changes(values) == []


def test_a_coarse_timer_can_still_step():
    assert changes([3, 3, 4, 3, 3] * 6 + [6, 6, 6, 7, 6] * 6) == [30]


def test_a_counter_that_comes_alive_changes_once(dice):
    assert changes([0] * 100 + list(dice.normal(50, 1, 40))) == [100]


@pytest.mark.parametrize("gap", [None, np.nan, np.inf, -np.inf])
def test_indices_count_gaps(dice, gap):
    values = noisy(dice, [1, 2], [10, 10]).tolist()
    [index] = changes([gap, *values[:10], gap, gap, *values[10:], gap])
    assert (index, type(index)) == (13, int)


@pytest.mark.parametrize(("before", "after"), [(0, 1), (-5, -4), (-1, 1)])
@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_zeros_and_negatives_work_at_any_scale(dice, before, after, unit):
    assert changes(unit * dice.normal(np.repeat([before, after], 20), 0.05)) == [20]


def test_empty_and_short_series_have_no_changes():
    assert detect_changes([]) == []
    assert detect_changes([[], [None] * 9, [1], [1, 9], (1, 1.1, 9, 9.1)]) == [[]] * 5


@pytest.mark.parametrize(
    "given",
    [[1.0, 2.0], np.ones(9), "12", ["12"], [["1", "2"]], [[None, "2"]], [[[1], [2]]], 7, None],
)
def test_bad_input_says_what_to_give(given):
    with pytest.raises(Error, match="give a list of series, each a list of numbers"):
        detect_changes(given)


def test_the_input_is_left_alone(dice):
    values = noisy(dice, [1, 2], [10, 10])
    values.flags.writeable = False
    assert changes(values) == [10]


def test_a_series_gets_the_same_answer_in_any_batch(dice):
    series = []
    for length in dice.integers(0, 400, 60):
        steps = np.cumsum((dice.random(length) < 0.02) * dice.normal(0, 0.03, length))
        values = wander(dice, 1, length, dice.uniform(0, 0.6))[0] + steps - dice.choice([0, 1])
        series.append(values.round(dice.choice([2, 9])) * 10.0 ** dice.integers(-12, 12))
    alone = [changes(each) for each in series]
    assert sum(map(len, alone)) > 30
    assert detect_changes(series) == alone
    assert detect_changes(reversed(series)) == alone[::-1]


def test_a_very_long_series_is_read_in_parts_that_join_up(dice):
    lengths = [500, 29_500, 29_990, 10_010]
    assert changes(noisy(dice, [1, 2, 1, 2], lengths)) == [500, 30_000, 59_990]


def test_memory_does_not_grow_with_the_number_of_series(dice):
    def peak(count):
        tracemalloc.start()
        try:
            detect_changes(noisy(dice, [1, 2], [500, 500]) for _ in range(count))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(120) < 1.5 * peak(30)
