"""Faddeeva's function and the Voigt profile, where they are hardest to get right."""

from math import inf, nan

import numba
import numpy as np
import pytest
from scipy import special

import mathkern as mk
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.subject import Subject

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

Z = np.random.default_rng(0).uniform(-9, 9, 600).view(complex)


def assert_within_bound(name, points):
    arguments = list(np.array(points, float).T)
    tally, _ = judge(Subject.named(name, "float64"), arguments)
    assert tally.holds, str(tally)
    assert tally.measured >= len(points)


def test_wofz_is_complex_whatever_it_is_given():
    given = np.float16(1), np.float32(1), np.complex64(1), 1, 1.0, 1j, np.arange(2)
    assert "".join(mk.wofz(z).dtype.char for z in given) == "FFFDDDD"


def test_the_limits_of_wofz():
    z = [0, -0.0, complex(inf, 1), complex(-inf, 0), complex(1, inf), complex(0, -inf)]
    expected = [1, complex(1, -0.0), 0, complex(0, -0.0), 0, inf]
    assert same(mk.wofz(np.array(z)).view(float), np.array(expected).view(float)).all()
    lost = [complex(nan, 0), complex(0, nan), complex(inf, nan), complex(1, -inf), 1e200 - 1e200j]
    assert np.isnan(mk.wofz(lost).view(float)).all()


def test_each_part_of_wofz_is_accurate_beside_the_axes():
    along, across = np.linspace(0.1, 30, 40), [0, 1e-300, 1e-30, 1e-12, 1e-3]
    points = [(a, b) for a in along for b in across]
    assert_within_bound("wofz", points + [point[::-1] for point in points])


def test_wofz_has_the_exact_phase_below_the_axis():
    assert_within_bound("wofz", [(x, -x) for x in (26.1, 1e4 / 3, 1e9 / 3, 1e20 / 3, 1e150)])


def test_wofz_in_compiled_code_and_under_the_patch():
    expected = mk.wofz(Z)
    assert np.array_equal(numba.njit(lambda z: mk.wofz(z))(Z), expected)
    with mk.patch_scipy():
        assert np.array_equal(special.wofz(Z), expected)


def test_the_limits_of_the_voigt_profile():
    zero = [(1, 0, 0), (inf, 1, 1), (1, inf, 1), (1, 1, inf), (inf, inf, inf), (inf, 0, 0)]
    invalid = [(1, -1, 1), (1, 1, -1), (nan, 1, 1), (1, nan, 1), (1, 1, nan), (nan, 0, 0)]
    found = mk.voigt_profile(*np.transpose([(0, 0, 0), *zero, *invalid]))
    assert same(found, np.array([inf, *[0] * len(zero), *[nan] * len(invalid)])).all()


def test_the_voigt_profile_loses_nothing_to_its_scale():
    shapes = [(0, 1, 0), (37.3, 1, 0), (50.1, 1, 0), (20.3, 1, 1e-90), (3, 0, 1), (1e8, 1, 1e-8)]
    scales = 1e-320, 1e-300, 0.7, 1e300
    assert_within_bound("voigt_profile", [np.multiply(s, by) for s in shapes for by in scales])
