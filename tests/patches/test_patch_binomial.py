"""`scipy.stats.binom`, `nbinom` and `beta`, which reach mathkern through private ufuncs."""

import mpmath
import numpy as np
import pytest
from scipy import stats

import mathkern as mk

RANDOM, COUNT = np.random.default_rng(0), 400
N = np.floor(np.exp(RANDOM.uniform(0, 16, COUNT)))
P = np.where(RANDOM.random(COUNT) < 0.5, RANDOM.random(COUNT), np.exp(RANDOM.uniform(-9, 0, COUNT)))
Q = np.exp(-np.exp(RANDOM.uniform(-9, 4, COUNT)))
K = np.clip(np.floor(N * P + RANDOM.normal(0, 8, COUNT) * np.sqrt(N * P * (1 - P))), 0, N)

slow = pytest.mark.slow


def binomial_term(a, b, x):
    return mpmath.binomial(a + b, a) * x**a * (1 - x) ** b


DENSITIES = {
    "binom": (stats.binom.pmf, (K, N, P), lambda k, n, p: binomial_term(k, n - k, p)),
    "nbinom": (
        stats.nbinom.pmf,
        (N - K, K + 0.25, P),
        lambda k, n, p: binomial_term(n, k, p) * n / (n + k),
    ),
    "beta": (
        stats.beta.pdf,
        (P, K + 0.25, N - K + 0.01),
        lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / mpmath.beta(a, b),
    ),
}


@pytest.mark.parametrize("name", DENSITIES)
def test_densities_are_within_a_few_ulp(name):
    density, arguments, exact = DENSITIES[name]
    with mpmath.workprec(120):
        expected = [float(exact(*map(mpmath.mpf, point))) for point in zip(*arguments, strict=True)]
    with mk.patch_scipy():
        np.testing.assert_array_max_ulp(density(*arguments), np.array(expected), 4)


@slow
@np.errstate(under="ignore")
def test_tails_and_the_beta_quantile_have_our_bits():
    k, n, p = (x[K < N] for x in (K, N, P))
    with mk.patch_scipy():
        np.testing.assert_array_equal(stats.binom.sf(k, n, p), mk.betainc(k + 1, n - k, p))
        np.testing.assert_array_equal(stats.binom.cdf(k, n, p), mk.betaincc(k + 1, n - k, p))
        np.testing.assert_array_equal(stats.nbinom.cdf(k, n / 3, p), mk.betainc(n / 3, k + 1, p))
        np.testing.assert_array_equal(stats.nbinom.sf(k, n / 3, p), mk.betaincc(n / 3, k + 1, p))
        np.testing.assert_array_equal(stats.beta.ppf(Q, N, P), mk.betaincinv(N, P, Q))


@pytest.mark.parametrize("name", ["binom", pytest.param("nbinom", marks=slow)])
def test_a_quantile_is_the_least_count_that_reaches_its_probability(name):
    counts = getattr(stats, name)(N, P)
    with mk.patch_scipy():
        k, j = counts.ppf(Q), counts.isf(Q)
    assert ((counts.cdf(k - 1) < Q) & (counts.cdf(k) >= Q)).all()
    assert ((counts.sf(j - 1) > Q) & (counts.sf(j) <= Q)).all()


def test_an_exact_tie_takes_the_lesser_count():
    n = np.arange(1, 2000, 2)
    with mk.patch_scipy():
        np.testing.assert_array_equal(stats.binom.ppf(0.5, n, 0.5), n // 2)
        np.testing.assert_array_equal(stats.binom.isf(0.5, n, 0.5), n // 2)


def test_the_edges_are_left_to_scipy():
    def results():
        k, n, p = np.meshgrid([0, 0.5, 1, 3], [0, 1, 3], [0, 5e-324, 1])
        return stats.binom.pmf(k, n, p), stats.binom.ppf(k, n, p)

    expected = results()
    with mk.patch_scipy():
        np.testing.assert_array_equal(results(), expected)


@slow
def test_scipys_own_tests_of_these_distributions_pass(own_tests):
    """But for one of an entropy, whose terms cancel to the last bits of SciPy's own digamma."""
    classes = "Binom", "NBinom", "Beta", "StudentT", "F"
    tests = [f"scipy.stats.tests.test_distributions::Test{name}" for name in classes]
    assert own_tests(*tests, "-m", "not slow and not xslow", "-k", "not extreme_entropy") > 40
