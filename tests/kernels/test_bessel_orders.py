"""Bessel functions of real order: special values, other people's tables, and large orders."""

from math import inf, nan
from pathlib import Path

import numpy as np
import pytest
from flint import arb
from scipy import special

import mathkern as mk
from mathkern.accuracy.balls import settled
from mathkern.accuracy.families import bessel_orders as reference

RANDOM = np.random.default_rng(0)
EPSILON = np.finfo(float).eps

SPECIAL = {
    "jv": [
        *((0, 0.0, 1.0), (0, -0.0, 1.0), (0, 5e-324, 1.0), (1, -0.0, -0.0), (2, -0.0, 0.0)),
        *((0.5, -0.0, 0.0), (-1, 0.0, -0.0), (-0.5, 0.0, inf), (-1.5, 0.0, -inf)),
        *((2.5, inf, 0.0), (inf, 1.0, 0.0), (-301, 1e-9, -0.0), (301, -1e-9, -0.0)),
        *((0.5, -1.0, nan), (-inf, 1.0, nan), (inf, inf, nan), (nan, 0.0, nan), (0, nan, nan)),
    ],
    "yv": [
        *((0, 0.0, -inf), (0, -0.0, -inf), (-1, 0.0, inf), (-0.5, 0.0, 0.0), (inf, 1.0, -inf)),
        *((2.5, inf, 0.0), (300, 1e-9, -inf), (-301.5, 1e-9, -0.0), (1, -1.0, nan)),
    ],
    "iv": [
        *((0, 0.0, 1.0), (0, 1e-300, 1.0), (1, -0.0, -0.0), (-1, 0.0, 0.0), (-1.5, 0.0, -inf)),
        *((1, inf, inf), (1, -inf, -inf), (0, 714.0, inf), (inf, 1.0, 0.0), (0.5, -1.0, nan)),
    ],
    "ive": [(0, 0.0, 1.0), (2, inf, 0.0), (-0.5, 0.0, inf), (1e300, 1e300, 0.0)],
    "kv": [
        *((0, 0.0, inf), (-2.5, -0.0, inf), (1, inf, 0.0), (-inf, 1.0, inf), (0, 743.0, 0.0)),
        *((2, 1e-200, inf), (1, -1.0, nan), (inf, inf, nan)),
    ],
    "kve": [(0, 0.0, inf), (2, inf, 0.0), (1e300, 1e300, inf)],
}


@pytest.mark.parametrize("name", SPECIAL)
def test_special_values(name):
    v, x, expected = np.array(SPECIAL[name]).T
    with np.errstate(all="ignore"):
        assert list(map(str, getattr(mk, name)(v, x))) == list(map(str, expected))


@pytest.mark.parametrize(
    ("name", "v", "x", "warning"),
    [
        ("yv", 1.0, 0.0, "divide"),
        ("kv", 200.0, 0.1, "overflow"),
        ("jv", 200.0, 0.1, "underflow"),
        ("iv", 0.5, -1.0, "invalid"),
        ("hankel1", 200.0, 0.1, "overflow"),
    ],
)
def test_warnings(name, v, x, warning):
    with np.errstate(all="raise"), pytest.raises(FloatingPointError, match=warning):
        getattr(mk, name)(v, x)


def test_whole_orders_reflect_exactly():
    n, x = RANDOM.integers(0, 60, 500), RANDOM.uniform(0.1, 100, 500)
    sign = (-1.0) ** n
    np.testing.assert_array_equal(mk.jn(n, -x), sign * mk.jn(n, x))
    np.testing.assert_array_equal(mk.jn(-n, x), sign * mk.jn(n, x))
    np.testing.assert_array_equal(mk.yn(-n, x), sign * mk.yn(n, x))
    np.testing.assert_array_equal(mk.iv(-n, -x), sign * mk.iv(n, x))
    np.testing.assert_array_equal(mk.kn(-n, x), mk.kn(n, x))


@pytest.mark.parametrize("name", ["hankel1", pytest.param("hankel2", marks=pytest.mark.slow)])
def test_hankel_functions_have_scipys_branch(name):
    v, x = RANDOM.uniform(-9, 9, 500), RANDOM.uniform(-50, 50, 500)
    np.testing.assert_allclose(getattr(mk, name)(v, x), getattr(special, name)(v, x), rtol=1e-12)


@pytest.mark.slow
def test_a_weight_that_is_zero_hides_an_overflow():
    with np.errstate(all="ignore"):
        assert mk.hankel2(-500.25, -0.5).imag == 0


@pytest.mark.parametrize(
    ("name", "table"),
    [
        *(("jv", table) for table in ("j", "j_int", "j_large")),
        *(("yv", table) for table in ("y01", "yn", "yv")),
        *(("iv", table) for table in ("i", "i_int")),
        *(("kv", table) for table in ("k", "k_int")),
    ],
)
def test_boosts_tables(name, table):
    with np.load(Path(special.__file__).parent / "tests" / "data" / "boost.npz") as tables:
        v, x, expected = tables[f"bessel_{table}_data_ipp-bessel_{table}_data"].T
    unit = np.maximum(abs(expected), reference.GUIDES[name].unit(v, x))
    assert np.all(abs(getattr(mk, name)(v, x) - expected) <= 4 * np.spacing(unit))


@pytest.mark.parametrize("x", [700.0, 999.0, 1000.0, 1020.0, 1e4])
def test_the_two_references_agree_where_they_meet(x):
    direct = settled(reference._ordinary, 1000.0, x)
    expanded = settled(lambda v, x: reference._olver(arb(v), arb(x)), 1000.0, x)
    assert all(abs(a - b) < abs(a) * 2.0**-66 for a, b in zip(direct, expanded, strict=True))


@pytest.mark.parametrize("name", ["jv", "yv", "ive", "kve"])
@pytest.mark.parametrize("order", [2e3, 1e5, 1e7])
def test_large_orders_are_closer_than_scipys(name, order):
    v, spread = order * RANDOM.uniform(1, 2, 60), RANDOM.uniform(-1, 1, 60)
    across = np.where(np.arange(60) % 2, v + 30 * np.cbrt(v) * spread, v * (3 + spread))
    x = across if name in ("jv", "yv") else v * v / (200 + 190 * spread)
    guide = reference.GUIDES[name]
    (exact,), size = guide.formula(v, x), guide.unit(v, x) / (v / reference.LARGE)
    ours, theirs = (abs(getattr(each, name)(v, x) - exact) / size for each in (mk, special))
    assert ours.max() < 256 * EPSILON
    assert not np.any(ours > np.maximum(8 * EPSILON, np.max(theirs)))  # SciPy may give NaN
