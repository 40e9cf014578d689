"""The public functions. A row is the set of elements that one result depends on."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

from mathkern.axes.running import run
from mathkern.formats import format_of

Axes = int | Sequence[int] | None

_PLAIN = np.dtype("float64"), np.dtype("float32")


def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Any:
    """log(sum(b * exp(a))) along the axes, or over the whole array, with no overflow.

    The error is within 3 ULP of the larger of the result and of the row's maximum. A negative sum
    gives NaN, unless `return_sign` asks for the logarithm of its size and for its sign.
    """
    given = [_floats("logsumexp", a)] if b is None else _weighted(a, b)
    x, axes = given[0], _axes(axis, given[0])
    shape = [1 if k in axes else length for k, length in enumerate(x.shape)]
    results = [np.empty(shape, x.dtype) for _ in range(1 + bool(return_sign))]
    if x.size:
        run("weighted_logsumexp" if b is not None else "logsumexp", given, results, axes)
    else:
        for result, of_nothing in zip(results, (-math.inf, 0), strict=False):
            result.fill(of_nothing)
    finished = [(result if keepdims else result.squeeze(axes))[()] for result in results]
    return tuple(finished) if return_sign else finished[0]


def softmax(x: ArrayLike, axis: Axes = None) -> NDArray[Any]:
    """exp(x) / sum(exp(x)) along the axes, or over the whole array, within 3 ULP."""
    return _each_element("softmax", x, axis)


def log_softmax(x: ArrayLike, axis: Axes = None) -> NDArray[Any]:
    """x - logsumexp(x) along the axes, or over the whole array, within 3 ULP."""
    return _each_element("log_softmax", x, axis)


def _each_element(name: str, given: ArrayLike, axis: Axes) -> NDArray[Any]:
    x = _floats(name, given)
    result, axes = np.empty_like(x), _axes(axis, x)
    if x.size:
        run(name, [x], [result], axes)
    return result[()]


def _floats(name: str, given: Any, masked: float = -math.inf, dtype: Any = None) -> NDArray[Any]:
    """Whole numbers become float64, and the hidden elements of a masked array count for nothing."""
    if type(given) is np.ndarray and dtype is None and given.dtype in _PLAIN:
        return given
    x = np.asarray(given)
    dtype = dtype or (np.dtype(float) if x.dtype.kind in "biu" else x.dtype)
    if x.dtype.kind not in "biu" and not format_of(x.dtype):
        raise TypeError(f"mathkern.{name} takes real numbers of up to 64 bits, not {x.dtype}")
    x = x.astype(dtype if dtype.isnative else dtype.newbyteorder(), copy=False)
    ma = sys.modules.get("numpy.ma")
    return np.where(given.mask, x.dtype.type(masked), x) if ma and ma.is_masked(given) else x


def _weighted(a: Any, b: Any) -> list[NDArray[Any]]:
    """Python's numbers adapt to the other argument, as in a ufunc."""
    kinds = [v if type(v) in (int, float) else np.asarray(v).dtype for v in (a, b)]
    common = np.result_type(*kinds, 1.0)
    pair = _floats("logsumexp", a, dtype=common), _floats("logsumexp", b, 0, common)
    return list(np.broadcast_arrays(*pair))


def _axes(axis: Axes, x: NDArray[Any]) -> tuple[int, ...]:
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        return tuple(range(x.ndim))
    if type(axis) is int:
        return (normalize_axis_index(axis, x.ndim),)
    return normalize_axis_tuple(axis, x.ndim)  # type: ignore[arg-type, unused-ignore]
