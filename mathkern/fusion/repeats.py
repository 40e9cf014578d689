"""Repeating a traced call without its function, where that could only do the same again.

It could if its code does nothing but compute, all that it reads is as before, and it saw no
element of an array. Whatever is not plainly so has no key, and is traced.
"""

import dis
import math
import sys
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from mathkern.compiler.promotion import RULES
from mathkern.fusion.formula import Formula
from mathkern.fusion.graph import Node
from mathkern.fusion.operations import leaf
from mathkern.fusion.reach import ATTRIBUTE_READS
from mathkern.fusion.session import Session
from mathkern.patches import local

_COMPUTING = (
    *("RESUME", "NOP", "NOT_TAKEN", "EXTENDED_ARG", "COPY", "SWAP", "PUSH_NULL", "POP_TOP"),
    *("LOAD_FAST", "STORE_FAST", "LOAD_CONST", "LOAD_SMALL_INT", "LOAD_DEREF"),
    *("BINARY_OP", "COMPARE_OP", "UNARY_", "TO_BOOL", "BUILD_TUPLE", "UNPACK_SEQUENCE"),
    *("PRECALL", "KW_NAMES", "CALL", "POP_JUMP", "JUMP", "RETURN_VALUE", "RETURN_CONST"),
)
"""How the names of the harmless instructions begin."""

_PURE = (
    *(abs, min, max, float, int, np.float32, np.float64),
    *(value for name, value in vars(math).items() if name[0] != "_"),
    *(np.where, np.clip, np.asarray, np.asanyarray, np.polyval, np.sinc, np.nan_to_num),
)
_PURE_IDS = {*map(id, _PURE)}
_NUMPY_NUMBERS = {np.dtype(code).type for code in "?efd" + np.typecodes["AllInteger"]}
_DEEPEST = 4
"""Helpers within helpers, and tuples within those."""


class Repeat(NamedTuple):
    formula: Formula
    places: list[int]
    """Of the formula's arrays, among the arguments."""
    numbers: list[Any]
    model: Node
    """It has the results' shape and layout."""
    is_tuple: bool

    def __call__(self, arguments: Sequence[Any]) -> Any:
        inputs = [arguments[k] for k in self.places] + self.numbers
        results = Session().evaluate(self.formula, inputs, self.model)
        return tuple(results) if self.is_tuple else results[0]


def key_of(function: Any, arguments: Sequence[Any], keywords: Sequence[str]) -> Hashable:
    """All that a call's steps and numbers depend on, or None. `arguments` has the keywords' too."""
    addresses = [*map(id, arguments)]
    try:
        key: list[Any] = [_described(function, _DEEPEST), *keywords]
        for x in arguments:
            if leaf(x):  # a trace would not see what is done to any other array
                first = addresses.index(id(x))  # an array may be given twice
                key.append((type(x), x.dtype, x.shape, getattr(x, "strides", None), first))
            else:
                key.append(_described(x, 1))
    except (LookupError, ValueError):  # the second, from an empty cell
        return None
    if special := sys.modules.get("scipy.special"):
        key += special.geterr().values()
    return *key, *np.geterr().values(), local.choosers()


def _described(x: Any, depth: int) -> Any:
    cls: type = type(x)
    if cls is float:
        return x.hex()  # which tells the two zeros apart
    if cls in (int, bool, str) or x is None:
        return cls, x
    if cls in _NUMPY_NUMBERS:
        return cls, x.tobytes()
    if id(x) in _PURE_IDS or (cls is np.ufunc and _is_known(x)):
        return x
    if depth and cls is tuple:
        return tuple, *[_described(item, depth - 1) for item in x]
    if depth and cls is FunctionType:
        return x.__code__, *[_described(value, depth - 1) for value in _read_by(x)]
    raise LookupError


def _is_known(ufunc: np.ufunc) -> bool:
    """Anyone else's may have side effects."""
    homes = (vars(sys.modules.get(name, np)) for name in ("numpy", "scipy.special"))
    return ufunc in RULES or any(home.get(ufunc.__name__) is ufunc for home in homes)


def _read_by(function: Any) -> Iterator[Any]:
    if (paths := _paths(function.__code__)) is None or type(function.__globals__) is not dict:
        raise LookupError
    for name, *attributes in paths:
        space = function.__globals__ if name in function.__globals__ else function.__builtins__
        value = space[name]
        for attribute in attributes:
            value = (vars(value) if type(value) is ModuleType else {})[attribute]
        yield value
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    yield function.__defaults__
    yield from (function.__kwdefaults__ or {}).items()


@lru_cache(maxsize=1024)
def _paths(code: CodeType) -> list[tuple[str, ...]] | None:
    """The globals that it reads, such as `("np", "exp")`. None if it may do more than compute."""
    paths: list[tuple[str, ...]] = []
    is_open = False
    for each in dis.get_instructions(code):
        if each.opname == "LOAD_GLOBAL":
            paths.append((each.argval,))
            is_open = True
        elif each.opname in ATTRIBUTE_READS and is_open and not each.is_jump_target:
            paths[-1] += (each.argval,)
        elif each.opname.startswith(_COMPUTING):
            is_open = False
        else:
            return None
    return list(dict.fromkeys(paths))
