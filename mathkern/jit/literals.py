"""Constants that adapt to the other arguments, so that `power(x, 2.5)` keeps a float32 x's type.

NumPy treats Python's numbers so. Numba takes a float constant for float64, and in a parallel array
expression an integer for int64. So, before types are inferred, those given to mathkern are marked.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir
from numba.core.errors import ConstantInferenceError
from numba.core.rewrites.registry import Rewrite

from mathkern.jit.internals import MarkedFloat, MarkedInt

_MARKED: dict[type, type] = {float: MarkedFloat, int: MarkedInt}


class MarkConstants(Rewrite):
    def match(self, function: Any, block: Any, *_: Any) -> bool:
        self.block, self.found = block, list(_constant_arguments(function, block))
        return bool(self.found)

    def apply(self) -> Any:
        for statement, position, value in self.found:
            marked = self.block.scope.make_temp(statement.loc)
            definition = ir.Assign(ir.Global("literal", value, marked.loc), marked, marked.loc)
            self.block.body.insert(self.block.body.index(statement), definition)
            arguments = list(statement.value.args)
            arguments[position] = marked
            statement.value.args = arguments
        return self.block


def _constant_arguments(function: Any, block: Any) -> Iterator[tuple[Any, int, object]]:
    def constant(variable: Any) -> object:
        try:
            return function.infer_constant(variable)
        except ConstantInferenceError:
            return None

    for statement in block.find_insts(ir.Assign):
        call = statement.value
        if isinstance(call, ir.Expr) and call.op == "call" and len(call.args) > 1:
            callee = constant(call.func)
            if isinstance(callee, np.ufunc) and getattr(callee, "__module__", "") == "mathkern":
                for position, value in enumerate(map(constant, call.args)):
                    if type(value) in _MARKED:
                        yield statement, position, _MARKED[type(value)](value)
