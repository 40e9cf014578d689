"""Compiled calls give the ufunc's bits, and their loops are vectorized."""

import re
import warnings

import numba
import numpy as np
import pytest

import mathkern as mk
from mathkern import correctly_rounded
from mathkern.accuracy import digests
from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS
from mathkern.compiler.host import host
from mathkern.formats import FORMATS

TYPES = ("float32", "float64")
QUICK = {
    *((name, "float32") for name in ("exp", "arctan2", "frexp", "ldexp", "isnormal", "mix")),
    *((name, "float64") for name in ("log", "sincos", "fmod", "erf")),
}


def assert_same_bits(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )


def assert_vectorized(compiled, dtype):
    """The loop stores whole registers, and every vector form is inlined."""
    text = compiled.inspect_llvm(compiled.signatures[-1])
    lanes = host().vector_bits // FORMATS[dtype].bits
    stored = [int(count) for count in re.findall(r"store <(\d+) x (?:float|double|i8)>", text)]
    assert max(stored, default=0) >= lanes, "the loop is no longer vectorized"
    assert set(re.findall(r"call .*@mathkern\.form\.[\w-]+\.(\d+x\d+)", text)) <= {"1x1"}


def loop_of(f, **options):
    def loop(arguments, results):
        x, y, z, first, second = arguments[0], arguments[-1], arguments[middle], *results
        for i in range(len(x)):
            if inputs == 2:
                first[i] = f(x[i], y[i])
            elif inputs == 3:
                first[i] = f(x[i], z[i], y[i])
            elif outputs == 2:
                first[i], second[i] = f(x[i])
            else:
                first[i] = f(x[i])

    inputs, outputs, middle = f.nin, f.nout, f.nin // 2
    return numba.njit(loop, **options)


def check(ufunc, function, dtype, **options):
    arguments = tuple(digests.inputs(function, FORMATS[dtype]))
    with np.errstate(all="ignore"):
        expected = ufunc(*arguments)
    expected = expected if isinstance(expected, tuple) else (expected,)
    loop, results = loop_of(ufunc, **options), tuple(map(np.zeros_like, expected))
    # Short runs reach the scalar form and the vectors that finish a loop.
    for length in (len(results[0]), 1, 15):
        for result in results:
            result[:] = 0
        for start in range(0, len(results[0]), length):
            part = slice(start, start + length)
            loop(tuple(a[part] for a in arguments), (results[0][part], results[-1][part]))
        for result, wanted in zip(results, expected, strict=True):
            assert_same_bits(result, wanted)
    assert_vectorized(loop, dtype)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        pytest.param(name, dtype, marks=() if (name, dtype) in QUICK else pytest.mark.slow)
        for name in FUNCTIONS
        for dtype in TYPES
    ],
)
@pytest.mark.sampled(2)
def test_a_plain_loop_under_fastmath(name, dtype):
    check(getattr(mk, name), FUNCTIONS[name], dtype, fastmath=True)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n == "log2" else pytest.mark.slow) for n in CORRECTLY_ROUNDED],
)
@pytest.mark.sampled(1)
def test_correctly_rounded(name):
    check(getattr(correctly_rounded, name), FUNCTIONS[name], "float32")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("sincos", "float64"), ("erfc", "float64"), ("arctan2", "float64"), ("power", "float32")],
)
def test_correctly_rounded_by_a_second_look(name, dtype):
    check(getattr(correctly_rounded, name), FUNCTIONS[name], dtype)


def awkward(dtype):
    return digests.inputs(FUNCTIONS["log"], FORMATS[dtype])[0]


@pytest.mark.parametrize("dtype", TYPES)
def test_a_chain_through_a_helper_and_a_branch(dtype):
    @numba.njit
    def helper(x):
        return mk.exp(mk.sin(mk.log(x)))

    @numba.njit
    def loop(x, out):
        for i in range(len(x)):
            out[i] = helper(x[i]) if x[i] < 50 else x[i]

    x = awkward(dtype)
    loop(x, out := np.empty_like(x))
    with np.errstate(all="ignore"):
        assert_same_bits(out, np.where(x < 50, helper.py_func(x), x))
    assert_vectorized(loop, dtype)


@pytest.mark.skipif(host().vector_bits < 256, reason="the cost model decides for narrow vectors")
def test_a_strict_sum_is_vectorized_and_keeps_its_order():
    @numba.njit
    def total(x):
        result = 0.0
        for i in range(len(x)):
            result += mk.exp(x[i])
        return result

    x = np.random.default_rng(0).uniform(-20, 20, 1003)
    assert total(x) == np.cumsum(mk.exp(x))[-1]
    assert re.search(r"llvm\.fma\.v[48]f64", total.inspect_llvm(total.signatures[0]))


def test_fastmath_promises_about_an_argument_stop_at_the_call():
    @numba.njit(fastmath=True)
    def loop(x, out):
        for i in range(len(x)):
            out[i] = mk.log(x[i] * x[i])

    x = awkward("float64")
    loop(x, out := np.empty_like(x))
    with np.errstate(all="ignore"):
        assert_same_bits(out, mk.log(x * x))


def test_a_constant_exponent_takes_the_shortcut():
    @numba.njit
    def loop(x, out):
        for i in range(len(x)):
            out[i] = mk.power(x[i], 0.5)

    x = awkward("float64")
    loop(x, out := np.empty_like(x))
    with np.errstate(all="ignore"):
        assert_same_bits(out, mk.power(x, np.full_like(x, 0.5)))
    assert "llvm.fma" not in loop.inspect_llvm(loop.signatures[0])


def test_prange_and_parallel_array_expressions():
    @numba.njit(parallel=True)
    def both(x, out):
        for i in numba.prange(len(x)):
            out[i] = mk.exp(x[i])
        return mk.exp(x) + x

    x = awkward("float32")
    added = both(x, out := np.empty_like(x))
    with np.errstate(all="ignore"):
        assert_same_bits(out, mk.exp(x))
        assert_same_bits(added, mk.exp(x) + x)
    assert_vectorized(both, "float32")


def vectorized(target):
    return numba.vectorize(["f4(f4)"], target=target)(lambda x: mk.exp(x))


def guvectorized(target):
    @numba.guvectorize(["(f4[::1], f4[::1])"], "(n)->(n)", target=target)
    def rows(x, out):
        for i in range(len(x)):
            out[i] = mk.exp(x[i])

    return rows


@pytest.mark.parametrize("target", ["cpu", "parallel"])
@pytest.mark.parametrize("make", [vectorized, guvectorized])
def test_users_ufuncs_give_the_bits_and_no_warnings(make, target):
    x = awkward("float32")
    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        result = make(target)(x)
    with np.errstate(all="ignore"):
        assert_same_bits(result, mk.exp(x))
