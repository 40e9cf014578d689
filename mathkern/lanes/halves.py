"""The 16-bit formats. They are stored as integers, and their values travel in float32 lanes.

bfloat16 is the upper half of a float32. float16 is converted by an instruction or, on an x86 with
none, by arithmetic here: LLVM would call a helper that may not be linked.
"""

import math
from collections.abc import Sequence

from llvmlite import ir

from mathkern.formats import BFLOAT16, FLOAT16, FLOAT32, Format
from mathkern.lanes.arithmetic import convert, copysign, flip_sign, maximum, minimum, select
from mathkern.lanes.fields import binade, is_nan
from mathkern.lanes.scope import INT32, Scope
from mathkern.lanes.target import primitive
from mathkern.lanes.values import Bits, Lanes

STORED = ir.IntType(16)

_SPARE_BITS = FLOAT32.precision - FLOAT16.precision
_REBIAS = 2.0 ** (FLOAT32.max_exponent - FLOAT16.max_exponent)


def decode(scope: Scope, registers: Sequence[ir.Value], format: Format) -> Lanes:
    """The values of stored floats."""
    if _is_native(scope, format):
        halves = scope.cast("bitcast", registers, ir.HalfType())
        return Lanes(scope, FLOAT32, scope.cast("fpext", halves, ir.FloatType()))
    stored = Bits(scope, FLOAT32, scope.cast("zext", registers, INT32))
    if format is BFLOAT16:
        return (stored << 16).as_float()
    fields = (stored & ~format.sign_mask) << _SPARE_BITS
    size = fields.as_float() * _REBIAS  # exact, for subnormals too
    size = select(size > format.max, (fields | FLOAT32.exponent_mask).as_float(), size)
    return flip_sign(size, stored << 16)


def encode(x: Lanes, format: Format) -> list[ir.Value]:
    """The stored form of values that the format holds exactly."""
    scope = x.scope
    if _is_native(scope, format):
        halves = scope.cast("fptrunc", x.registers, ir.HalfType())
        return scope.cast("bitcast", halves, STORED)
    stored = x.bits >> 16
    if format is FLOAT16:
        fields = (x * (1 / _REBIAS)).bits >> _SPARE_BITS
        stored = (stored & format.sign_mask) | (fields & (format.sign_mask - 1))
    return scope.cast("trunc", stored.registers, STORED)


@primitive
def nearest(x: Lanes, format: Format) -> Lanes:
    """Round float32 lanes to the values of a 16-bit format, with ties to even."""
    if _is_native(x.scope, format):  # LLVM drops the way back if `encode` is all that follows
        return decode(x.scope, encode(x, format), format)
    if format is BFLOAT16:
        carried = x.bits + 0x7FFF + ((x.bits >> 16) & 1)
        return select(is_nan(x), math.nan, (carried & -0x10000).as_float())
    size = minimum(abs(x), 2 * format.max)
    # Its ULP is the float16's.
    shifter = binade(maximum(size, format.min_normal)) * 2.0**_SPARE_BITS
    size = (size + shifter) - shifter
    return copysign(select(size > format.max, math.inf, size), x)


def nearest_from_any(x: Lanes, format: Format) -> Lanes:
    """`nearest`, from float64 lanes too. On the way, an inexact float32 is made odd, so that it
    cannot pass for a midpoint. ml_dtypes takes no such care, and bfloat16 follows it."""
    single = convert(x, FLOAT32)
    if x.format.bits == 64 and format is FLOAT16:
        back = convert(single, x.format)
        toward_zero = select(abs(back) > abs(x), single.bits - 1, single.bits)
        single = select((back < x) | (back > x), (toward_zero | 1).as_float(), single)
    return nearest(single, format)


def _is_native(scope: Scope, format: Format) -> bool:
    return format is FLOAT16 and scope.target.converts_float16
