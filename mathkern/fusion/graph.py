"""What a formula computes, with NumPy's type for every value, and no data.

Nodes are made by cached functions, so equal formulas are one object. A call that traces a known
formula only looks its nodes up, and what a formula repeats is computed once.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Any

import numpy as np

from mathkern.compiler.abi import MAX_OPERANDS
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Argument, numpy_twin
from mathkern.cuda.libraries import library_of
from mathkern.formats import FLOAT32, DType, dtype_named, format_of, is_real
from mathkern.fusion.twins import function_of, is_numpys, patched_loop

MAX_STEPS, MAX_KERNELS = 500, 24
"""In one loop, which then takes about a second to compile."""

COMPARISONS = np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal

_BOOL, _INT64, _FLOAT64 = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)


class Kind(Enum):
    NUMBER = auto()
    ARRAY = auto()
    GPU_ARRAY = auto()
    CONTAINER = auto()  # a Series, say, which takes ufuncs to the arrays within it
    OTHER = auto()  # what gives operations a meaning of its own, as a masked array does


@dataclass(frozen=True, eq=False)
class Input:
    slot: int
    """Its place among the values that a call has met."""
    kind: Kind
    dtype: Argument
    has_dtype: bool = True
    """A table has one for each column, and is traced again with those."""


@dataclass(frozen=True, eq=False)
class Literal:
    """What is compiled in: a common exponent, a type to convert to, or which result to take."""

    value: Any

    @property
    def dtype(self) -> Any:
        return type(self.value)


@dataclass(frozen=True, eq=False)
class Step:
    operation: Callable[..., Any]
    operands: tuple["Node", ...]
    takes: tuple[DType, ...]
    """What the operands are converted to. A type or an index, which comes last, has no entry."""
    gives: tuple[DType, ...]
    loop: Loop | None = None
    """Whose kernel computes it, if it is one of mathkern's functions."""

    @property
    def dtype(self) -> DType:
        return self.gives[0]


Node = Input | Literal | Step


class TooLargeError(Exception):
    """One loop cannot hold the formula."""


def refusal(what: str, advice: str) -> TypeError:
    return TypeError(f"mathkern.fuse cannot fuse {what}: {advice}")


def astype(x: Any, dtype: DType) -> Any:
    return x.astype(dtype)


def number_type(taken: DType) -> DType:
    """How a number reaches a step. float64 holds every format, and NumPy passes it quickest."""
    return _FLOAT64 if format_of(taken) else taken


literal = lru_cache(maxsize=None, typed=True)(Literal)


@cache
def input_node(slot: int, cls: type, dtype: Any) -> Input:
    """For a value of this class, and with this `dtype` attribute or None."""
    if cls in (int, float):
        return Input(slot, Kind.NUMBER, cls)
    if library_of(cls):
        kind, dtype = Kind.GPU_ARRAY, dtype_named(str(dtype).removeprefix("torch."))
    elif issubclass(cls, np.generic):
        kind = Kind.NUMBER
    elif issubclass(cls, np.ndarray):
        is_plain = all(getattr(cls, name) is getattr(np.ndarray, name) for name in _MEANINGS)
        kind = Kind.ARRAY if is_plain else Kind.OTHER
    else:
        kind = Kind.CONTAINER if cls.__module__.partition(".")[0] in _LIBRARIES else Kind.OTHER
    if not isinstance(dtype, np.dtype):
        return Input(slot, kind, _FLOAT64, has_dtype=False)
    if not is_real(dtype):
        raise refusal(f"{dtype} values", "it takes floats of up to 64 bits, integers and booleans")
    return Input(slot, kind, np.dtype(dtype.name))  # in the processor's byte order


_MEANINGS = "__array_ufunc__", "__mul__"
"""A subclass that overrides neither, such as `np.memmap`, computes as an array does."""

_LIBRARIES = "pandas", "xarray", "dask"
"""Those that ask no more of a ufunc than a `containers.Program` has."""


@cache
def step(operation: Callable[..., Any], *operands: Node) -> Step:
    made = _typed(operation, operands)
    if operation is not operator.getitem and not fits([made]):
        raise TooLargeError
    return made


def fits(results: list[Step]) -> bool:
    nodes = in_order(results)
    steps = [node for node in nodes if isinstance(node, Step)]
    return (
        sum(isinstance(node, Input) for node in nodes) + len(results) <= MAX_OPERANDS
        and len(steps) <= MAX_STEPS
        and sum(node.loop is not None for node in steps) <= MAX_KERNELS
    )


def in_order(results: Iterable[Node]) -> list[Node]:
    """All that the results depend on, each after its operands."""
    done: dict[Node, None] = {}
    waiting = list(results)[::-1]
    while waiting:
        node = waiting[-1]
        operands = node.operands if isinstance(node, Step) else ()
        if missing := [operand for operand in operands if operand not in done]:
            waiting += missing[::-1]
        else:
            done[waiting.pop()] = None
    return list(done)


def _typed(operation: Any, operands: tuple[Any, ...]) -> Step:
    first, last = operands[0], operands[-1]
    if operation is operator.getitem:
        return Step(operation, operands, (), (first.gives[last.value],))
    if operation is np.copy:
        return Step(operation, operands, (first.dtype,), (first.dtype,))
    if operation is astype:
        if not is_real(last.value) or (last.value.kind in "iu" and first.dtype.kind not in "biu"):
            raise refusal(f"astype({last.value}) of {first.dtype}", "convert the result instead")
        return Step(operation, operands, (np.dtype(first.dtype),), (last.value,))
    if operation is np.where:
        common = _common_type(operands[1:])
        return Step(operation, operands, (_BOOL, common, common), (common,))
    if operation is np.clip:
        common = _common_type(operands)
        return Step(operation, operands, (common,) * 3, (common,))
    if operation is operator.pow:  # NumPy's ** has two shortcuts that differ from its power
        exponent = last.value if isinstance(last, Literal) else None
        if type(exponent) is int and exponent == 2:
            return step(np.square, first)
        is_root = type(exponent) is float and exponent == 0.5 and first.dtype.kind == "f"
        return step(np.sqrt, first) if is_root else step(np.power, first, last)
    return _typed_ufunc(operation, operands)


def _common_type(operands: Iterable[Node]) -> DType:
    types = (node.dtype for node in operands)
    return np.result_type(*(each() if isinstance(each, type) else each for each in types))


def _typed_ufunc(ufunc: np.ufunc, operands: tuple[Node, ...]) -> Step:
    if ufunc.signature or not (function_of(ufunc) or is_numpys(ufunc)):
        raise unknown(ufunc.__name__)
    given = [node.dtype for node in operands]
    dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    takes, gives = dtypes[: ufunc.nin], dtypes[ufunc.nin :]
    if ufunc in COMPARISONS and takes[0].kind in "iu":
        if takes[0] != takes[1]:
            raise refusal("a comparison of uint64 with signed integers", "give both one type")
        if any(each is int for each in given) and np.can_cast(takes[0], _INT64):
            takes = _INT64, _INT64  # Python's integer need not fit the array's type
    # 16-bit floats are computed in float32.
    widened = tuple(FLOAT32.dtype if d.itemsize == 2 and format_of(d) else d for d in dtypes)
    if loop := patched_loop(ufunc, widened):
        return Step(ufunc, operands, takes, gives, loop)
    return Step(numpy_twin(ufunc.__name__) or ufunc, operands, takes, gives)


def unknown(name: str) -> TypeError:
    advice = "call it outside the fused function, and pass its result in or apply it afterwards"
    return refusal(f"{name}, which is not among its elementwise functions", advice)
