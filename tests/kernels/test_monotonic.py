"""Functions that never step backwards, on runs of consecutive floats."""

import numpy as np
import pytest

import mathkern as mk

SLOPE_CHANGES = (np.array([3, 4, 6, 8, 12, 16, 24]) - 13 / 16) / 7


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["arctan", "softplus", "cbrt"])
def test_no_step_goes_backwards(name, dtype):
    spread = np.exp2(np.random.default_rng(0).uniform(-14, 14, 500))
    lowest = np.finfo(dtype).smallest_normal * np.linspace(0.5, 2, 16)
    centres = np.concatenate([spread, lowest, SLOPE_CHANGES, [127.9, 4095.9]]).astype(dtype)
    bits = centres.view(f"i{centres.itemsize}")
    runs = (bits[:, None] + np.arange(-2000, 2000, dtype=bits.dtype)).view(dtype)
    for x in runs, -runs[:, ::-1]:
        assert (np.diff(getattr(mk, name)(x)) >= 0).all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "direction"), [("sinpi", 1), ("cospi", -1)])
def test_no_step_goes_backwards_in_a_quarter_turn(name, direction, dtype):
    centres = np.linspace(1 / 64, 31 / 64, 241, dtype=dtype)
    bits = centres.view(f"i{centres.itemsize}")
    runs = (bits[:, None] + np.arange(-2000, 2000, dtype=bits.dtype)).view(dtype)
    assert (direction * np.diff(getattr(mk, name)(runs)) >= 0).all()
