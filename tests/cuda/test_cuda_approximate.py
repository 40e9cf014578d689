"""A fitted function on the GPU has the CPU's bits."""

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.judge import same


@pytest.fixture(scope="module")
def fitted(cupy):
    return mk.approximate("j0(x)", (-1, 20))


@pytest.fixture(params=["float32", "float64"])
def x(request):
    drawn = np.random.default_rng(0).uniform(-2, 21, 10_000)
    return np.array([*drawn, 0, 1e-40, 2.404825557695773, np.inf, np.nan], request.param)


def expected(fitted, x):
    with np.errstate(invalid="ignore"):
        return fitted(x)


def test_arrays(cupy, fitted, x):
    assert same(mk.cuda.from_ufunc(fitted)(cupy.asarray(x)).get(), expected(fitted, x)).all()


def test_scaled_pieces_and_an_infinite_end(cupy):
    tail = mk.approximate("exp(-x)", (700, np.inf))
    x = np.append(np.linspace(700, 760, 999), np.inf)
    assert same(mk.cuda.from_ufunc(tail)(cupy.asarray(x)).get(), tail(x)).all()


def test_fused(cupy, fitted, x):
    doubled = mk.fuse(lambda x: 2 * fitted(x))
    assert same(doubled(cupy.asarray(x)).get(), 2 * expected(fitted, x)).all()


def test_numba_cuda(cupy, fitted, x):
    pytest.importorskip("numba_cuda")
    from numba import cuda

    @cuda.jit
    def in_place(x):
        i = cuda.grid(1)
        if i < len(x):
            x[i] = fitted(x[i])

    y = cupy.asarray(x)
    in_place[len(x) // 64 + 1, 64](y)
    assert same(y.get(), expected(fitted, x)).all()


def test_only_mathkerns_ufuncs_have_a_gpu_form():
    with pytest.raises(TypeError, match="one of mathkern's ufuncs"):
        mk.cuda.from_ufunc(np.sin)
