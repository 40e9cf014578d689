"""The path for a GPU's arrays, on a pretended library whose kernels run on the CPU."""

import operator
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mathkern as mk
from mathkern.cuda.libraries import library_of
from mathkern.fusion import formula, session

X = np.linspace(-2, 3, 50, dtype="float32")


class DeviceArray(np.ndarray):
    pass


@pytest.fixture
def launches(monkeypatch):
    launched = []

    def launch(given, *inputs, **options):
        launched.append(given)
        return formula.ufunc_of(given)(*inputs, **options)

    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=DeviceArray))
    monkeypatch.setattr(session, "_gpu_function", lambda given: partial(launch, given))
    library_of.cache_clear()
    yield launched
    library_of.cache_clear()


def test_a_formula_of_any_size_is_one_kernel(launches):
    fused = mk.fuse(lambda xs, s: (np.clip(np.asarray(xs[0]) * s, -1, 1), xs[1] > 0))
    x, out = X.view(DeviceArray), np.empty(50).view(DeviceArray)
    first, second = fused([x, -x], 0.7)
    assert type(first) is type(second) is DeviceArray and len(launches) == 1
    assert_array_equal(first, np.clip(X * 0.7, -1, 1), strict=True)
    assert mk.fuse(operator.mul)(x, x, out=out) is out
    assert_array_equal(out, X * X)


def test_the_rest_goes_to_the_library(launches):
    def function(x):
        y = x * 2
        y[y > 1] *= 0.5
        y[:3] = 7
        return {"y": (y - y.max())[1:] * enclosed[1:], "mean": float(np.mean(y)), "size": y.size}

    enclosed = X.view(DeviceArray)
    result, expected = mk.fuse(function)(X.copy().view(DeviceArray)), function(X)
    assert type(result["y"]) is DeviceArray and launches
    np.testing.assert_equal(result, expected)
