"""SciPy's Bessel functions whose rows are not simply ours."""

import mpmath
import numpy as np
import pytest
from scipy import special

import mathkern as mk

RANDOM = np.random.default_rng(0)
N, X = RANDOM.integers(0, 40, 300), RANDOM.uniform(0.1, 80, 300)


@pytest.mark.parametrize("name", ["kn", pytest.param("yn", marks=pytest.mark.slow)])
def test_whole_orders_are_ours_and_scipy_truncates_the_rest(name):
    theirs, ours = getattr(special, name), getattr(mk, name)
    with mk.patch_scipy():
        np.testing.assert_array_equal(theirs(N, X), ours(N, X))
        with pytest.warns(RuntimeWarning, match="truncated"):
            assert theirs(2.5, 1.0) == pytest.approx(ours(2, 1.0))


@pytest.mark.parametrize("name", ["hankel1", pytest.param("hankel2", marks=pytest.mark.slow)])
def test_hankel_functions_are_ours_on_the_positive_axis_alone(name):
    theirs, z = getattr(special, name), X * RANDOM.choice([1, 1, -1, 0, 1 + 1j], len(X))
    expected = np.where(z == abs(z) + (z == 0), getattr(mk, name)(N / 3, X), theirs(N / 3, z))
    with mk.patch_scipy():
        np.testing.assert_array_equal(theirs(N / 3, z), expected)


@pytest.mark.parametrize("kind", ["j", pytest.param("y", marks=pytest.mark.slow)])
def test_spherical_functions(kind):
    theirs, cylindrical = getattr(special, f"spherical_{kind}n"), getattr(mpmath, f"bessel{kind}")
    n = N[:40] + 10
    x = n * RANDOM.uniform(0.01, 1, len(n))
    unusual = [0, 0, 1, -1, 2], [0.0, np.inf, 0.0, 1.0, np.nan]
    before = theirs(*unusual)
    with mpmath.workprec(80):
        points = zip(n.tolist(), x.tolist(), strict=True)
        exact = [float(cylindrical(k + 0.5, t) * mpmath.sqrt(mpmath.pi / 2 / t)) for k, t in points]
    with mk.patch_scipy():
        np.testing.assert_array_max_ulp(theirs(n, x), np.array(exact), 4)
        np.testing.assert_array_equal(theirs(*unusual), before)
        assert special.spherical_jn(1, 3e-250) == pytest.approx(1e-250, rel=1e-15, abs=0)


@pytest.mark.slow
def test_scipys_own_tests_pass(own_tests):
    modules = [f"scipy.special.tests.test_{name}" for name in ("basic", "spherical_bessel", "data")]
    assert own_tests(*modules, "-k", "(essel or ankel) and not wright") > 150
