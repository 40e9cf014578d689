"""Constants that adapt to the other arguments, so that `power(x, 2.5)` keeps a float32 x's type.

NumPy treats Python's numbers so. Numba takes a float constant for float64, and in a parallel array
expression an integer for int64. So, before types are inferred, those given to mathkern are marked.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir
from numba.core.rewrites.registry import Rewrite

from mathkern.jit.internals import MarkedFloat, MarkedInt

_MARKED: dict[type, type] = {float: MarkedFloat, int: MarkedInt}
_FOLDED = operator.neg, operator.add, operator.sub, operator.mul, operator.truediv


class Marking:
    """The methods of a rewrite. numba-cuda has its own base class for one, and its own `ir`."""

    ir: Any = ir

    def match(self, function: Any, block: Any, *_: Any) -> bool:
        self.block, self.found = block, list(_constant_arguments(function, block, self.ir))
        return bool(self.found)

    def apply(self) -> Any:
        for statement, position, value in self.found:
            marked = self.block.scope.make_temp(statement.loc)
            literal = self.ir.Global("literal", value, marked.loc)
            definition = self.ir.Assign(literal, marked, marked.loc)
            self.block.body.insert(self.block.body.index(statement), definition)
            arguments = list(statement.value.args)
            arguments[position] = marked
            statement.value.args = arguments
        return self.block


class MarkConstants(Marking, Rewrite):
    pass


def constant(function: Any, variable: Any) -> object:
    """A variable's value, or None. Numba's inference stops short of `-np.pi` or `1 / GAMMA`."""
    try:
        definition = function.get_definition(variable)
        if getattr(definition, "op", None) not in ("unary", "binop"):
            return function.infer_constant(variable)
        operands = []
        for operand in definition.list_vars():
            operands.append(constant(function, operand))
            if type(operands[-1]) not in _MARKED:
                return None
        return definition.fn(*operands) if definition.fn in _FOLDED else None
    except Exception:  # whatever the reason, it is then typed as Numba would type it
        return None


def _constant_arguments(function: Any, block: Any, ir: Any) -> Iterator[tuple[Any, int, object]]:
    for statement in block.find_insts(ir.Assign):
        call = statement.value
        if isinstance(call, ir.Expr) and call.op == "call" and len(call.args) > 1:
            callee = constant(function, call.func)
            if isinstance(callee, np.ufunc) and getattr(callee, "__module__", "") == "mathkern":
                for position, argument in enumerate(call.args):
                    if type(value := constant(function, argument)) in _MARKED:
                        yield statement, position, _MARKED[type(value)](value)
