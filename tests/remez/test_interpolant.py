"""The interpolant that stands in for mpmath when a user's function is judged."""

import numpy as np
import pytest
from mpmath import mp

from mathkern.accuracy.interpolant import Interpolant
from mathkern.remez.expression import Expression


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        ("sin(x)", mp.sin),
        ("exp(x) - 1 - x", lambda x: mp.expm1(x) - x),
        ("abs(x - 2.5001) + 1", lambda x: abs(x - mp.mpf("2.5001")) + 1),
    ],
)
def test_values_are_good_to_a_few_ulp_of_longdouble(formula, exact):
    random = np.random.default_rng(0)
    x = np.append(random.uniform(-1, 4, 3000), 2.0 ** random.uniform(-200, 0, 200))
    values = Interpolant(Expression(formula), (-1, 4))(x.astype(np.longdouble))
    with mp.workprec(600):
        found = [mp.fdiv(*value.as_integer_ratio()) for value in values[::4]]
        errors = [abs(y / exact(mp.mpf(at)) - 1) for at, y in zip(x[::4], found, strict=True)]
    assert max(errors) < 16 * max(float(np.finfo(np.longdouble).eps), 2**-63)


def test_nan_where_there_is_no_value():
    x = np.append([-2, 0, 2, np.nan], np.linspace(0.1, 1, 100))
    values = Interpolant(Expression("sin(x)/x"), (-1, 1))(x)
    assert np.isnan(values).tolist() == [True] * 4 + [False] * 100
