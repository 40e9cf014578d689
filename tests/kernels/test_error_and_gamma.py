"""Where the error and gamma functions are fragile: seams, roots, poles and extreme results."""

import itertools
import math
from functools import partial
from math import inf, nan

import mpmath
import numpy as np
import pytest

import mathkern as mk
from mathkern import correctly_rounded
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.subject import Subject
from mathkern.formats import FORMATS
from mathkern.numerics.coefficients import load
from mathkern.numerics.gaussian import KNEE, POINTS


@pytest.fixture(params=["float32", "float64"])
def dtype(request):
    return request.param


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def around(points, dtype, steps=3):
    """The floats within a few steps of each point."""
    bits = np.array(points, dtype).view(f"i{np.dtype(dtype).itemsize}")
    return (bits[:, None] + np.arange(-steps, steps + 1, dtype=bits.dtype)).ravel().view(dtype)


def assert_accurate(name, x):
    """With a margin, and with mpmath judging every input."""
    tally, shares = judge(Subject.named(name, x.dtype.name), [x], certain=True)
    assert tally.holds, tally
    assert shares.max() < 0.92, tally


def seams(family, table, dtype):
    """Where one piece of a table meets the next, and where the table ends."""
    layout = load(family)[table].columns(FORMATS[dtype])[0]
    if len(layout) == 2:  # of points, and a sample of those
        step, end = layout
        return np.append((np.array([0, 1, 2, KNEE - 1, *range(12, POINTS, 20)]) + 0.5) * step, end)
    density, offset, taper, end = layout
    numbers = np.arange(64) + 0.5
    edges = 2 * numbers / (density + np.sqrt(density**2 - 4 * taper * numbers))
    edges = density / numbers - offset if offset else edges
    return np.append(edges[(edges > 0) & (edges < end)], [end] if end < inf else [])


@pytest.mark.parametrize(
    ("name", "family", "table"),
    [
        ("erf", "error", "erf"),
        ("erfc", "error", "erfc_near"),
        ("erfcx", "error", "erfcx"),
        ("ndtr", "error", "ndtr_near"),
        ("log_ndtr", "error", "log_ndtr"),
        ("gamma", "gamma", "absolute"),
        ("gamma", "gamma", "sinc"),
        ("lgamma", "gamma", "relative"),
        ("digamma", "gamma", "digamma"),
        ("digamma", "gamma", "cot"),
    ],
)
def test_pieces_meet(name, family, table, dtype):
    table = "erf_points" if (name, dtype) == ("erf", "float64") else table
    x = around(seams(family, table, dtype), dtype)
    assert_accurate(name, np.concatenate([x, -x]))


def test_erfinv_at_its_seams_and_ends(dtype):
    inside = around(np.sqrt(-np.expm1(-seams("inverse_error", "erfinv", dtype))), dtype)
    info = np.finfo(dtype)
    near_one = 1 - np.geomspace(info.epsneg, 0.5, 60).astype(dtype)
    # Here the low part of x*sqrt(pi)/2 underflows, though the result is normal.
    tiny = (np.linspace(0.5, 5, 200) * info.smallest_normal).astype(dtype)
    assert_accurate("erfinv", np.concatenate([inside[inside < 1], near_one, tiny]))


@pytest.mark.parametrize(("name", "whole"), [("erfcinv", 2), ("ndtri", 1)])
def test_quantiles_at_their_seams_and_ends(name, whole, dtype):
    info = np.finfo(dtype)
    near = 1 - np.sqrt(-np.expm1(-seams("inverse_error", "ndtri", dtype)))
    far = np.exp(-seams("inverse_error", "ndtri_far", dtype))
    tails = np.concatenate([near, far[far > info.tiny], [2.0**-24, 1, 8 * info.smallest_subnormal]])
    x = around(tails * whole / 2, dtype, steps=1)
    assert_accurate(name, np.concatenate([x, whole - x[x > info.eps]]))


@pytest.mark.parametrize(
    ("name", "table", "sign"), [("erfc", "erfc", 1), ("ndtr", "ndtr", -1), ("log_ndtr", "ndtr", 1)]
)
def test_far_pieces_meet(name, table, sign, dtype):
    assert_accurate(name, sign * around(seams("error", f"{table}_far", "float64"), dtype))


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("ndtri", 1e-300, -37.0470962993612),
        ("ndtri", 1 - 2**-53, 8.209536151601387),
        ("log_ndtr", -40, -804.6084420137538),
        ("log_ndtr", -1e4, -50000010.12927891),
        ("log_ndtr", 11.14, -4.005967438814606e-29),
        ("erfcx", -25.9, 4.2668895505045055e291),
        ("erfcx", 1e30, 5.641895835477563e-31),
    ],
)
def test_tails_where_the_obvious_formulas_fail(name, x, expected, dtype):
    assert getattr(mk, name)(x) == pytest.approx(expected, rel=1e-14, abs=0)
    assert_accurate(name, around([x], dtype, steps=0))


@pytest.mark.parametrize(
    ("name", "stretch"), [("erfc", 1), ("ndtr", -math.sqrt(2)), ("log_ndtr", math.sqrt(2))]
)
def test_tails_underflow_gradually(name, stretch, dtype):
    start, end = {"float32": (8.9, 10.2), "float64": (26.4, 27.4)}[dtype]
    x = (np.linspace(start, end, 200) * stretch).astype(dtype)
    y = getattr(mk, name)(x)
    assert abs(y[0]) > np.finfo(dtype).smallest_normal
    assert y[-1] == 0
    assert_accurate(name, x)


def test_factorials_are_exact(dtype):
    factorials = [math.factorial(n) for n in range({"float32": 14, "float64": 23}[dtype])]
    assert mk.gamma(np.arange(1, len(factorials) + 1, dtype=dtype)).tolist() == factorials


def test_lgamma_keeps_its_digits_beside_its_roots(dtype):
    offsets = np.geomspace(np.finfo(dtype).eps, 0.4, 40)
    x = [root + side * offsets for root in (1, 2) for side in (-1, 1)]
    assert_accurate("lgamma", np.concatenate(x).astype(dtype))


def test_lgamma_keeps_its_digits_beside_its_negative_roots(dtype):
    """Each pole from -2 down has a root on either side, at about 1/pole! from it."""

    def excess(pole, side, distance):
        return abs(mpmath.rgamma(-pole - side * distance)) - 1

    x = [-2.457]
    for pole, side in [(2, 1), *itertools.product(range(3, 19), (-1, 1))]:
        guess = 1 / math.factorial(pole)
        with mpmath.workprec(200):
            distance = mpmath.findroot(partial(excess, pole, side), (0.9 * guess, guess))
        x += [float(-pole - side * distance * factor) for factor in (0.4, 0.55, 0.75, 1, 1.4, 1.85)]
    x = around(x, dtype, steps=2)
    assert_accurate("lgamma", x[x != np.floor(x)])


def test_digamma_keeps_its_digits_beside_its_root(dtype):
    root, offsets = 1.4616321449683622, np.geomspace(np.finfo(dtype).eps, 0.4, 30)
    assert_accurate("digamma", around([root], dtype, steps=20))
    assert_accurate("digamma", np.concatenate([root - offsets, root + offsets]).astype(dtype))


def test_digamma_beside_its_negative_roots(dtype):
    """The terms cancel. The narrow types must be correctly rounded even so."""
    roots = [mpmath.findroot(mpmath.digamma, (-n - 0.6, -n - 0.7)) for n in range(8)]
    x = around([*map(float, roots)], dtype)
    assert_accurate("digamma", x)
    subject = Subject.named("digamma", "float32", "correctly_rounded")
    tally, _ = judge(subject, [x.astype(np.float32)], certain=True)
    assert (tally.holds, tally.misrounded) == (True, 0), tally


def test_log_ndtr_rounds_away_from_a_square_that_is_a_midpoint():
    """4097**2 has 25 bits. The logarithm, which breaks the tie, is lost even in float64."""
    x = np.float32([-4097 * 2.0**40])
    assert correctly_rounded.log_ndtr(x)[0] == -(4097**2 + 1) * 2.0**79


def test_other_names():
    assert mk.psi is mk.digamma
    assert mk.gammaln is mk.lgamma


@pytest.mark.parametrize("name", ["gamma", "lgamma", "digamma"])
def test_beside_the_poles(name, dtype):
    """-1 + epsilon/2 once had the wrong sign. Far out, only these results are not zero."""
    poles = [*range(1, 20), *range(33, 45), *range(170, 186), 0.5 / np.finfo(dtype).eps]
    x = -around(poles, dtype, steps=2)
    assert_accurate(name, x[x != np.floor(x)])


@pytest.mark.parametrize("name", ["gamma", "lgamma"])
def test_nothing_overflows_early(name, dtype):
    last_finite = {
        ("gamma", "float32"): 35.040096,
        ("gamma", "float64"): 171.6243769563027,
        ("lgamma", "float32"): 4.085003e36,
        ("lgamma", "float64"): 2.5599833278516383e305,
    }[name, dtype]
    y = getattr(mk, name)(around([last_finite], dtype, steps=1))
    assert np.isfinite(y).tolist() == [True, True, False]
    info = np.finfo(dtype)
    x = around([last_finite, 1 / info.eps, info.eps / 64, info.tiny, info.tiny / 4], dtype)
    assert_accurate(name, np.concatenate([x, -x[x < 1]]))


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("erf", [(0.0, 0.0), (-0.0, -0.0), (6, 1), (-1e30, -1), (inf, 1), (-inf, -1)]),
        ("erfc", [(0.0, 1), (-0.0, 1), (-6, 2), (1e30, 0.0), (inf, 0.0), (-inf, 2)]),
        ("ndtr", [(0.0, 0.5), (-0.0, 0.5), (9, 1), (-1e30, 0.0), (inf, 1), (-inf, 0.0)]),
        ("erfinv", [(0.0, 0.0), (-0.0, -0.0), (1, inf), (-1, -inf), (1.5, nan), (-inf, nan)]),
        ("erfcx", [(0.0, 1), (-0.0, 1), (-27, inf), (-1e30, inf), (inf, 0.0), (-inf, inf)]),
        ("log_ndtr", [(40, -0.0), (1e30, -0.0), (inf, -0.0), (-1e200, -inf), (-inf, -inf)]),
        ("erfcinv", [(0.0, inf), (1, -0.0), (2, -inf), (-1e-30, nan), (2.5, nan), (inf, nan)]),
        ("ndtri", [(0.0, -inf), (0.5, 0.0), (1, inf), (-1e-30, nan), (1.5, nan), (3e38, nan)]),
        ("gamma", [(0.0, inf), (-0.0, -inf), (-1, nan), (-1e30, nan), (inf, inf), (-inf, nan)]),
        ("gamma", [(200, inf), (1e30, inf), (-200.5, -0.0), (-2001.5, 0.0), (-2002.5, -0.0)]),
        ("digamma", [(0.0, -inf), (-0.0, inf), (-3, nan), (-1e30, nan), (inf, inf), (-inf, nan)]),
        ("lgamma", [(1, 0.0), (2, 0.0), (0.0, inf), (-0.0, inf), (-3, inf), (-inf, inf)]),
    ],
)
def test_special_values(name, cases, dtype):
    x, expected = np.array([*cases, (nan, nan)], dtype).T.copy()
    assert same(getattr(mk, name)(x), expected).all()
