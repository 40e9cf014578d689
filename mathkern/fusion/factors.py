"""NumPy may compute `z * temporary` as `temporary *= z`, and a complex product is not symmetric.

Its rule is not copied here. It is shown twins of the factors, and we see which one it reuses.
"""

import sys
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np

from mathkern.fusion.graph import F_ORDER, layout_of
from mathkern.fusion.session import HANDLES
from mathkern.fusion.shells import Shell

_ARRAYS = Shell, np.ndarray


def are_complex(factors: tuple[Any, ...]) -> bool:
    """Whether they are plain, and the second is a complex array."""
    left, right = factors
    is_plain = type(left) in _ARRAYS or issubclass(type(left), (complex, np.number))
    return type(right) in _ARRAYS and right.dtype.kind == "c" and is_plain


def holders(factors: tuple[Any, ...]) -> list[int]:
    return [sys.getrefcount(x) - (id(x) in HANDLES) for x in factors]


class _Counter:
    """It holds the factors just as a stand-in's methods do, so it counts what temporaries have."""

    def __mul__(self, *others: Any) -> Any:
        operands = self, *others
        return holders(operands)

    def __rmul__(self, *others: Any) -> Any:
        operands = *others, self
        return holders(operands)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        return holders(operands)


def in_numpys_order(counts: list[int], factors: tuple[Any, ...], frame: FrameType) -> Any:
    """`counts` are their `holders`, and `frame` is at the operator."""
    left, right = (_Counter() if type(x) is Shell else x for x in factors)
    twins = [np.empty(1) if type(x) is np.ndarray else x for x in (right, left)]
    del left, right
    least = twins.pop() * twins.pop()
    # Since Python 3.14, the stack may borrow a variable's reference.
    named = [*map(id, frame.f_locals.values())] if sys.version_info >= (3, 14) else []
    kinds = [
        _kind(x, count <= fewest and id(x) not in named)
        for x, count, fewest in zip(factors, counts, least, strict=True)
    ]
    return factors[::-1] if _reuses_the_second(*kinds) else factors


def _kind(x: Any, is_alone: bool) -> Any:
    if type(x) not in _ARRAYS:
        return type(x)
    handle, shape = HANDLES.get(id(x)), x.shape
    array = handle.node.array if handle else x
    is_owner = array is None or (array.base is None and array.flags.writeable)
    is_temporary = is_alone and is_owner and not (handle and handle.original is not None)
    return shape, x.dtype, handle.node.layout if handle else layout_of(x), is_temporary


@lru_cache(maxsize=256)
def _reuses_the_second(*kinds: Any) -> bool:
    def twin(kind: Any) -> Any:
        if type(kind) is not tuple:
            return kind(0)
        shape, dtype, layout, is_temporary = kind
        array = np.zeros(shape, dtype, "F" if layout is F_ORDER else "C")
        return array if is_temporary else array[...]

    twins = [twin(kind) for kind in kinds[::-1]]
    second = id(twins[0])
    return id(twins.pop() * twins.pop()) == second
