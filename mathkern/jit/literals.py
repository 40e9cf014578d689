"""Constants that adapt to the other arguments, so that `power(x, 2.5)` keeps a float32 x's type.

NumPy treats Python's numbers so. Numba takes a float constant for float64, and in a parallel array
expression an integer for int64. So, before types are inferred, those given to mathkern are marked.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite.ir import Constant, DoubleType
from numba.core import ir, types
from numba.core.rewrites.registry import Rewrite
from numba.extending import models, register_model

from mathkern.compiler.promotion import RULES
from mathkern.formats import DType

_NUMBERS = int, float
_FOLDED = operator.neg, operator.add, operator.sub, operator.mul, operator.truediv
_HIGHEST_POWER = 1100  # past the range of float64, and quick to compute


class MarkedInt(int):
    """A constant that Numba types as an `IntegerLiteral`."""


class MarkedFloat(float):
    """A constant that Numba types as a `FloatLiteral`."""


class FloatLiteral(types.Literal, types.Float):  # type: ignore[type-arg, unused-ignore]
    def __init__(self, value: float) -> None:
        self._literal_init(float(value))  # type: ignore[attr-defined]
        types.Number.__init__(self, f"Literal[float]({value!r})")
        self.bitwidth = 64  # type: ignore[misc]


_literal_types: dict[type, Any] = types.Literal.ctor_map
_literal_types[MarkedInt] = lambda value: types.IntegerLiteral(int(value))
_literal_types[MarkedFloat] = FloatLiteral
register_model(FloatLiteral)(lambda manager, _: models.FloatModel(manager, types.float64))


def python_type(given: Any) -> type[int] | type[float] | None:
    """What NumPy's promotion is to take an argument of this type for, if it is a constant."""
    if isinstance(given, FloatLiteral):
        return float
    return int if isinstance(given, types.IntegerLiteral) else None


def as_float64(written: Any, wanted: DType) -> Constant | None:
    """NumPy rounds a Python integer to float64 on its way to any other float."""
    is_converted = python_type(written) is int and wanted.kind not in "iu"
    return DoubleType()(float(written.literal_value)) if is_converted else None


def _marked(number: Any) -> MarkedInt | MarkedFloat:
    """Numba has no integer beyond 64 bits. NumPy too converts one to float64 first."""
    is_small = type(number) is int and number.bit_length() < 64 + (number > 0)
    return MarkedInt(number) if is_small else MarkedFloat(number)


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
            if isinstance(value, float) and arguments[position].is_temp:
                # Numba would refuse a huge integer, though nothing uses it any more.
                for written in self.block.find_insts(self.ir.Assign):
                    if written.target.name == arguments[position].name:
                        written.value = self.ir.Const(float(value), written.loc)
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
        operands: list[Any] = []
        for operand in definition.list_vars():
            operands.append(constant(function, operand))
            if type(operands[-1]) not in _NUMBERS:
                return None
        if definition.fn is operator.pow and abs(operands[1]) <= _HIGHEST_POWER:
            return operands[0] ** operands[1]
        return definition.fn(*operands) if definition.fn in _FOLDED else None
    except Exception:  # whatever the reason, it is then typed as Numba would type it
        return None


def _constant_arguments(function: Any, block: Any, ir: Any) -> Iterator[tuple[Any, int, Any]]:
    for statement in block.find_insts(ir.Assign):
        call = statement.value
        if isinstance(call, ir.Expr) and call.op == "call" and len(call.args) > 1:
            callee = constant(function, call.func)
            if isinstance(callee, np.ufunc) and callee in RULES:
                for position, argument in enumerate(call.args):
                    if type(value := constant(function, argument)) in _NUMBERS:
                        yield statement, position, _marked(value)
