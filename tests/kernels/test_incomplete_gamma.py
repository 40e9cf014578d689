"""The incomplete gamma functions, their inverses and their distributions."""

import math
from importlib.resources import files
from itertools import product

import numpy as np
import pytest
from numpy import inf, nan
from scipy import special, stats

import mathkern as mk

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BOOST = np.load(str(files("scipy.special") / "tests/data/boost.npz"))


def ulps(found, expected):
    return np.abs(found - expected) / np.spacing(np.abs(expected))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_limits_and_domain(dtype):
    def same(found, expected):
        np.testing.assert_array_equal(found, np.array(expected, dtype), strict=True)

    pairs = [(2, 0), (2, -0.0), (inf, 3), (2, inf), (0, 3), (0, inf)]
    pairs += [(0, 0), (inf, inf), (-1, 1), (1, -1), (nan, 0), (0, nan)]
    a, x = np.array(pairs, dtype).T
    lower = np.array([0, 0, 0, 1, 1, 1, *[nan] * 6])
    for tails in (mk.gammainc, mk.gammaincc), (mk.chdtr, mk.chdtrc):
        same([tail(a, x) for tail in tails], [lower, 1 - lower])
    same([mk.log_gammainc(a, x), mk.log_gammaincc(a, x)], np.log([lower, 1 - lower]))

    k, mean = np.array([(0, 0), (inf, 3), (2, inf), (-0.5, 1), (1, -1), (inf, inf)], dtype).T
    same(mk.pdtr(k, mean), [1, 1, 0, nan, nan, nan])

    a, p = np.array([(2, 0), (2, 1), (0, 0.5), (inf, 0.5), (-1, 0), (2, -1), (2, 2)], dtype).T
    same(mk.gammaincinv(a, p), [0, inf, *[nan] * 5])
    same([mk.gammainccinv(a, p), mk.chdtri(a, p)], [[inf, 0, *[nan] * 5]] * 2)


@pytest.mark.parametrize("table", ["small", "med", "int", "big"])
def test_boosts_tables(table):
    a, x, _, upper, _, lower = BOOST[f"igamma_{table}_data_ipp-igamma_{table}_data"].T
    assert ulps(mk.gammainc(a, x), lower).max() < 8
    assert ulps(mk.gammaincc(a, x), upper).max() < 8


@pytest.mark.parametrize("table", ["_small", "", "_big"])
def test_boosts_tables_of_inverses(table):
    a, p, lower, upper = BOOST[f"gamma_inv{table}_data_ipp-gamma_inv{table}_data"].T
    sensitivity = np.maximum(1, 1 / a)  # x is about p**(1/a)
    assert (ulps(mk.gammaincinv(a, p), lower) < 8 * sensitivity).all()
    assert (ulps(mk.gammainccinv(a, p), upper) < 8 * sensitivity).all()


def test_the_logarithms_go_on_where_the_tails_underflow():
    x = np.geomspace(800, 1e308, 50)
    assert ulps(mk.log_gammaincc(1.0, x), -x).max() <= 2
    assert ulps(mk.log_gammaincc(2.0, x), np.log1p(x) - x).max() <= 2
    assert ulps(mk.log_gammainc(50.0, 1e-100), 50 * math.log(1e-100) - math.lgamma(51)) <= 2


def test_the_distributions_round_nothing_first():
    least = 5e-324  # half of it is no float
    assert ulps(mk.chdtr(1.0, least), math.sqrt(least) * math.sqrt(2 / math.pi)) <= 3
    k = 2.0**60  # nor is k + 1
    assert ulps(mk.pdtr(k, k), 0.5 + 2 / 3 / math.sqrt(2 * math.pi * k)) <= 2


def test_a_scalar_shape_gives_the_bits_of_an_array():
    p = np.random.default_rng(0).random(3000)
    for a, function in product([0.3, 4.5, 70.0], [mk.gammaincinv, mk.gammaincc]):
        x = p if function is mk.gammaincinv else 4 * a * p
        mixed = function(np.resize([a, 2 * a], 6000), np.repeat(x, 2))
        np.testing.assert_array_equal(function(a, x), mixed[::2])


def test_scipy_stats_gets_these_bits():
    x, p = np.linspace(0.1, 60, 200), np.linspace(0.001, 0.999, 200)
    with mk.patch_scipy():
        found = stats.chi2.sf(x, 7), stats.poisson.cdf(12, x), stats.gamma.ppf(p, 2.5)
    expected = mk.chdtrc(7, x), mk.pdtr(12, x), mk.gammaincinv(2.5, p)
    np.testing.assert_array_equal(found, expected)
    assert (special.chdtrc(7, x) != expected[0]).any()
