import copy
import dataclasses
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mathkern as mk
from mathkern.fusion import calls, session


def assert_same(result, expected):
    """The same types, shapes, labels, memory order and bits, but for those of a NaN."""
    assert type(result) is type(expected)
    if isinstance(expected, dict):
        assert list(result) == list(expected)
        assert_same(list(result.values()), list(expected.values()))
    elif isinstance(expected, tuple | list):
        for pair in zip(result, expected, strict=True):
            assert_same(*pair)
    elif dataclasses.is_dataclass(expected):
        assert_same(vars(result), vars(expected))
    elif isinstance(expected, pd.Series):
        assert result.index.identical(expected.index) and result.dtype == expected.dtype
        assert (result.name, result.attrs) == (expected.name, expected.attrs)
        assert_same(*(x.to_numpy(float, na_value=np.nan) for x in (result, expected)))
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(result, expected, check_exact=True)
    elif isinstance(expected, xr.DataArray):
        xr.testing.assert_identical(result, expected)
        assert_same(result.data, expected.data)
    elif isinstance(expected, np.ma.MaskedArray):
        assert_same(*((x.filled(0), np.ma.getmaskarray(x)) for x in (result, expected)))
    elif isinstance(expected, np.ndarray | np.generic):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        assert result.flags.c_contiguous == expected.flags.c_contiguous
        for x, y in ((result.real, expected.real), (result.imag, expected.imag)):
            if y.tobytes() != x.tobytes():
                x, y = (np.asarray(z, float) if z.dtype.kind == "V" else z for z in (x, y))
                np.testing.assert_array_equal(x, y)
                assert np.all((np.signbit(x) == np.signbit(y)) | np.isnan(y))
    elif not isinstance(expected, Exception):
        assert result == expected or (result != result and expected != expected)


def _outcome(function, arguments, keywords):
    arguments, keywords = copy.deepcopy((arguments, keywords))
    with warnings.catch_warnings(action="ignore"):
        try:
            return function(*arguments, **keywords), arguments, keywords
        except Exception as error:
            return error, arguments, keywords


@pytest.fixture
def check(monkeypatch):
    """Compare a fused function with the plain one under the patches, and say how it ran.

    They must agree in the result or the kind of exception, and in what becomes of the arguments.
    """
    monkeypatch.setattr(calls, "_NANOSECONDS_PER_READ", 0)

    def compare(function, *arguments, loops=None, raises=(), **keywords):
        explained, *given = _outcome(mk.fuse(function).explain, arguments, keywords)
        with mk.patch_numpy(), mk.patch_scipy():
            expected = _outcome(function, arguments, keywords)
        if isinstance(explained, Exception) and type(explained) is not type(expected[0]):
            raise AssertionError("only the fused function raises this") from explained
        if isinstance(expected[0], Exception) and not isinstance(expected[0], raises):
            raise expected[0]
        assert_same((getattr(explained, "result", explained), *given), expected)
        assert loops is None or explained.loops == loops, str(explained)
        assert not session.HANDLES
        if getattr(explained, "loops", 0) == 1:
            fused = mk.fuse(function)
            for _ in range(2):  # the second call may repeat the first
                assert_same(_outcome(fused, arguments, keywords), expected)
        return explained, expected[0]

    return compare


@pytest.fixture
def without_compiling(monkeypatch):
    """Operations still wait, but NumPy then runs them, as it does past the time for compiling."""
    monkeypatch.setattr(session, "COMPILING_SECONDS", 0)
