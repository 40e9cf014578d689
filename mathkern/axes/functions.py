"""The public functions."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

import mathkern
from mathkern.axes.walks import run
from mathkern.compiler.promotion import RULES

Axes = int | Sequence[int] | None

_PLAIN = np.dtype("float64"), np.dtype("float32")


def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Any:
    """`log(sum(b * exp(a)))` along the axes, or over the whole array, with no overflow.

    The error is within 3 ULP of the larger of the result and of the row's largest `a + log(b)`. A
    negative sum gives NaN, unless `return_sign` asks for the logarithm of its size and its sign.
    """
    given = [_array("logsumexp", a)] if b is None else _floats("logsumexp", a, b)
    x, axes = given[0], _axes(axis, given[0])
    shape = [1 if k in axes else length for k, length in enumerate(x.shape)]
    results = [np.empty(shape, x.dtype) for _ in range(1 + bool(return_sign))]
    if x.size:
        name = "logsumexp" if b is None else "weighted_logsumexp"
        run(name, axes, *given, *results, inputs=len(given))
    else:
        for result, of_nothing in zip(results, (-math.inf, 0), strict=False):
            result.fill(of_nothing)
    finished = [(result if keepdims else result.squeeze(axes))[()] for result in results]
    return tuple(finished) if return_sign else finished[0]


def softmax(x: ArrayLike, axis: Axes = None) -> NDArray[Any]:
    """`exp(x) / sum(exp(x))` along the axes, or over the whole array, within 3 ULP."""
    return _each_element("softmax", x, axis)


def log_softmax(x: ArrayLike, axis: Axes = None) -> NDArray[Any]:
    """`x - logsumexp(x)` along the axes, or over the whole array, within 3 ULP."""
    return _each_element("log_softmax", x, axis)


def _each_element(name: str, given: ArrayLike, axis: Axes) -> NDArray[Any]:
    x = _array(name, given)
    result, axes = np.empty_like(x), _axes(axis, x)
    if x.size:
        run(name, axes, x, result)
    return result if x.ndim else result[()]


def _array(name: str, x: Any) -> NDArray[Any]:
    return x if type(x) is np.ndarray and x.dtype in _PLAIN else _floats(name, x)[0]


def _floats(name: str, *given: Any) -> Sequence[NDArray[Any]]:
    """The elements and any weights, in one shape and in the type that `xlogy` would pick."""
    arrays = [np.asarray(x) for x in given]
    kinds = [type(x) if type(x) in (int, float) else arrays[k].dtype for k, x in enumerate(given)]
    try:
        dtype = RULES[mathkern.xlogy].resolve([kinds[0], kinds[-1]])[-1]
    except TypeError:
        found = " and ".join(str(x.dtype) for x in arrays)
        message = f"mathkern.{name} takes real numbers of up to 64 bits, not {found}"
        raise TypeError(message) from None
    arrays = [x.astype(dtype, copy=False) for x in arrays]
    if ma := sys.modules.get("numpy.ma"):
        nothing = dtype.type(-math.inf if len(given) == 1 else 0)  # a hidden element, or its weight
        for x in filter(ma.is_masked, given):
            arrays[-1] = np.where(x.mask, nothing, arrays[-1])
    return np.broadcast_arrays(*arrays)


def _axes(axis: Axes, x: NDArray[Any]) -> tuple[int, ...]:
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        return tuple(range(x.ndim))
    if type(axis) is int:
        return (normalize_axis_index(axis, x.ndim),)
    return normalize_axis_tuple(axis, x.ndim)  # type: ignore[arg-type, unused-ignore]
