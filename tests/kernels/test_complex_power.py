"""Complex power: exact cases, NumPy's special values, warnings, and each way of calling it."""

import platform
import warnings
from math import inf, nan

import numba
import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.judge import same

both_types = pytest.mark.parametrize("dtype", [np.dtype("F"), np.dtype("D")], ids=str)


def parts(z):
    return np.ascontiguousarray(z).view(z.real.dtype)


def grid(values, dtype):
    return np.array([complex(x, y) for x in values for y in values], dtype)


@both_types
def test_whole_powers_of_gaussian_integers_are_exact(dtype):
    limit, checked = 2 ** (np.finfo(dtype).nmant + 1), 0
    for z in grid(range(-3, 4), complex):
        x, y, a, b = int(z.real), int(z.imag), 1, 0
        for n in range(1, 100):
            a, b = a * x - b * y, a * y + b * x
            if max(abs(a), abs(b)) < limit:
                assert mk.power(dtype.type(z), n) == complex(a, b)
                checked += 1
    assert checked > 500


@both_types
@pytest.mark.parametrize(
    ("z", "w", "expected", "warning"),
    [
        (1 + 1j, 2, 2j, ""),
        (1 + 1j, -2, complex(0, -0.5), ""),
        (-2, 4, 16, ""),
        (2, -3, 0.125, ""),
        (-4, 0.5, 2j, ""),
        (complex(-4, -0.0), complex(0.5, -0.0), complex(0, -2), ""),
        (1j, 1001, 1j, ""),
        (2.0**100 + 2.0**-140 * 1j, 1, 2.0**100 + 2.0**-140 * 1j, ""),
        (1e30, 20, inf, "overflow"),
        (1e30, 20.5, inf, "overflow"),
        (1e30, -20.5, 0, "underflow"),
        (1e-30, 20, 0, "underflow"),
        (0, 2 + 1j, 0, ""),
        (0, -1, complex(nan, nan), "invalid"),
        (nan, 0, 1, ""),
    ],
)
def test_exact_results_and_their_warnings(z, w, expected, warning, dtype):
    for length in (1, 200):
        with np.errstate(all="warn"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = mk.power(np.full(length, z, dtype), w)
        assert same(parts(result), parts(np.full(length, expected, dtype))).all()
        assert " ".join(str(each.message).split()[0] for each in caught) == warning


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="NumPy's are its C library's")
@both_types
@np.errstate(all="ignore")
def test_special_values_are_numpys(dtype):
    values = grid([0, -0.0, 0.5, -0.5, 1, -1, 2, 3, 4, -4, 100, inf, -inf, nan], dtype)
    z, w = np.meshgrid(values, values)
    is_special = ~np.isfinite(z) | ~np.isfinite(w) | (z == 0) | (w == 0)
    z, w = z[is_special], w[is_special]
    np.testing.assert_array_equal(parts(mk.power(z, w)), parts(np.power(z, w)))


def operands(dtype):
    random = np.random.default_rng(0)
    z, w = random.uniform(-5, 5, (2, 600)).view(complex).astype(dtype)
    return z, np.where(random.random(len(w)) < 0.5, w, np.rint(w.real))


@both_types
def test_neighbours_scalars_and_conjugation_change_no_result(dtype):
    z, w = operands(dtype)
    expected = mk.power(z, w)
    assert np.array_equal(mk.power(z.conj(), w.conj()), expected.conj())
    assert np.array_equal(mk.power(z[::-3], w[::-3]), expected[::-3])
    for k in range(20):
        assert mk.power(z, w[k])[k] == mk.power(z[k], w)[k] == expected[k]


def test_the_operator_under_the_patch_and_fused():
    z, w = (np.tile(x, 200) for x in operands(complex))
    expected = [mk.power(z, w), mk.power(z, 3), mk.power(2, w), mk.power(z.real, 1j)]

    def powers(z, w):
        return z**w, z**3, 2**w, z.real**1j

    with mk.patch_numpy():
        assert np.array_equal(powers(z, w), expected)
    fused = mk.fuse(lambda z, w: z**w + mk.arcsin(z))
    assert np.array_equal(fused(z, w), expected[0] + mk.arcsin(z))


@pytest.mark.slow
@both_types
def test_numba_gives_the_same_bits(dtype):
    z, w = operands(dtype)
    assert np.array_equal(numba.njit(lambda z, w: mk.power(z, w))(z, w), mk.power(z, w))
