"""The short list of operations that can wait for a loop, each with the types that NumPy picks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mathkern.catalogue import Function
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import RULES, numpy_twin
from mathkern.formats import BFLOAT16, DType, format_of, is_real, part_format
from mathkern.patches import local
from mathkern.patches.counterparts import in_numpy

FUNCTION_WEIGHT, ITERATING_WEIGHT = 16, 200
"""About so many operators take as long to compile as an elementary function, and as any other."""

COMPARISONS = "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"
CHOOSING = "maximum", "minimum", "fmax", "fmin", "clip"
"""Between two zeros, their choice depends on the processor, and even on the place in an array."""
LOGIC = "bitwise_and", "bitwise_or", "bitwise_xor", "invert"
_ARITHMETIC = "add", "subtract", "multiply", "square", "negative", "positive", "absolute"
_ON_REALS = (
    *(*COMPARISONS, *_ARITHMETIC, "conjugate", "sign", "floor", "ceil", "trunc"),
    *(*CHOOSING, "isnan", "isinf", "isfinite"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
)
EXACT = {
    "f": (
        *(*_ON_REALS, "divide", "reciprocal", "sqrt", "fabs", "rint"),
        *("copysign", "signbit", "nextafter", "heaviside"),
    ),
    "i": (*_ON_REALS, *LOGIC, "floor_divide", "remainder", "fmod", "left_shift", "right_shift"),
    "c": (*_ARITHMETIC, "divide", "conjugate"),
}
"""NumPy's ufuncs that need no kernel, for floats, for integers and booleans, and for complex."""

_EXACT_IN_16_BITS = *COMPARISONS, *_ARITHMETIC, "divide", "sqrt", "isnan", "isinf", "isfinite"
"""For the others, NumPy and ml_dtypes have their own ways with zeros and NaNs."""

_BOOL, _INT64 = np.dtype(bool), np.dtype(np.int64)


@dataclass(frozen=True, eq=False)
class Step:
    function: Callable[..., Any]
    takes: tuple[DType, ...]
    """What the operands are converted to."""
    gives: tuple[DType, ...]
    constant: Any = None
    """What is compiled in: a common exponent, a type, or that `clip` has numbers for bounds."""
    result: int = 0
    """Which of the function's results this is."""
    loop: Loop | None = None
    """Whose kernel computes it, if it is one of mathkern's functions."""
    choosers: local.Choosers | None = None
    """Those that chose it."""

    @cached_property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def dtype(self) -> DType:
        return self.gives[self.result]

    @cached_property
    def weight(self) -> int:
        if not self.loop:
            return 4 if self.takes[-1].kind == "c" else 1
        function = self.loop.function
        iterates = isinstance(function, Function) and function.float64_bound
        return ITERATING_WEIGHT if iterates else FUNCTION_WEIGHT * max(self.loop.parts)

    @cached_property
    def passes(self) -> float:
        """Its time in NumPy, where a float64 sum takes 1. `where` has no vector loop."""
        return 8 if self.function is np.where else 0.5 if self.dtype == np.float32 else 1

    @cached_property
    def is_platform_dependent(self) -> bool:
        """Whether NumPy's bits vary with the processor, so that ours must first be compared."""
        if self.function is astype:
            return self.takes[0].kind not in "biu" and self.dtype.kind in "iu"
        return self.name in {"c": _ROUNDED_TWICE, "f": CHOOSING}.get(self.takes[0].kind, ())

    def __call__(self, *operands: Any) -> Any:
        """By NumPy, on its own."""
        if self.function in (astype, fill, empty):
            return self.function(*operands, self.dtype)
        results = self.function(*operands)
        return results if len(self.gives) == 1 else results[self.result]

    def __reduce__(self) -> Any:
        return Step, (self.function, self.takes, self.gives, self.constant, self.result)


_ROUNDED_TWICE = "multiply", "square", "divide", "absolute"


def astype(x: Any, dtype: DType) -> Any:
    return x.astype(dtype)


def fill(x: Any, number: Any, dtype: DType) -> Any:
    return np.full_like(x, number, dtype)


def empty(x: Any, dtype: DType) -> Any:
    return np.empty_like(x, dtype)


def has_lanes(dtype: DType) -> bool:
    return dtype.isnative and (is_real(dtype) or part_format(dtype) is not None)


@lru_cache(maxsize=4096, typed=True)
def steps_for(
    function: Any, constant: Any, choosers: local.Choosers | None, *types: Any
) -> tuple[Step, ...]:
    """A step for each result, or none if the operation is not on the list.

    A type is a dtype, or `int`, `float` or `complex` for one of Python's numbers. There are no
    `choosers` away from the CPU, where there is no plain function to agree with either.
    """
    if not all(isinstance(each, type) or has_lanes(each) for each in types):
        return ()
    try:
        takes, gives = _resolve(function, constant, types)
    except TypeError:  # which NumPy will raise again
        return ()
    dtypes = (*takes, *gives)
    if not all(map(has_lanes, dtypes)) or not (choosers or all(map(is_real, dtypes))):
        return ()
    loop = _kernel_loop(function, dtypes, choosers) if isinstance(function, np.ufunc) else None
    if not (loop or _is_exact(function, constant, takes, gives[0], bool(choosers))):
        return ()
    results = range(len(gives))
    return tuple(Step(function, takes, gives, constant, k, loop, choosers) for k in results)


def _resolve(
    function: Any, constant: Any, types: tuple[Any, ...]
) -> tuple[tuple[DType, ...], tuple[DType, ...]]:
    if function in (astype, fill, empty):
        return (types[0], constant)[: len(types)], (constant,)
    if function is np.where:
        common = np.result_type(*(each() if isinstance(each, type) else each for each in types[1:]))
        return (_BOOL, common, common), (common,)
    dtypes = function.resolve_dtypes((*types, *[None] * function.nout))
    takes, gives = dtypes[: function.nin], dtypes[function.nin :]
    is_with_int = function.__name__ in COMPARISONS and any(each is int for each in types)
    if is_with_int and takes[0].kind in "iu" and np.can_cast(takes[0], _INT64):
        takes = _INT64, _INT64  # Python's integer need not fit the array's type
    return takes, gives


def _kernel_loop(
    ufunc: np.ufunc, dtypes: tuple[DType, ...], choosers: local.Choosers | None
) -> Loop | None:
    if ufunc in RULES:
        return RULES[ufunc].loop(dtypes)
    if format_of(dtypes[0]) is BFLOAT16 and not choosers and ufunc in in_numpy():
        return Loop.serving(in_numpy()[ufunc], dtypes)  # on the CPU, it would be ml_dtypes' own
    return local.loop_of(ufunc, dtypes, choosers or local.ORDINARY)


def _is_exact(
    function: Any, constant: Any, takes: tuple[DType, ...], gives: DType, is_on_cpu: bool
) -> bool:
    first, name = takes[0], function.__name__
    if function is astype:
        if first.kind == "c" or (gives.name == BFLOAT16.name and first.kind in "iu"):
            return gives.kind == "c"
        is_truncated = first.kind not in "biu" and gives.kind in "iu"
        return not is_truncated or (first.itemsize > 2 and gives.name not in ("uint32", "uint64"))
    if not isinstance(function, np.ufunc):
        return True
    if len(set(takes)) > 1 or not (function is numpy_twin(name) or function in RULES):
        return False
    if first.kind in "biu":
        return name in EXACT["i"] or (name == "power" and type(constant) is int and constant >= 0)
    if first.itemsize == 2:
        return name in (_EXACT_IN_16_BITS if is_on_cpu else EXACT["f"]) and name != "nextafter"
    return name in EXACT[first.kind]
