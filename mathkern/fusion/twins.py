"""Which of mathkern's functions a ufunc stands for, be it ours, NumPy's or SciPy's."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

import mathkern
from mathkern.catalogue import FUNCTIONS, OTHER_NAMES
from mathkern.compiler.promotion import RULES, Rules, numpy_twin
from mathkern.formats import format_of


def is_numpys(ufunc: np.ufunc) -> bool:
    return numpy_twin(ufunc.__name__) is ufunc


def rules_of(ufunc: np.ufunc) -> Rules | None:
    """Of our ufunc, or of the one whose loops the patches would put into this."""
    if ufunc in RULES:
        return RULES[ufunc]
    name = ufunc.__name__
    if not (is_numpys(ufunc) or getattr(sys.modules.get("scipy.special"), name, None) is ufunc):
        return None
    usual = {function.usual: function.name for function in FUNCTIONS.values()}
    name = usual.get(f"scipy.special.{name}") or OTHER_NAMES.get(name, name)
    return RULES[getattr(mathkern, name)] if name in FUNCTIONS else None


def as_patched(operation: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call an operation at once, for the bits that it has under the patches."""
    types: list[Any] = [getattr(argument, "dtype", type(argument)) for argument in arguments]
    return _stand_in(operation, *types)(*arguments, **options)


@lru_cache(maxsize=None, typed=True)
def _stand_in(operation: Callable[..., Any], *types: Any) -> Callable[..., Any]:
    if not isinstance(operation, np.ufunc) or not (rules := rules_of(operation)):
        return operation
    are_known = all(isinstance(each, np.dtype) or each in (int, float) for each in types)
    if operation is rules.ufunc or is_numpys(operation) or not are_known:
        return rules.ufunc
    dtypes = Rules(operation, rules.function).resolve(types)  # SciPy promotes in its own way
    return partial(rules.ufunc, signature=dtypes) if format_of(dtypes[0]) else operation
