"""The Bessel functions of orders 0 and 1, Dawson's integral and the exponential integrals."""

from importlib.resources import files
from math import inf, nan

import mpmath
import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.subject import Subject

BOOST = np.load(str(files("scipy.special") / "tests/data/boost.npz"))

SPECIAL = (0.0, -0.0, inf, -inf, nan)
LIMITS = {
    "j0": (1, 1, 0, 0, nan),
    "j1": (0, -0.0, 0, -0.0, nan),
    **dict.fromkeys(("y0", "y1"), (-inf, -inf, 0, nan, nan)),
    "i0": (1, 1, inf, inf, nan),
    "i1": (0, -0.0, inf, -inf, nan),
    "i0e": (1, 1, 0, 0, nan),
    **dict.fromkeys(("i1e", "dawsn"), (0, -0.0, 0, -0.0, nan)),
    **dict.fromkeys(("k0", "k1", "k0e", "k1e", "exp1"), (inf, inf, 0, nan, nan)),
    "expi": (-inf, -inf, inf, -0.0, nan),
}


def assert_within_bound(name, x):
    tally, _ = judge(Subject.named(name, "float64"), [np.array(x, float)], certain=True)
    assert (tally.holds, tally.measured) == (True, len(x)), str(tally)


@pytest.mark.parametrize("dtype", ["float64", pytest.param("float32", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", LIMITS)
def test_limits(name, dtype):
    with np.errstate(all="ignore"):
        found = getattr(mk, name)(np.array(SPECIAL, dtype))
    assert same(found, np.array(LIMITS[name], dtype)).all(), found


@pytest.mark.parametrize(
    ("name", "table", "order"),
    [
        *((f"{kind}{n}", f"bessel_{kind}_int_data", n) for kind in "jik" for n in (0, 1)),
        *((f"y{n}", "bessel_y01_data", n) for n in (0, 1)),
        ("exp1", "expint_1_data", 1),
        ("expi", "expinti_data", None),
        ("expi", "expinti_data_double", None),
    ],
)
def test_boosts_tables(name, table, order):
    rows = BOOST[f"{table}_ipp-{table}"]
    x, expected = (rows if order is None else rows[rows[:, 0] == order, 1:]).T
    subject = Subject.named(name, "float64")
    unit = np.spacing(np.maximum(abs(expected), subject.scale(x)))
    assert len(x) > 4
    assert (abs(subject(x)[0] - expected) <= subject.bound * unit).all()


@pytest.mark.parametrize("name", ["j0", "j1", "y0", "y1"])
def test_huge_arguments_have_their_exact_phase(name):
    assert_within_bound(name, [1e7, 1e15, 1e22, 1e100, np.finfo(float).max])


@pytest.mark.parametrize(("name", "count"), [("j0", 4), ("j1", 3)])
def test_the_error_shrinks_with_the_result_at_the_first_zeros(name, count):
    order = int(name[1])
    zeros = [float(mpmath.besseljzero(order, k + 1)) for k in range(count)]
    with mpmath.workprec(200):
        expected = [float(mpmath.besselj(order, x)) for x in zeros]
    np.testing.assert_allclose(getattr(mk, name)(zeros), expected, rtol=1e-14)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("i0", [713.98, 713.99]),  # exp(x) has overflowed
        ("k0", [5e-324, 742.0]),
        ("k1", [5.6e-309, 5.5e-309, 742.0]),
        ("y1", [3.6e-309, 3.5e-309]),  # 1/x has overflowed
        ("expi", [716.35, 716.36, -738.5, 0.3725074107813666]),
        ("dawsn", [1e308, 5e-324]),
    ],
)
def test_the_ends_of_the_range(name, x):
    assert_within_bound(name, x)
