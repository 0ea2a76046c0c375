import random

import numpy as np
import pytest

from benchbook.results import Outcome
from benchbook.stats.gate import Branch, Gate, Tolerance

REGRESSION, SUSPECT, BETTER, SAME = (
    Outcome.REGRESSION,
    Outcome.SUSPECT,
    Outcome.BETTER,
    Outcome.SAME,
)
TIME = Tolerance(1, 0.05, 0.05, timed=True, is_time=True)
COUNT = Tolerance(1, 0.05, 0, timed=False, is_time=False)
CALM = [1 + 0.002 * (i * 7 % 5) for i in range(30)]
ROUGH = np.random.default_rng(5).lognormal(0, 0.1, 30).tolist()


class History:
    """A gate whose runs are each a new commit unless one is named."""

    def __init__(self, runs=(), tolerance=TIME, width=None):
        self.gate = Gate([tolerance] * (width or np.size(runs[0])))
        self.verdicts = []
        for values in runs:
            self.add(values)

    def add(self, values, commit=None, series=None):
        values = np.array(values, float, ndmin=1)
        series = np.arange(len(values)) if series is None else np.array(series, int)
        commit = len(self.verdicts) if commit is None else commit
        self.verdicts.append(self.gate.see(series, values, commit))
        return self.verdicts[-1]

    def beside(self, branch, values, accepted=False, level=None):
        values = np.array(values, float, ndmin=1)
        size = len(values)
        levels = None if level is None else np.full(size, float(level))
        return branch.see(self.gate, np.arange(size), values, np.full(size, accepted), levels)

    def failures(self):
        return [i for i, judged in enumerate(self.verdicts) if REGRESSION in words(judged)]


def words(judged):
    ranked = list(Outcome)
    return [ranked[code] for code in judged.outcome]


def word(judged):
    [only] = set(words(judged))
    return only


def outcomes(values, tolerance=TIME):
    return [word(judged) for judged in History(values, tolerance).verdicts]


def suite(count, width=20, noise=0.01, seed=1):
    return np.random.default_rng(seed).lognormal(0, noise, (count, width))


def pool(count, seed=5):
    """Twenty benchmarks on runners that differ by up to 60%."""
    speeds = np.random.default_rng(seed).choice([1, 1, 1.25, 1.6], (count, 1))
    return suite(count, seed=seed) * speeds


def test_five_readings_are_learnt_before_any_is_judged():
    *_, fifth, sixth = History([10] * 6).verdicts
    assert (word(fifth), word(sixth)) == (Outcome.TOO_LITTLE_HISTORY, SAME)
    assert np.isnan([fifth.level[0], fifth.sensitivity[0]]).all()
    assert (sixth.level[0], sixth.streak[0], sixth.luck[0]) == (10, 0, 1)


@pytest.mark.parametrize("width", [1, 20])
def test_a_clean_series_that_jumps_a_tenth_fails_the_first_time(width):
    for seed in range(30):
        runs = suite(31, width, seed=seed)
        runs[-1, 0] *= 1.1
        assert History(runs).failures() == [30]


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.4])
def test_noise_alone_hardly_ever_fails(noise):
    found = outcomes(suite(1500, 1, noise))
    assert found.count(REGRESSION) <= 3
    assert found.count(SUSPECT) <= 60


@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_a_wide_suite_hardly_ever_fails(noise):
    assert len(History(suite(100, 1000, noise)).failures()) <= 2


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (3, [REGRESSION, SAME, SAME, SAME]),
        (1.13, [SUSPECT, REGRESSION, SAME, SAME]),
        (1.07, [SUSPECT, SUSPECT, REGRESSION, SAME]),
        (1.04, [SAME] * 4),
    ],
)
def test_after_a_spike_smaller_steps_need_more_readings(size, expected):
    assert outcomes([*CALM, 1.3, *CALM, *[size] * 4])[-4:] == expected


def test_a_verdict_gives_the_old_level_and_the_length_of_the_move():
    verdicts = History([*CALM, 1.3, *CALM, *[1.07] * 4]).verdicts[-4:]
    assert [each.streak[0] for each in verdicts] == [1, 2, 3, 0]
    assert [each.level[0] for each in verdicts] == pytest.approx([1.004] * 3 + [1.07])


def test_a_spike_in_one_series_costs_the_others_their_trust():
    runs = suite(40, 3)
    runs[-1, 0] *= 1.15
    assert words(History(runs).verdicts[-1])[0] == REGRESSION
    runs[20, 1] *= 1.5
    assert words(History(runs).verdicts[-1])[0] == SUSPECT


@pytest.mark.parametrize(("count", "spike"), [(10, 2), (14, 0.1), (20, 2), (20, 1000)])
def test_one_old_spike_does_not_hide_a_step(count, spike):
    before = [spike if i == 3 else value for i, value in enumerate(CALM[:count])]
    assert REGRESSION in outcomes([*before, 1.5, 1.5])[-2:]
    assert outcomes([*before, 3])[-1] == REGRESSION


def test_a_lucky_pair_of_runs_does_not_raise_the_bar_and_a_lasting_gain_does():
    assert outcomes([*CALM, 0.5, 0.5, 1, 1])[-4:] == [BETTER, BETTER, SAME, SAME]
    assert outcomes([*CALM, 0.5, 0.5, 0.5, 1])[-1] == REGRESSION


def test_losing_an_early_gain_is_not_the_same():
    assert outcomes([2000, 1001, 1000, 999, 998, 997, 996, 995, 1999])[-1] in (REGRESSION, SUSPECT)


def test_a_gain_that_passed_for_noise_does_not_hide_the_next_regression():
    values = [253, 231, 148, 244, 179, 192, 100, 80, 80, 112, 133, 94, 383, 443, 462, 490]
    assert REGRESSION in outcomes(values)[12:]


def test_a_return_from_a_regression_restores_the_level():
    found = outcomes([*CALM, 1.2, 1.2, 1.1, 1, 1])
    assert found[-5:] == [REGRESSION, SAME, BETTER, BETTER, SAME]
    assert outcomes([*CALM, *[1.2] * 9, *CALM]).count(REGRESSION) == 1


def test_a_second_regression_fails_on_top_of_the_first():
    assert History([*CALM, 1.2, 1.2, 1.2, 1.5, 1.5]).failures() == [30, 33]


def test_a_burst_that_keeps_recurring_becomes_noise():
    assert len(History([*CALM, *[1.3, 1.3, *CALM[:6]] * 12]).failures()) <= 3


@pytest.mark.parametrize(
    ("values", "sign", "last"),
    [
        ([0] * 8 + [1], 1, REGRESSION),
        ([3] * 8 + [0], 1, BETTER),
        ([3] * 8 + [0], -1, REGRESSION),
        ([3] * 8 + [2, 3], 1, REGRESSION),
        ([-5] * 8 + [-4], 1, REGRESSION),
        ([0, 1, -1, 0, 2, -2, 1, 0, 2], 1, SAME),
        ([0, 1, -1, 0, 2, -2, 1, 0, 2, 10_000], 1, REGRESSION),
        ([10, 10, 12, 12, 12, 12.001], 1, REGRESSION),
        ([10**12] * 6 + [10**12 + 1], 1, REGRESSION),
        ([5] * 5 + list(range(6, 90)), 1, REGRESSION),
        ([5e-324] * 7, 1, SAME),
        ([1e308] * 6 + [1.7e308], 1, REGRESSION),
        ([-1e-300] * 6 + [1.7e308], 1, REGRESSION),
    ],
)
def test_zeros_negatives_and_exact_counters(values, sign, last):
    assert outcomes(values, COUNT._replace(sign=sign))[-1] == last


def test_wild_values_neither_warn_nor_spoil_a_level():
    dice = random.Random(3)
    for choices in ([1, 1, 2, 5e-324, 1.7e308], [0, 1, 1, -1, 3, 1e-300, -1.7e308, 1.7e308]):
        history, branch = History(width=12, tolerance=TIME._replace(is_time=False)), Branch()
        history.add([1] * 12)
        for _ in range(150):
            series = dice.sample(range(12), dice.randrange(13))
            history.add(dice.choices(choices, k=len(series)), dice.randrange(3), series)
            history.beside(branch, dice.choices(choices, k=12), dice.random() < 0.1)
        last = history.add([1] * 12)
        assert np.isfinite(last.level).all()
        assert not np.isnan(last.sensitivity).any()


def test_a_time_of_zero_is_a_fault_and_leaves_no_trace():
    history, clean = History([*CALM, 0, 1.1]), History([*CALM, 1.1])
    assert word(history.verdicts[-2]) == word(history.beside(Branch(), 0)) == Outcome.FAILED
    np.testing.assert_equal(history.verdicts[-1], clean.verdicts[-1])


def test_a_threshold_holds_for_every_reading_of_a_streak():
    assert REGRESSION not in outcomes([*CALM, 1.31, 1.29, 1.29], TIME._replace(threshold=0.3))[-2:]


@pytest.mark.parametrize("width", [1, 20])
def test_a_retry_stays_red_while_it_is_bad(width):
    history = History(suite(30, width))
    verdicts = [history.add([value] * width, commit=99) for value in (1.5, 1.51, 1.3, 1, 1.5)]
    assert [word(each) == REGRESSION for each in verdicts] == [True, True, True, False, True]
    assert (verdicts[1].level[0], verdicts[1].streak[0]) == (verdicts[0].level[0], 2)
    assert verdicts[1].common.all() == (width > 1)


def test_the_commit_after_a_retried_regression_passes():
    history = History(CALM)
    assert [word(history.add(1.5, commit)) for commit in (98, 98, 99)] == [REGRESSION] * 2 + [SAME]


@pytest.mark.parametrize("seed", range(5))
def test_a_step_in_one_series_shows_through_a_pool_of_runners(seed):
    runs = pool(70, seed)
    runs[60:, 7] *= 1.15
    history = History(runs)
    # Three slow runners in a row look like a commit, and may fail as a common move.
    [failure] = [i for i in history.failures() if not history.verdicts[i].common.all()]
    judged = history.verdicts[failure]
    assert failure >= 60
    assert [i for i, each in enumerate(words(judged)) if each == REGRESSION] == [7]


def test_a_series_that_ignores_the_runner_is_judged_without_it():
    runs = pool(61)
    runs[:, 0] = suite(61, 1)[:, 0]
    runs[60, 0] *= 1.2
    history = History(runs)
    assert set(history.failures()) <= {60}
    assert words(history.verdicts[60])[0] in (REGRESSION, SUSPECT)


def test_a_slowdown_of_everything_fails_once_as_a_common_move():
    runs = pool(80)
    runs[60:] *= 3
    history = History(runs)
    [failure] = history.failures()
    judged = history.verdicts[failure]
    assert failure <= 62
    assert (word(judged), judged.common.all()) == (REGRESSION, True)
    assert np.median(judged.luck) == pytest.approx(
        np.median(runs[failure] / judged.level), rel=0.05
    )


@pytest.mark.parametrize(("size", "moved"), [(0.6, BETTER), (1.5, REGRESSION)])
def test_a_change_in_most_series_leaves_the_rest_the_same(size, moved):
    runs = suite(45)
    runs[30:, :14] *= size
    history = History(runs)
    assert words(history.verdicts[30]) == [moved] * 14 + [SAME] * 6
    assert set(history.failures()) <= {30}


def test_suites_that_take_turns_have_their_own_common_moves():
    history = History(width=40)
    for noisy, quiet in zip(pool(40), suite(40), strict=True):
        history.add(noisy, series=range(20))
        history.add(quiet, series=range(20, 40))
    assert word(history.add([1.45] * 20, series=range(20))) == SAME
    assert word(history.add([1.45] * 20, series=range(20, 40))) == REGRESSION


def test_a_series_run_alone_is_allowed_the_noise_of_the_runners():
    assert word(History(pool(60)).add(1.6)) != REGRESSION


def test_series_with_no_readings_change_nothing():
    runs = pool(40)
    np.testing.assert_equal(History(runs).verdicts, History(runs, width=500).verdicts)


def test_sensitivity_is_the_step_that_fails():
    judged = History(ROUGH).add(1)
    small = judged.level[0] * (1 + judged.sensitivity[0])
    assert outcomes([*ROUGH, small * 0.99])[-1] == SAME
    assert outcomes([*ROUGH, *[small * 1.01] * 3])[-1] == REGRESSION


def test_a_branch_confirms_only_its_own_suspects_and_fails_until_fixed():
    history, mine = History(ROUGH), Branch()
    history.beside(Branch(), 1.4)
    found = [word(history.beside(mine, value)) for value in (1.4, 1.4, 1.4, 1.35, 1)]
    assert found == [SUSPECT, SUSPECT, REGRESSION, REGRESSION, SAME]


def test_a_branch_does_not_change_the_gate():
    runs = pool(40)
    history = History(runs[:-1])
    history.beside(Branch(), runs[-1] * 10, accepted=True)
    np.testing.assert_equal(history.add(runs[-1]), History(runs).verdicts[-1])


def test_a_branch_ten_times_slower_fails_at_once_on_a_pool():
    history, branch = History(pool(60)), Branch()
    judged = history.beside(branch, [10] * 20)
    assert (word(judged), judged.common.all()) == (REGRESSION, True)
    assert word(history.beside(branch, [1.25] * 20)) == SAME


def test_a_wide_noisy_branch_passes_once_its_common_slowdown_is_fixed():
    *runs, slow, fixed = suite(42, 200, 0.1)
    history, branch = History(runs), Branch()
    assert REGRESSION in words(history.beside(branch, slow * 1.5))
    assert REGRESSION not in words(history.beside(branch, fixed))


@pytest.mark.parametrize("width", [1, 20])
def test_accepting_on_a_branch_holds_for_that_level_only(width):
    history, branch = History(suite(30, width)), Branch()
    assert word(history.beside(branch, [1] * width, accepted=True)) == SAME
    assert word(history.beside(branch, [1.3] * width, accepted=True)) == Outcome.ACCEPTED
    found = [word(history.beside(branch, [value] * width)) for value in (1.3, 1.6, 1)]
    assert found == [SAME, REGRESSION, BETTER]


def test_a_baseline_replaces_the_level():
    history = History([*CALM, *[1.5] * 10])
    judged = history.beside(Branch(), 1.5, level=1)
    assert (word(judged), judged.level[0]) == (REGRESSION, 1)
    assert word(history.beside(Branch(), 1.5, level=np.nan)) == SAME
