"""The values that kernels compute with. Their operators emit LLVM IR, with no fast-math flag.

A value spans as many registers as its lanes need, and an operation is emitted for each in turn,
so that independent chains are interleaved. A literal takes the type of the lanes that it meets.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NoReturn, Self

from llvmlite import ir

from mathkern.formats import Format
from mathkern.lanes.scope import BOOL, Scope, splat


def float_type(format: Format) -> ir.Type:
    return {32: ir.FloatType(), 64: ir.DoubleType()}[format.bits]


@dataclass(frozen=True, eq=False)
class Vector:
    scope: Scope
    format: Format
    registers: Sequence[ir.Value]

    @property
    def type(self) -> ir.VectorType:
        """The type of one register."""
        return self.registers[0].type

    def like(self, value: Self | float) -> Self:
        """A literal in every lane; lanes pass through."""
        if not isinstance(value, Vector):
            return self.holding([splat(self.type, value)] * len(self.registers))
        if type(value) is not type(self) or value.format != self.format:
            raise TypeError(f"cannot mix {self!s} with {value!s}")
        return value

    def holding(self, registers: Sequence[ir.Value]) -> Self:
        return type(self)(self.scope, self.format, registers)

    def each(self, emit: Callable[..., ir.Value], *others: Self | float) -> list[ir.Value]:
        """Emit an operation once for each register."""
        operands = [self.registers, *(self.like(other).registers for other in others)]
        return [emit(*registers) for registers in zip(*operands, strict=True)]

    def instruction(self, name: str, *others: Self | float) -> Self:
        return self.holding(self.each(getattr(self.scope.builder, name), *others))

    def intrinsic(self, name: str, *others: Self | float) -> Self:
        return self.holding(self.each(partial(self.scope.intrinsic, name), *others))

    def __str__(self) -> str:
        return f"{self.format.name} {type(self).__name__}"

    def __bool__(self) -> NoReturn:
        raise TypeError("lanes have no truth value while compiling: use select() or amend()")


@dataclass(frozen=True, eq=False)
class Mask(Vector):
    """A truth value in each lane."""

    summary: Sequence[ir.Value] = ()
    """Cheaper registers that have a true lane if the mask does, and seldom otherwise."""

    @property
    def witnesses(self) -> Sequence[ir.Value]:
        return self.summary or self.registers

    def like(self, value: Self | float) -> Self:
        if isinstance(value, Mask):  # it may come from lanes of another size
            return self.holding(self.scope.regroup(value.registers, self.type.count))
        return super().like(value)

    def __and__(self, other: Mask) -> Mask:
        return Mask.instruction(self, "and_", other)

    def __or__(self, other: Mask) -> Mask:
        either = Mask.instruction(self, "or_", other)
        if (self.summary or other.summary) and self.type == other.type:
            return replace(either, summary=(*self.witnesses, *other.witnesses))
        return either

    def __invert__(self) -> Mask:
        return self.instruction("xor", True)


def everywhere(beside: Vector) -> Mask:
    """The mask that is true in all lanes."""
    true = splat(ir.VectorType(BOOL, beside.type.count), True)
    return Mask(beside.scope, beside.format, [true] * len(beside.registers))


class Ordered(Vector):
    comparison: ClassVar[str]
    """The builder's method for it."""

    def compare(self, operator: str, other: Self | float) -> Mask:
        emit = partial(getattr(self.scope.builder, self.comparison), operator)
        return Mask(self.scope, self.format, self.each(emit, other))

    def __lt__(self, other: Self | float) -> Mask:
        return self.compare("<", other)

    def __le__(self, other: Self | float) -> Mask:
        return self.compare("<=", other)

    def __gt__(self, other: Self | float) -> Mask:
        return self.compare(">", other)

    def __ge__(self, other: Self | float) -> Mask:
        return self.compare(">=", other)

    def __eq__(self, other: Any) -> Mask:  # type: ignore[override]
        return self.compare("==", other)

    def __ne__(self, other: Any) -> Mask:  # type: ignore[override]
        return ~self.compare("==", other)


def _integer_operator(name: str) -> Callable[[Bits, Bits | int], Bits]:
    return lambda left, right: left.instruction(name, right)


class Bits(Ordered):
    """Signed integers as wide as the format's floats. Arithmetic wraps, and `>>` brings in 0."""

    comparison = "icmp_signed"
    __add__, __sub__, __mul__ = map(_integer_operator, ("add", "sub", "mul"))
    __and__, __or__, __xor__ = map(_integer_operator, ("and_", "or_", "xor"))
    __lshift__, __rshift__ = map(_integer_operator, ("shl", "lshr"))

    def below_unsigned(self, limit: Bits | int) -> Mask:
        emit = partial(self.scope.builder.icmp_unsigned, "<")
        return Mask(self.scope, self.format, Bits.each(self, emit, limit))

    def as_float(self) -> Lanes:
        """The floats that have these bits."""
        cast = self.scope.cast("bitcast", self.registers, float_type(self.format))
        return Lanes(self.scope, self.format, cast)

    def shift_signed(self, places: Bits | int) -> Bits:
        """Shift right, keeping the sign. In 64 bits, AVX2 has no instruction for it."""
        return Bits.instruction(self, "ashr", places)

    def __rsub__(self, other: int) -> Bits:
        return self.like(other) - self


@dataclass(frozen=True, eq=False)
class Lanes(Ordered):
    """Floats of one format. Each operator rounds once, and `<`, `==` and so on fail for NaN."""

    comparison = "fcmp_ordered"
    absent: bool = False
    """A low part that is known to be zero while compiling. It drops out of sums and products."""

    @property
    def bits(self) -> Bits:
        cast = self.scope.cast("bitcast", self.registers, ir.IntType(self.format.bits))
        return Bits(self.scope, self.format, cast)

    def nothing(self) -> Lanes:
        """The absent low part of this format."""
        return replace(self.like(0.0), absent=True)

    def __add__(self, other: Operand) -> Lanes:
        other = Lanes.like(self, other)
        if self.absent or other.absent:
            return other if self.absent else self
        return Lanes.instruction(self, "fadd", other)

    def __sub__(self, other: Operand) -> Lanes:
        other = Lanes.like(self, other)
        if self.absent or other.absent:
            return self + -other
        return Lanes.instruction(self, "fsub", other)

    def __mul__(self, other: Operand) -> Lanes:
        other = Lanes.like(self, other)
        if self.absent or other.absent:
            return self.nothing()
        return Lanes.instruction(self, "fmul", other)

    def __truediv__(self, other: Operand) -> Lanes:
        return self if self.absent else Lanes.instruction(self, "fdiv", other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Lanes:
        return self.like(other) / self

    def __neg__(self) -> Lanes:
        return self if self.absent else self.instruction("fneg")

    def __abs__(self) -> Lanes:
        return self if self.absent else self.intrinsic("fabs")


Operand = Lanes | float
