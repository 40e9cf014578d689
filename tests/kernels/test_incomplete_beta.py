"""The incomplete beta function, its inverses, and the t and F distributions."""

import math
from importlib.resources import files

import numpy as np
import pytest
from numpy import inf, nan

import mathkern as mk

BOOST = np.load(str(files("scipy.special") / "tests/data/boost.npz"))


def ulps(found, expected):
    return np.abs(found - expected) / np.spacing(np.abs(expected))


@pytest.mark.parametrize("dtype", ["float64", pytest.param("float32", marks=pytest.mark.slow)])
@np.errstate(all="ignore")
def test_limits_and_domain(dtype):
    def check(function, points, expected):
        found = function(*np.array(points, dtype).T)
        np.testing.assert_array_equal(found, np.array(expected, dtype), strict=True)

    zeros = [(2, 3, 0), (2, 3, -0.0), (0, 3, 0), (2, 0, 0.5), (inf, 3, 0.5), (inf, 0, 0.5)]
    ones = [(2, 3, 1), (2, 0, 1), (0, 3, 0.5), (2, inf, 0.5)]
    outside = [(0, 0, 0.5), (inf, inf, 1), (-1, 1, 0.5), (1, -1, 0), (1, 1, 2), (1, 1, nan)]
    points, lower = zeros + ones + outside, np.repeat([0, 1, nan], [6, 4, 6])
    check(mk.betainc, points, lower)
    check(mk.betaincc, points, 1 - lower)
    check(mk.log_betainc, points, np.log(lower))
    check(mk.log_betaincc, points, np.log(1 - lower))

    points = [(2, 3, 0), (2, 3, 1), (0, 3, 0), (2, inf, 0.5), (2, 3, -1), (2, 3, 2)]
    check(mk.betaincinv, points, [0, 1, nan, nan, nan, nan])
    check(mk.betainccinv, points, [1, 0, nan, nan, nan, nan])
    check(mk.fdtri, points, [0, inf, nan, nan, nan, nan])
    check(mk.fdtr, [(2, 3, 0), (2, 3, inf), (0, 3, 1), (2, 3, -1)], [0, 1, nan, nan])
    check(mk.stdtr, [(3, -inf), (3, 0), (3, inf), (0, 1), (3, nan)], [0, 0.5, 1, nan, nan])
    check(mk.stdtrit, [(3, 0), (3, 0.5), (3, 1), (0, 0.5), (3, 2)], [-inf, 0, inf, nan, nan])


@pytest.mark.parametrize("table", ["_small", "", "_large", "_int"])
def test_boosts_tables(table):
    a, b, x, _, _, lower, upper = BOOST[f"ibeta{table}_data_ipp-ibeta{table}_data"].T
    assert ulps(mk.betainc(a, b, x), lower).max() < 8
    assert ulps(mk.betaincc(a, b, x), upper).max() < 8


def test_boosts_table_of_inverses():
    a, b, p, lower, upper = BOOST["ibeta_inv_data_ipp-ibeta_inv_data"].T
    sensitivity = np.maximum(1, 1 / a)  # x is about p**(1/a)
    assert (ulps(mk.betaincinv(a, b, p), lower) < 8 * sensitivity).all()
    assert (ulps(mk.betainccinv(a, b, p), upper) < 8 * sensitivity).all()


def test_the_logarithms_go_on_where_the_tails_underflow():
    shape = np.geomspace(1e-300, 1e307, 200)
    assert ulps(mk.log_betainc(shape, 1.0, 0.125), shape * math.log(0.125)).max() < 4
    assert ulps(mk.log_betaincc(1.0, shape, 0.3), shape * math.log1p(-0.3)).max() < 4


def test_the_distributions_round_nothing_first():
    t = -np.geomspace(1e-300, 1e300, 200)  # t**2 overflows, or is lost beside 1
    assert ulps(mk.stdtr(1.0, t), np.arctan(-1 / t) / np.pi).max() < 4
    assert ulps(mk.fdtrc(2.0, 2.0, -t), 1 / (1 - t)).max() < 4
    p = np.geomspace(1e-300, 0.1, 200)
    assert ulps(mk.stdtrit(1.0, p), -1 / np.tan(np.pi * p)).max() < 6
    assert mk.fdtr(5e-324, 1e-323, 1.0) == pytest.approx(2 / 3, rel=1e-15)  # no float is half


def test_infinite_freedom_gives_the_normal_distribution():
    t = np.linspace(-37, 5, 200)
    assert ulps(mk.stdtr(inf, t), mk.ndtr(t)).max() < 4
    p = np.geomspace(1e-300, 0.4, 200)
    assert ulps(mk.stdtrit(inf, p), mk.ndtri(p)).max() < 4


def test_equal_shapes_have_their_median_in_the_middle():
    shape = np.geomspace(5e-324, 1e308, 200)
    assert (mk.betaincinv(shape, shape, 0.5) == 0.5).all()
    assert ulps(mk.betainc(shape, shape, 0.5), 0.5).max() < 4


def test_the_inverse_converges_for_any_shapes():
    random, count, slack = np.random.default_rng(0), 100_000, 2e-15
    a, b, p = np.exp2(random.uniform(-1, 1, (3, count)) * random.choice([5, 60, 1000], (3, count)))
    p = np.minimum(p, 1 / p) * np.where(random.random(count) < 0.3, np.minimum(b**0.5, 1), 1) / 2
    x = mk.betaincinv(a, b, p)
    step = x * slack + 2e-323
    assert (mk.betainc(a, b, np.maximum(x - step, 0)) <= p * (1 + slack) + 5e-324).all()
    assert (mk.betainc(a, b, np.minimum(x + step, 1)) >= p * (1 - slack) - 5e-324).all()


@pytest.mark.parametrize("name", ["betaincc", "betaincinv"])
def test_scalar_shapes_give_the_bits_of_arrays(name):
    function, x = getattr(mk, name), np.random.default_rng(0).random(3000)
    for a, b in (0.3, 2.5), (4.5, 0.01), (70.0, 30.0):
        mixed = function(np.resize([a, 2 * a], 6000), b, np.repeat(x, 2))
        np.testing.assert_array_equal(function(a, b, x), mixed[::2])
