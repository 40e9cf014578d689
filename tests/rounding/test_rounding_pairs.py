"""The 16-bit functions of two arguments that round, against their float64 forms."""

import numba
import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.floats import from_bits

NAMES = ["arctan2", "power", "hypot", "logaddexp", "logaddexp2"]
LIMIT = 0.54  # ULP


def catchments(format):
    """For each stored result, the least and the greatest exact value within the limit of it."""
    sizes = from_bits(np.arange(format.sign_mask), format).astype(np.float64)
    infinity = format.exponent_mask
    sizes[infinity] = 2.0 ** (format.max_exponent + 1)
    least = sizes - LIMIT * np.diff(sizes, prepend=0)
    greatest = sizes + LIMIT * np.diff(sizes, append=np.nan)
    greatest[infinity] = np.inf
    return np.append(least, -greatest), np.append(greatest, -least)


@numba.njit
def count_faults(stored, exact, least, greatest):
    faults = 0
    for k in range(len(stored)):
        bits, value = stored[k], exact[k]
        is_close = (least[bits] <= value) & (value <= greatest[bits])
        has_sign = (bits >= 1 << 15) == np.signbit(value)
        faults += not ((is_close & has_sign) | (np.isnan(value) & np.isnan(least[bits])))
    return faults


@pytest.mark.parametrize("stride", [251, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES)
def test_pairs_are_rounded_almost_correctly(name, format, stride):
    function, narrow = getattr(mk, name), from_bits(np.arange(1 << 16), format)
    with np.errstate(all="ignore"):
        wide, ends = narrow.astype(np.float64), catchments(format)
        for k in range(0, 1 << 16, stride):
            stored = function(narrow, narrow[k : k + 1]).view(np.uint16)
            assert not count_faults(stored, function(wide, wide[k]), *ends), wide[k]


def test_a_result_one_float_away_is_a_fault(format):
    stored = np.arange(format.exponent_mask + 1, dtype=np.uint16)
    with np.errstate(all="ignore"):
        exact, ends = from_bits(stored, format).astype(np.float64), catchments(format)
    assert count_faults(stored, exact, *ends) == 0
    for wrong in (stored + 1, stored - 1, stored | format.sign_mask):
        assert count_faults(wrong, exact, *ends) == len(stored)
