"""The ways of writing a loop that vectorize, and `mk.vectorization`, which tells."""

import math
import re

import numba
import numpy as np
import pytest

import mathkern as mk
from mathkern.compiler.host import host

X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 203))

wide = pytest.mark.skipif(host().vector_bits < 256, reason="LLVM's costs decide for narrow vectors")


def many_calls(count):
    return eval("lambda x: " + " + ".join(f"mk.exp({k / count} * x)" for k in range(1, count + 1)))


@pytest.mark.parametrize("count", [12, pytest.param(150, marks=pytest.mark.slow)])
@pytest.mark.parametrize("way", ["vectorize", "array expression", "helper"])
def test_any_number_of_calls(way, count):
    formula = many_calls(count)
    helper = numba.njit(formula)

    def loop(x):
        out = np.empty_like(x)
        for i in range(len(x)):
            out[i] = helper(x[i])
        return out

    compiled = {"vectorize": numba.vectorize(formula), "helper": numba.njit(loop)}.get(way, helper)
    np.testing.assert_array_equal(compiled(X), formula(X))
    assert mk.vectorization(compiled)


def test_a_long_formula_before_the_first_call():
    formula = eval(f"lambda x: mk.exp({'(' * 80}x{' * x + 0.1) * 0.3' * 80})")
    compiled = numba.vectorize(formula)
    np.testing.assert_array_equal(compiled(X), formula(X))
    assert mk.vectorization(compiled)


@wide
def test_an_expression_of_many_arrays_that_may_broadcast():
    compiled = numba.njit(lambda a, b, c, d, e: mk.exp(a) * b + c * d - e)
    for arrays in ((X, Y, X, Y, X), (X, Y[:1], X[:1], Y, X), (X[:1], Y, X, Y, X[:1])):
        np.testing.assert_array_equal(compiled(*arrays), compiled.py_func(*arrays))
    assert mk.vectorization(compiled)


def over_values(x, y, out):
    i = 0
    for v in x:
        out[i] = mk.exp(v)
        i += 1  # noqa: SIM113


def enumerated(x, y, out):
    for i, v in enumerate(x):
        out[i] = mk.exp(v)


def zipped(x, y, out):
    for i, (u, v) in enumerate(zip(x, y)):  # noqa: B905
        out[i] = mk.exp(u) * v


def zipped_into_a_sum(x, y, out):
    total = 0.0
    for u, v in zip(x, y):  # noqa: B905
        total += mk.exp(u) * v
    out[0] = total


@pytest.mark.parametrize("loop", [over_values, enumerated, zipped, zipped_into_a_sum])
def test_iterating(loop):
    compiled = numba.njit(loop)

    def check(x, y):
        compiled(x, y, actual := np.zeros(len(X)))
        loop(x, y, expected := np.zeros(len(X)))
        np.testing.assert_array_equal(actual, expected)

    for x, y in ((X, Y), (X[:99], Y), (X, Y[:99]), (X[:0], Y), (X[:1], Y)):
        check(x, y)
    assert mk.vectorization(compiled)
    check(X[::-2], Y[::3])


def test_zip_of_rows_and_of_other_things_is_as_in_python():
    def calls(table, x):
        rows = [row.sum() * v for row, v in zip(table, x)]  # noqa: B905
        return rows + [u * v for u, v in zip(x[:3], (1.0, 2.0))] + [v for (v,) in zip(x[:2])]  # noqa: B905

    table = np.arange(12.0).reshape(3, 4)
    assert numba.njit(calls)(table, X[:2]) == calls(table, X[:2])


def test_the_answer_agrees_with_the_code():
    @numba.njit
    def mixed(x, out):
        scale, last = mk.cosh(x[0]), 0.0
        for i in range(len(x)):
            out[i] = mk.log1p(x[i] * x[i]) * scale + mk.exp(x[i])
        for i in range(len(x)):
            last = mk.exp(x[i] - last)
        return last

    mixed(X, np.empty_like(X))
    answer = mk.vectorization(mixed)
    stored = re.findall(r"store <(\d+) x double>", mixed.inspect_llvm(mixed.signatures[0]))
    lanes = max(map(int, stored))
    assert not answer and answer.lanes == {"exp-float64": 1, "log1p-float64": lanes}
    assert str(answer) == f"exp-float64: not vectorized\nlog1p-float64: {lanes} lanes"


def test_a_call_in_an_outer_loop_does_not_count_against_it():
    @numba.guvectorize(["(f8[:, ::1], f8[::1])"], "(m,n)->(m)", fastmath=True)
    def rows(x, out):
        for i in range(x.shape[0]):
            total = 0.0
            for j in range(x.shape[1]):
                total += mk.exp(x[i, j])
            out[i] = mk.log(total)

    assert mk.vectorization(rows) and list(mk.vectorization(rows).lanes) == ["exp-float64"]


def test_the_loop_of_a_gufunc_of_scalars():
    @numba.guvectorize(["(f8, f8[:])"], "()->()")
    def each(x, out):
        out[0] = mk.exp(x)

    assert list(mk.vectorization(each).lanes) == ["exp-float64"]


def test_a_loop_that_only_some_arguments_vectorize_counts_against_it():
    @numba.njit
    def loop(x, n, out):
        for i in range(len(x)):
            out[i] = mk.exp(x[i]) * x[i] ** n  # a loop of its own, unless n is zero

    loop(X, 3, np.empty_like(X))
    assert mk.vectorization(loop).lanes == {"exp-float64": 1}


def test_functions_with_nothing_to_tell():
    plain = numba.njit(lambda x: math.exp(x))
    with pytest.raises(ValueError, match="not compiled yet"):
        mk.vectorization(plain)
    plain(1.0)
    assert not mk.vectorization(plain) and "no loop" in str(mk.vectorization(plain))
    assert not mk.vectorization(numba.cfunc("f8(f8)")(lambda x: mk.exp(x)))
    with pytest.raises(TypeError, match=r"made by numba\.njit"):
        mk.vectorization(math.exp)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_serial_loop_has_the_bits_on_every_branch(dtype):
    @numba.njit
    def serial(x, sines, cosines):
        for i in range(len(x)):
            sines[i], cosines[i] = mk.sin(x[i]), mk.cos(x[i])
            if sines[i] > cosines[0] + 9:
                raise ValueError

    sizes = [
        0,
        1e-320,
        1e-44,
        *np.geomspace(1e-300, 1, 999),
        *np.linspace(0.01, 2.4, 60_000),
        np.pi / 2,
    ]
    x = np.array([*sizes, *np.negative(sizes)], dtype)
    serial(x, *(results := np.zeros((2, len(x)), dtype)))
    assert results.tobytes() == np.array([mk.sin(x), mk.cos(x)]).tobytes()
    assert not mk.vectorization(serial)
