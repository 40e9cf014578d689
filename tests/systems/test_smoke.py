"""A little of everything that depends on the system. `.ci/systems` runs this on each."""

import math
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import mathkern as mk
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT64
from mathkern.lanes.targets import TARGETS


def test_results_and_warnings():
    assert mk.exp(1.0) == math.e
    with np.errstate(all="raise"), pytest.raises(FloatingPointError, match="divide"):
        mk.log(np.zeros(9))
    with np.errstate(all="raise"):
        assert mk.exp(np.array([1.0, -np.inf])).tolist() == [math.e, 0]


@pytest.mark.parametrize("integer", "ilq")
def test_every_name_of_an_integer_gets_the_loop_of_its_size(integer):
    fractions, exponents = mk.frexp([3, 100, 0.001])
    assert mk.ldexp(fractions, exponents.astype(integer)).tolist() == [3, 100, 0.001]


def test_promoters():
    assert mk.hypot(np.array([1.5], ml_dtypes.bfloat16), 2.0).tolist() == [2.5]
    assert mk.saturate(np.int8(3)).dtype == np.float64


def test_threads_and_strides(two_threads):
    period = np.linspace(-9, 9, 1001)
    x, expected = (np.tile(values, 400) for values in (period, mk.exp(period)))
    assert np.array_equal(mk.exp(x[::-3]), expected[::-3])


def test_the_patch():
    x = np.linspace(-9, 9, 1001)
    with mk.patch_numpy():
        assert np.array_equal(np.exp(x), mk.exp(x))


def test_a_fused_function():
    def formula(x):
        weights = mk.exp(-x * x)
        return {"x": x, "shares": np.maximum(weights / weights.sum(), 1e-9) * 100}

    x, fused = np.linspace(-9, 9, 10_001), mk.fuse(formula)
    with ThreadPoolExecutor(4) as pool:
        for explained in [fused.explain(x), *pool.map(fused.explain, [x] * 8)]:
            assert explained.loops and explained.result["x"] is x
            assert type(explained.result["shares"]) is np.ndarray
            assert np.array_equal(explained.result["shares"], formula(x)["shares"])


def test_numba():
    import numba

    x = np.linspace(-9, 9, 1001)
    assert np.array_equal(numba.njit(lambda x: mk.exp(x))(x), mk.exp(x))


def test_a_loop_that_calls_the_c_library():
    """As on a processor with no FMA."""
    plainest = TARGETS["sse2"] if host().runs(TARGETS["sse2"]) else host()
    x = np.linspace(-9, 9, 1001)
    (result,), _ = compile_loop(Loop.of(FUNCTIONS["exp"], FLOAT64), plainest)(x)
    assert np.array_equal(result, mk.exp(x))
