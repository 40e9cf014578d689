"""NumPy's ufunc, with the result types that its own functions have for a type checker."""

from typing import Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Arrays = TypeVar("_Arrays")

class _Ufunc(np.ufunc, Generic[_Arrays]):  # type: ignore[misc, unused-ignore]
    @overload
    def __call__(self, *inputs: complex | np.generic, **options: Any) -> Any: ...
    @overload
    def __call__(self, *operands: ArrayLike, **options: Any) -> _Arrays: ...
    @overload
    def __call__(self, *operands: Any, **options: Any) -> Any: ...

OneResult = _Ufunc[NDArray[Any]]
TwoResults = _Ufunc[tuple[NDArray[Any], NDArray[Any]]]
