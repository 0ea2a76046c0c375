import numpy as np
import pytest
from scipy import stats

from benchbook.stats import significance


@pytest.mark.parametrize(("n", "m"), [(2, 2), (3, 7), (5, 5), (12, 9), (50, 50), (60, 200)])
@pytest.mark.parametrize("digits", [9, 0])
def test_the_u_test_is_scipys(n, m, digits):
    dice = np.random.default_rng(n)
    for shift in (0, 1, 8):
        a, b = dice.normal(0, 2, n).round(digits), dice.normal(shift, 2, m).round(digits)
        exact = m <= 50 and len({*a, *b}) == n + m
        theirs = stats.mannwhitneyu(a, b, method="exact" if exact else "asymptotic")
        assert significance.mann_whitney(a, b)[0].p == pytest.approx(theirs.pvalue, rel=1e-9)


@pytest.mark.parametrize(("size", "least"), [(3, 0.1), (4, 2 / 70), (5, 2 / 252)])
def test_few_samples_bound_the_u_tests_p(size, least):
    a = np.arange(size, dtype=float)
    assert significance.mann_whitney(a, a + 0.5)[1] == pytest.approx(least)


@pytest.mark.parametrize("size", [6, 15, 80])
def test_the_shifts_interval_ends_where_scipy_begins_to_reject(size):
    a, b = np.random.default_rng(size).normal(0, 1, (2, size))
    test, _ = significance.mann_whitney(a, b)

    def p(shift):
        return stats.mannwhitneyu(a, b - shift, method="exact" if size <= 50 else "auto").pvalue

    assert p(test.low - 1e-9) <= 0.05 < p(test.low + 1e-9)
    assert p(test.high + 1e-9) <= 0.05 < p(test.high - 1e-9)


@pytest.mark.parametrize(("n", "m", "shift"), [(3, 3, 0), (3, 20, 2), (9, 4, 30), (400, 500, 0.2)])
def test_welchs_test_is_scipys(n, m, shift):
    dice = np.random.default_rng(m)
    a, b = dice.normal(0, 1, n), dice.normal(shift, 3, m)
    ours = significance.welch(significance.mean_of(a), significance.mean_of(b))
    theirs = stats.ttest_ind(b, a, equal_var=False)
    assert ours.p == pytest.approx(theirs.pvalue, rel=1e-6)
    assert ours[1:] == pytest.approx(tuple(theirs.confidence_interval()), rel=2e-3)


@pytest.mark.parametrize("freedom", [1, 2.5, 30, 5000])
def test_students_tails_are_scipys(freedom):
    for t in (0, 0.3, 1.7, 2, 6, 25):
        assert significance.t_tails(t, freedom) == pytest.approx(
            2 * stats.t.sf(t, freedom), rel=1e-6
        )


def test_holms_correction_steps_down():
    assert significance.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
