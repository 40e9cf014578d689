"""Which of mathkern's loops a ufunc runs under the patches, be it ours, NumPy's or SciPy's."""

import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

import mathkern
from mathkern.compiler import loader
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import RULES, Rules, numpy_twin
from mathkern.formats import DType
from mathkern.operation import Operation
from mathkern.patches.counterparts import in_numpy, in_scipy, scipy_loop
from mathkern.startup import first_use
from mathkern.ufuncs import capi, factory


def is_numpys(ufunc: np.ufunc) -> bool:
    return numpy_twin(ufunc.__name__) is ufunc


def function_of(ufunc: Any) -> Operation | None:
    if ufunc in RULES:
        return RULES[ufunc].function
    scipys = in_scipy() if "scipy.special" in sys.modules else {}
    return in_numpy().get(ufunc) or scipys.get(ufunc)


def patched_loop(ufunc: np.ufunc, dtypes: tuple[DType, ...]) -> Loop | None:
    if ufunc in RULES:
        return RULES[ufunc].loop(dtypes)
    function = function_of(ufunc)
    if function and not is_numpys(ufunc):
        is_uniform = len(set(dtypes)) == 1  # the loops of other rows take other operands
        return scipy_loop(ufunc, dtypes) if is_uniform else None
    return Loop.serving(function, dtypes) if function else None


def as_patched(operation: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call an operation at once, for the bits that it has under the patches."""
    types: list[Any] = [getattr(argument, "dtype", type(argument)) for argument in arguments]
    return _stand_in(operation, *types)(*arguments, **options)


@lru_cache(maxsize=None, typed=True)
def _stand_in(operation: Any, *types: Any) -> Any:
    function = function_of(operation)
    if not function or operation in RULES:
        return operation
    are_known = all(isinstance(each, np.dtype) or each in (int, float) for each in types)
    if operation is numpy_twin(function.name) or not are_known:
        return getattr(mathkern, function.name)  # which masked arrays and astropy know
    dtypes = Rules(operation, function).resolve(types)
    loop = patched_loop(operation, dtypes)
    return partial(ufunc_of(loop), signature=dtypes) if loop else operation


@cache
def ufunc_of(loop: Loop) -> Callable[..., Any]:
    """A ufunc of one row, which gives a loop NumPy's broadcasting and the runtime's threads."""
    return first_use(_make_ufunc, loop)


def _make_ufunc(loop: Loop) -> Callable[..., Any]:
    loader.in_default_mode(loader.loop_address)(loop)  # a refusal must come before `out` is touched
    row = factory.row(loop)
    added = [dtype.num for dtype in loop.dtypes if dtype.isbuiltin == 2]  # bfloat16
    built_in = tuple(np.dtype(np.uint16).num if n in added else n for n in row.types)
    table = [row._replace(types=built_in)]
    ufunc = capi.new_ufunc("a fused formula", "", len(loop.inputs), table, None)
    if not added:
        return ufunc
    capi.register_loop(ufunc, added[0], row)
    return partial(ufunc, signature=loop.dtypes)
