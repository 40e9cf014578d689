"""NumPy's elementwise functions that are no ufuncs, with NumPy's names for their parameters."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mathkern.formats import DType
from mathkern.fusion.numbers import plain
from mathkern.fusion.tracing import Traced, record


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    lowest, highest = min if a_min is None else a_min, max if a_max is None else a_max
    if np.isscalar(a):  # NumPy makes it an array, which does not adapt to the bounds' type
        a = np.asarray(a)[()]
    return Traced.clip(a, lowest, highest)


def _where(condition: Any, x: Any, y: Any) -> Traced:
    return record(np.where, condition, x, y)


def _select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    choices = [*choicelist, default]
    dtype = np.result_type(*(getattr(x, "dtype", plain(x)) for x in choices))
    *others, result = (x.astype(dtype) if hasattr(x, "astype") else dtype.type(x) for x in choices)
    for condition, choice in reversed(list(zip(condlist, others, strict=True))):
        result = np.where(condition, choice, result)
    return result


def _full_like(a: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    """`a` stays an operand, for its shape."""
    number = np.dtype(dtype or a.dtype).type(fill_value)
    return _where(a.astype(bool), number, number)


def _nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind != "f":
        return x.copy()
    largest = np.finfo(x.dtype).max
    ends = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return _select([x != x, x == np.inf, x == -np.inf], [*map(x.dtype.type, (nan, *ends))], x)


def _result_type(*arrays_and_dtypes: Any) -> DType:
    return np.result_type(*(x.dtype if type(x) is Traced else plain(x) for x in arrays_and_dtypes))


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.select: _select,
    np.clip: _clip,
    np.round: Traced.round,
    np.around: Traced.round,
    np.fix: np.trunc,
    np.astype: Traced.astype,
    np.copy: Traced.copy,
    np.nan_to_num: _nan_to_num,
    np.full_like: _full_like,
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.result_type: _result_type,
}
