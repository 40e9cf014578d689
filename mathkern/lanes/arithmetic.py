"""The primitives that are not operators. Each gives the same bits on every target."""

from typing import TypeVar

from llvmlite import ir

from mathkern.formats import FLOAT32, WIDE, Format
from mathkern.lanes.target import primitive
from mathkern.lanes.values import Bits, Lanes, Mask, Operand, Ordered, Vector, float_type

Value = TypeVar("Value", bound=Vector)
Number = TypeVar("Number", bound=Ordered)


def _as_lanes(*operands: Operand) -> list[Lanes]:
    model = next(operand for operand in operands if isinstance(operand, Lanes))
    return [model.like(operand) for operand in operands]


def fma(a: Operand, b: Operand, c: Operand) -> Lanes:
    """a*b + c, rounded once. Nothing else is ever fused."""
    a, b, c = _as_lanes(a, b, c)
    if a.absent or b.absent or c.absent:
        return a * b + c
    return fused(a, b, c)


@primitive
def fused(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return a.intrinsic("fma", b, c)


def sqrt(x: Lanes) -> Lanes:
    return x.intrinsic("sqrt")


@primitive
def sqrt_of_normal(x: Lanes) -> Lanes:
    """`sqrt`, for a kernel that has little else to do. x is finite and far from subnormal."""
    return sqrt(x)


def rint(x: Lanes) -> Lanes:
    return x.intrinsic("rint")


def floor(x: Lanes) -> Lanes:
    return x.intrinsic("floor")


def trunc(x: Lanes) -> Lanes:
    return x.intrinsic("trunc")


def select(mask: Mask, if_true: Value | float, if_false: Value | float) -> Value:
    """Choose lane by lane. Two literals become floats of the format that the mask came from."""
    vectors = [value for value in (if_true, if_false) if isinstance(value, Vector)]
    if len(vectors) == 2 and all(isinstance(v, Lanes) and v.absent for v in vectors):
        return vectors[0]
    model: Value = vectors[0] if vectors else _floats_beside(mask)  # type: ignore[assignment]
    conditions = mask.scope.regroup(mask.registers, model.type.count)
    choices = (conditions, model.like(if_true).registers, model.like(if_false).registers)
    return model.holding([mask.scope.builder.select(*c) for c in zip(*choices, strict=True)])


def _floats_beside(mask: Mask) -> Lanes:
    zeros = ir.VectorType(float_type(mask.format), mask.type.count)(None)
    return Lanes(mask.scope, mask.format, [zeros] * len(mask.registers))


def minimum(x: Number, limit: Number | float) -> Number:
    """The lesser. A NaN in `x` is passed on, and one in `limit` is ignored."""
    return select(x > limit, limit, x)


def maximum(x: Number, limit: Number | float) -> Number:
    """The greater. A NaN in `x` is passed on, and one in `limit` is ignored."""
    return select(x < limit, limit, x)


def clamp(x: Number, lowest: Number | float, highest: Number | float) -> Number:
    return minimum(maximum(x, lowest), highest)


def copysign(magnitude: Operand, sign: Lanes) -> Lanes:
    return sign.like(magnitude).intrinsic("copysign", sign)


@primitive
def give_sign(x: Lanes, sign: Lanes) -> Lanes:
    """`copysign`, for an x whose sign bit is clear or is right already."""
    return copysign(x, sign)


def flip_sign(x: Operand, by: Lanes | Bits) -> Lanes:
    """-x where the top bit of `by` is set."""
    bits = by.bits if isinstance(by, Lanes) else by
    return (bits.as_float().like(x).bits ^ (bits & by.format.sign_mask)).as_float()


def has_sign_bit(x: Lanes) -> Mask:
    return x.bits < 0


@primitive
def to_float(n: Bits) -> Lanes:
    """Convert integers, which must be below a quarter of 2**precision."""
    return Lanes(n.scope, n.format, n.scope.cast("sitofp", n.registers, float_type(n.format)))


def to_integer(x: Lanes) -> Bits:
    """Round to nearest, for floats below a quarter of 2**precision."""
    shifter = x.like(x.format.shifter)
    return (x + shifter).bits - shifter.bits


def convert(x: Lanes, format: Format) -> Lanes:
    """The nearest floats of another format."""
    if format.bits == x.format.bits:
        return Lanes(x.scope, format, x.registers)
    scope, resize = x.scope, "fpext" if format.bits > x.format.bits else "fptrunc"
    converted = scope.cast(resize, scope.regroup(x.registers, scope.width(64)), float_type(format))
    return Lanes(scope, format, scope.regroup(converted, scope.width(format.bits)))


def widen(x: Lanes) -> Lanes:
    return convert(x, WIDE)


def narrow(x: Lanes) -> Lanes:
    return convert(x, FLOAT32)
