"""Result types, exceptions and attributes are NumPy's."""

import pickle
import subprocess
import sys
from decimal import Decimal
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mathkern as mk
from mathkern.catalogue import ALIASES, FUNCTIONS, REEXPORTS, TWINS
from mathkern.ufuncs import capi, factory

SHARED = [name for name in (*FUNCTIONS, *TWINS) if factory.numpy_twin(name)]
DTYPES = [*map(np.dtype, [*"?bBhHiIlLqQefdgFDGO", ">f4", ">f8", "U3", "S3", "m8[s]"]), int, float]


def outcome(call, *arguments, **options):
    try:
        with np.errstate(all="ignore"):
            return call(*arguments, **options)
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        return type(error), str(error)


@pytest.mark.parametrize("name", SHARED)
@pytest.mark.versions
def test_every_combination_of_types_resolves_as_in_numpy(name):
    ours, theirs = getattr(mk, name), getattr(np, name)
    for attribute in ("__name__", "nin", "nout", "types", "identity"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    for inputs in product(DTYPES, repeat=ours.nin):
        dtypes = (*inputs, *[None] * ours.nout)
        assert outcome(ours.resolve_dtypes, dtypes) == outcome(theirs.resolve_dtypes, dtypes)


ARGUMENTS = [
    *(True, 2, 2.5, 1j, 10**30, "2", None, Decimal(2), [], [1, 2.5], np.float32(2), np.array(2.0)),
    *(np.array([1, 3]).astype(dtype) for dtype in DTYPES),
    np.empty((0, 3), "float32"),
    np.frombuffer(b"." + np.array([1.0, 3.0]).tobytes(), offset=1),
]


@pytest.mark.parametrize("name", ["log", "fmod", "remainder", "floor_divide"])
def test_calls_give_numpy_s_result_or_exception(name):
    ours, theirs = getattr(mk, name), getattr(np, name)
    for arguments in product(ARGUMENTS, repeat=ours.nin):
        result, expected = outcome(ours, *arguments), outcome(theirs, *arguments)
        assert type(result) is type(expected), arguments
        if isinstance(expected, np.ndarray | np.generic):
            assert (result.dtype, result.shape) == (expected.dtype, expected.shape), arguments
            slack = 2 * np.finfo(result.dtype).eps if result.dtype.char in "efd" else 0
            for a, b in zip(np.ravel(result), np.ravel(expected), strict=True):
                assert a == b or (a != a and b != b) or abs(a - b) <= slack, arguments
        else:
            assert result == expected, arguments


def test_rebinding_numpy_s_name_loses_no_loop(monkeypatch):
    original = np.cos
    monkeypatch.setattr(np, "cos", lambda x: original(x))
    assert factory.numpy_twin("cos") is original


def test_integer_power_is_numpy_s():
    assert_array_equal(mk.power(np.arange(4), 3), [0, 1, 8, 27], strict=True)
    with pytest.raises(ValueError, match="negative integer powers"):
        mk.power(np.arange(4), -1)


def test_functions_that_numpy_lacks_promote_as_scipy_s_do():
    for dtype in "?bBhHiIqQefd":
        expected = np.dtype(dtype if dtype in "efd" else "d")
        assert (
            mk.erf(np.ones(1, dtype)).dtype == mk.fma(np.ones(1, dtype), 2, 0.5).dtype == expected
        )
        assert [part.dtype for part in mk.sincos(np.ones(1, dtype))] == [expected] * 2
    assert mk.gamma(np.uint8(10)) == 362880
    assert mk.ndtr(np.int8(-6)) == pytest.approx(9.865876450376982e-10, rel=1e-15)
    assert mk.fma(np.uint8(255), 1000, 0) == 255000
    assert mk.erf(np.int8(1), dtype="float32").dtype == np.float32
    assert mk.fma(np.ones(2, "float32"), 2.0, 3).dtype == np.float32
    with pytest.raises(TypeError, match="'erf' not supported"):
        mk.erf(1j)


def test_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x = np.array([1, 2, 7], bfloat16)
    for other, dtype in [(2.0, bfloat16), (2, bfloat16), (x[1], bfloat16), (np.float32(2), "f")]:
        assert_array_equal(mk.fmod(x, other), np.array([1, 0, 1], dtype), strict=True)
    assert mk.fmod(9.0, x).dtype == mk.fma(2, x, 0.5).dtype == bfloat16
    assert mk.fmod(x, 2.0, dtype=np.float32).dtype == np.float32
    for exponent in (2, np.int32(2), np.int64(2)):
        assert_array_equal(mk.ldexp(x, exponent), x + x + x + x, strict=True)


def test_the_correctly_rounded_form_refuses_to_narrow():
    rounded = factory.ufunc("expit", correctly_rounded=True)
    assert rounded.types == ["f->f"]
    assert rounded(np.float32(0)) == rounded(np.int8(0)) == 0.5
    assert pickle.loads(pickle.dumps(rounded)) is rounded
    for wide in (0.1, np.ones(3), np.ones(0), np.ones(3, int)):
        with pytest.raises(TypeError, match=r"in float32, not (float|int)64"):
            rounded(wide, out=np.empty(np.shape(wide), "float32"))


def test_names():
    for name in (*FUNCTIONS, *TWINS):
        ufunc = getattr(mk, name)
        assert type(ufunc) is np.ufunc
        assert ufunc.__name__ == name
        assert pickle.loads(pickle.dumps(ufunc)) is ufunc
    assert all(getattr(mk, alias) is getattr(mk, name) for alias, name in ALIASES.items())
    assert all(getattr(mk, name) is getattr(np, name) for name in REEXPORTS)
    assert set(mk.__all__) < set(dir(mk))
    with pytest.raises(AttributeError, match="no attribute 'sine'"):
        _ = mk.sine


@pytest.mark.slow
def test_a_typed_program_passes_mypy(tmp_path):
    program = """
import numpy as np
from numpy.typing import NDArray
import mathkern as mk

def f(x: NDArray[np.float64]) -> NDArray[np.float64]:
    return mk.exp(x)

def g(x: NDArray[np.float32]) -> NDArray[np.float32]:
    return mk.correctly_rounded.log(mk.sincos(mk.floor(x))[0], out=x)

ufunc: np.ufunc = mk.hypot
"""
    options = "--strict", "--follow-imports=silent", f"--cache-dir={tmp_path}"
    command = [sys.executable, "-m", "mypy", *options, "--config-file=", "-c", program]
    subprocess.run(command, check=True, cwd=Path(mk.__file__).parents[1])


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_the_docstring_gives_the_bound_and_the_method(function):
    _, summary, bound, *method = getattr(mk, function.name).__doc__.split("\n\n")
    assert summary == f"{function.summary}."
    assert ("below 1 ULP" if function.bound == 1 else "exact") in bound
    assert method


def test_numpy_s_c_interface_is_laid_out_as_we_assume():
    for ufunc in (np.sin, np.ldexp, np.frexp):
        numbers = [[np.dtype(c).num for c in row.replace("->", "")] for row in ufunc.types]
        assert [list(row.types) for row in capi.rows(ufunc)] == numbers
    assert capi._UfuncObject.from_address(id(mk.sin)).type_resolver == capi.default_type_resolver()
    names = [dtype.__name__ for dtype in capi.python_number_dtypes()]
    assert names == ["_PyLongDType", "_PyFloatDType"]
