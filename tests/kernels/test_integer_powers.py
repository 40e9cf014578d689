"""pown, rootn and compoundn: the types of their operands, and integers that no float holds."""

import ml_dtypes
import mpmath
import numba
import numpy as np
import pytest

import mathkern as mk


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("n", [3, np.int8(3), np.uint32([3]), np.array([3])])
def test_the_integer_does_not_widen_the_result(dtype, n):
    result = mk.pown(np.array([-2], dtype), n)
    assert (result.dtype, result[0]) == (dtype, -8)


@pytest.mark.parametrize("x", [2, 2.0, True + True, np.int8(2), np.uint8([2])])
@pytest.mark.parametrize("n", [20, np.int8(20)])
def test_with_no_float_array_it_computes_in_float64(x, n):
    result = mk.pown(x, n)
    assert (result.dtype, result) == (np.float64, 2**20)
    assert mk.pown(x, n, dtype=np.float32).dtype == np.float32


@pytest.mark.parametrize("n", [2.0, np.array([2.5]), np.uint64([2**63])])
def test_an_exponent_that_is_no_int64_is_refused(n):
    with pytest.raises(TypeError):
        mk.pown(np.array([2.0]), n)


def test_every_bit_of_a_long_integer_counts():
    x, n = -(1 - 2.0**-53), 2**62 + 511
    with mpmath.workprec(200):
        exact = mpmath.mpf(x) ** n
    in_numba = numba.njit(lambda x, n: mk.pown(x, n))(x, n)
    assert mk.pown(x, n) == in_numba == -mk.compoundn(-(2.0**-53), n)
    assert abs(in_numba - exact) < abs(np.spacing(in_numba))
