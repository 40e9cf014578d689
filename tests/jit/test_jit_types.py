"""Result types, arrays, other names and messages."""

from itertools import product

import numba
import numpy as np
import pytest
from numba import types
from numba.core.errors import TypingError
from numba.core.registry import cpu_target

import mathkern as mk
from mathkern import correctly_rounded, exp2
from mathkern.catalogue import ALIASES, REEXPORTS, TWINS, UFUNCS

f4, f8, i4, i8 = types.float32, types.float64, types.int32, types.int64


def result_type(function, *arguments, **keywords):
    cpu_target.target_context.refresh()
    context = cpu_target.typing_context
    return context.resolve_function_type(function, arguments, keywords).return_type


@pytest.mark.parametrize("name", [*UFUNCS, *ALIASES, *TWINS, *REEXPORTS])
def test_every_name_has_the_ufuncs_types(name):
    ufunc = getattr(mk, name)
    for dtype in ("float32", "float64", *(() if name in REEXPORTS else ("int16", "int64"))):
        dtypes = [np.dtype(dtype)] * ufunc.nin
        if name in UFUNCS and UFUNCS[name].takes_integer:
            dtypes[1] = np.dtype("int32")
        resolved = ufunc.resolve_dtypes((*dtypes, *[None] * ufunc.nout))[ufunc.nin :]
        found = result_type(ufunc, *map(numba.from_dtype, dtypes))
        assert list(found if ufunc.nout > 1 else [found]) == list(map(numba.from_dtype, resolved))


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("sin", [types.int8], f4),
        ("sin", [types.boolean], f4),
        ("sin", [types.literal(1)], f8),
        ("sin", [types.Optional(f4)], f4),
        ("power", [f4, types.literal(3)], f4),
        ("power", [f4, i8], f8),
        ("hypot", [f4, f8], f8),
        ("ldexp", [f4, i8], f4),
        ("clamp", [f4[:], types.literal(0), types.literal(1)], f4[::1]),
        ("arctan2", [f4[::1, :], f4], f4[::1, :]),
        ("frexp", [f8[::1]], types.Tuple([f8[::1], i4[::1]])),
    ],
)
def test_promotion(name, arguments, expected):
    assert result_type(getattr(mk, name), *arguments) == expected


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "message"),
    [
        ("sin", [types.unicode_type], {}, r"mathkern.sin takes one real number, not \(unicode"),
        ("erf", [types.complex128], {}, r"mathkern.erf takes one real number, not \(complex128"),
        ("exp", [types.List(f8)], {}, "mathkern.exp takes one real number"),
        ("hypot", [f8], {}, r"mathkern.hypot takes two real numbers, not \(float64\)"),
        ("ldexp", [f8, f8], {}, "mathkern.ldexp takes a real number and a signed integer"),
        ("exp", [f8[:], i8[:]], {}, "mathkern.exp cannot store float64 in array"),
        ("exp", [f8[:, :], f8[:]], {}, "mathkern.exp cannot store 2 dimensions"),
        ("exp", [f8[:]], {"where": types.boolean[:]}, "mathkern.exp takes only the keyword"),
    ],
)
def test_a_wrong_call_names_the_function(name, arguments, keywords, message):
    with pytest.raises(TypingError, match=message):
        result_type(getattr(mk, name), *arguments, **keywords)


def test_correctly_rounded_refuses_float64():
    with pytest.raises(TypingError, match=r"rounded.expit takes one float32.*\(float64\)"):
        numba.njit(lambda x: correctly_rounded.expit(x))(1.0)


def test_scalars_by_every_kind_of_name():
    def calls(x, n):
        tuples = mk.frexp(x), mk.modf(x), mk.isnormal(x), mk.ldexp(x, n)
        return tuples, exp2(n), mk.ln(x), mk.rad2deg(x), mk.floor(x), mk.clamp(x, 0, 1)

    for n in np.array([3, -(2**40)]):
        assert numba.njit(calls)(np.float32(2.7), n) == calls(np.float32(2.7), n)


def test_complex_numbers_are_left_to_numba():
    assert numba.njit(lambda z: mk.exp(z))(1 + 2j) == pytest.approx(np.exp(1 + 2j), rel=1e-15)


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64"])
def test_integer_powers_and_divisions_are_numpys(dtype):
    limits = np.iinfo(dtype)
    values = np.array([0, 1, 3, 39, -1, -7, limits.min]).astype(dtype)
    values = np.append(values, np.array(limits.max, dtype))
    power = numba.njit(lambda x, y: mk.power(x, y))
    divisions = numba.njit(lambda x, y: (mk.fmod(x, y), mk.mod(x, y), mk.floor_divide(x, y)))
    for x, y in product(values, repeat=2):
        with np.errstate(all="ignore"):
            assert divisions(x, y) == (np.fmod(x, y), x % y, x // y)
        if y >= 0:
            assert power(x, y) == np.power(x, y)
        else:
            with pytest.raises(ValueError, match="negative integer powers"):
                power(x, y)


@pytest.mark.parametrize("parallel", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_constants_adapt_as_in_numpy(parallel):
    def calls(x):
        scalars = mk.step(0.1, x[0]), mk.step(np.float64(0.1), x[0]), mk.ldexp(1.0, 1000)
        looped = np.empty_like(x)
        for i in numba.prange(len(x)):
            looped[i] = mk.mix(x[i], 7, 0.1)
        arrays = mk.clamp(x, -1.5, np.pi), mk.mix(x, 7, 0.1) + x
        computed = mk.clamp(x, -np.pi, 2 * np.pi - 3), mk.power(x, 1 / np.e)
        return looped, *arrays, *computed, np.array(scalars)

    x = np.linspace(0.1, 5, 99, dtype=np.float32)
    for actual, expected in zip(numba.njit(calls, parallel=parallel)(x), calls(x), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_what_changes_is_no_constant():
    def calls(x, flag):
        exponent = scale = 2.0
        if flag:
            exponent = 3.0

        def rescale():
            nonlocal scale
            scale *= 4

        rescale()
        return mk.power(x, -exponent), mk.power(x, 1 / scale)

    assert numba.njit(calls)(1.7, True) == calls(1.7, True)


def test_an_integer_constant_too_large_for_the_other_argument_does_not_wrap():
    calls = numba.njit(lambda n: (mk.fmod(n[0], 300), mk.fmod(n, -3) + 0, mk.power(300, n - n + 1)))
    assert np.hstack(calls(np.array([100], np.uint8))).tolist() == [100, 1, 300]


def test_arrays_and_array_expressions():
    def calls(column, row):
        return mk.hypot(column, row) - mk.exp2(row), *mk.frexp(row[::2])

    column, row = np.arange(3, dtype=np.int16)[:, None], np.linspace(-5, 5, 99, dtype=np.float32)
    for actual, expected in zip(numba.njit(calls)(column, row), calls(column, row), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_outputs():
    @numba.njit
    def twice(x, out):
        return mk.exp2(mk.exp2(x, out), out=out)

    x = np.linspace(-2, 2, 99)
    out = np.empty_like(x)
    assert twice(x, out) is out
    np.testing.assert_array_equal(out, mk.exp2(mk.exp2(x)))
    np.testing.assert_array_equal(twice(x[:1], out), mk.exp2(mk.exp2(x[0])))
    with pytest.raises(ValueError, match=r"mathkern\.exp2: the arguments do not broadcast"):
        twice(x[:5], out)


def test_a_large_integer_constant_is_rounded_as_in_numpy():
    half = 2**40

    def calls(x):
        return mk.fma(x, 2**60 + 2**36 + 1, 0), mk.fma(x, 2**70, 0), mk.fma(x, -half * half, 0)

    x = np.ones(3, np.float32)
    np.testing.assert_array_equal(numba.njit(calls)(x), calls(x), strict=True)


def test_functions_that_numpy_lacks_take_small_integers_to_float64():
    calls = numba.njit(lambda n: (mk.gamma(n), mk.fma(n, 1000, 0.5)))
    assert calls(np.uint8(20)) == (121645100408832000.0, 20000.5)
