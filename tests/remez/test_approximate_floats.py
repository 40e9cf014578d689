"""`mk.approximate` on functions of floats, as people have them: costly, noisy and imperfect."""

import math
import re

import numpy as np
import pytest
from mpmath import mp
from scipy import integrate, interpolate, special, stats

import mathkern as mk
from mathkern.remez import FitError

KNOTS = np.linspace(0, 10, 9)
RANDOM = np.random.default_rng(0)
slow = pytest.mark.slow


def debye(x):
    return integrate.quad(lambda t: t and t**3 / math.expm1(t), 0, x)[0]


def logistic_growth():
    options = {"dense_output": True, "rtol": 1e-8, "atol": 1e-10}
    return integrate.solve_ivp(lambda _, y: y * (1 - y), (0, 10), [0.01], **options).sol


def single(x):
    return np.exp(np.float32(x))


def spread(low, high):
    """Evenly, and ever nearer to each end."""
    steps = (high - low) * 2.0 ** -np.arange(1.5, 30)
    return np.array([low, high, *(low + steps), *(high - steps), *np.linspace(low, high, 257)])


@pytest.mark.parametrize(
    ("function", "interval", "relative"),
    [
        (debye, (0, 30), 1e-13),
        (lambda x: special.kv(1.2, x), (1e-3, 50), 2e-13),
        (logistic_growth(), (0, 10), 1e-7),
        (single, (0, 10), 4e-6),
        (lambda x: x * math.exp(-x), (0, 5), 4e-15),  # which returns mpmath numbers if given them
        pytest.param(stats.gamma(2.5).ppf, (1e-9, 1 - 1e-9), 1e-13, marks=slow),
        pytest.param(stats.norm.ppf, (1e-9, 1 - 1e-9), 1e-13, marks=slow),
        pytest.param(lambda x: np.interp(x, KNOTS, np.exp(-KNOTS)), (0, 10), 1e-13, marks=slow),
        pytest.param(interpolate.CubicSpline(KNOTS, 2 + np.sin(KNOTS)), (0, 10), 1e-9, marks=slow),
        pytest.param(lambda x: mp.mpf(float(special.kv(1.2, float(x)))), (1, 5), 2e-13, marks=slow),
        pytest.param(lambda x: x * np.sum(np.exp(-x)), (0, 5), 4e-15, marks=slow),
        pytest.param(lambda m: math.pow(m / 2e33, 3.5), (1e32, 1e35), 1e-14, marks=slow),
    ],
)
def test_as_close_as_the_noise_allows_and_as_stated(function, interval, relative):
    fitted, x = mk.approximate(function, interval), spread(*interval).clip(*interval)
    exact = np.array([function(each) for each in x.tolist()], float).ravel()
    misses, stated = abs(fitted(x) - exact), fitted.fit.target
    assert (misses <= relative * abs(exact)).all()
    allowed = np.maximum(stated.relative * abs(exact), 2 * np.spacing(abs(exact)))
    assert (misses <= np.maximum(allowed, stated.absolute)).all()
    assert str(stated) in fitted.__doc__


def test_a_distance_with_units_costs_a_few_thousand_values():
    from astropy.cosmology import Planck18

    counts, x = [], spread(0, 10)

    def distance(z):
        counts.append(np.size(z))
        return Planck18.comoving_distance(z)

    assert mk.approximate(distance, (0, 10))(x) == pytest.approx(
        Planck18.comoving_distance(x).value, rel=1e-10, abs=0
    )
    assert sum(counts) < 4000
    assert len(counts) < 400  # It was given arrays.


def test_a_formula_that_divides_by_zero_at_an_end():
    fitted, x = mk.approximate(lambda x: x**3 / (np.exp(x) - 1), (0, 20)), spread(0, 20)[2:-257]
    assert fitted(0.0) == 0
    assert fitted(x) == pytest.approx(x**3 / np.expm1(x), rel=1e-14, abs=1e-15)


def test_a_target_below_the_noise_is_answered_with_one_that_works():
    with pytest.raises(FitError, match="too noisy") as refusal:
        mk.approximate(single, (0, 10), relative=1e-9)
    offered = float(re.search(r"supports relative=(\S+)$", str(refusal.value))[1])
    assert mk.approximate(single, (0, 10), relative=offered).error["float64"].relative <= offered
    assert offered < 1e-5


def test_the_stated_error_shows_what_hides_in_the_smallest_binades():
    fitted = mk.approximate(lambda x: np.float64(x) + 1e-30 * math.sqrt(x), (0, 1))
    assert fitted.error["float64"].relative > 0.99
    assert abs(fitted(1e-100) - 1e-80) <= fitted.fit.target.absolute < 1e-40


def lookup(x):
    if x > 0.95:
        raise KeyError("no table")
    return math.sin(x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lookup, r"raises KeyError \('no table'\) at x = 0.95"),
        (lambda x: np.log(0.5 - x), "no real value at x = 0.5"),
        (stats.expon.ppf, "pole at or very near x = 1;"),
        (lambda x: integrate.quad(math.sin, 0, x), "returns 2 numbers"),
        (lambda x: RANDOM.normal(), "too noisy"),
    ],
)
def test_refusals_name_the_cause_and_its_place(function, message):
    with pytest.raises(FitError, match=message):
        mk.approximate(function, (0, 1))
