"""The loop behind each name in LLVM's text, which can hold no object.

A function from Numba's cache may call a form that this process has never declared. So every loop
that compiled code could call is entered here, whether or not it has been asked for.
"""

from functools import cache
from itertools import product

import numpy as np

from mathkern.catalogue import MEASURED
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.operation import Operation

_loops: dict[str, Loop] = {}


def enter(loop: Loop) -> None:
    _loops[str(loop)] = loop


@cache
def enter_all(function: Operation) -> None:
    for choices in product((FLOAT32, FLOAT64), (np.int32, np.int64), (False, True)):
        enter(Loop.of(function, *choices))


def loop_named(name: str) -> Loop:
    if name not in _loops:
        for function in MEASURED.values():
            enter_all(function)
    if name not in _loops:
        raise LookupError(f"compiled code calls {name}, which mathkern does not know")
    return _loops[name]
