"""Integers and truth values as arrays hold them, and NumPy's conversions between types.

An integer keeps its own width, so that it wraps as NumPy's does. A register holds as many of them
as it would of the floats that are at least as wide.
"""

from collections.abc import Sequence

from llvmlite import ir

from mathkern.formats import FLOAT32, FLOAT64, DType, Format, format_of
from mathkern.lanes import storage
from mathkern.lanes.arithmetic import convert, select
from mathkern.lanes.halves import nearest_from_any
from mathkern.lanes.scope import Scope
from mathkern.lanes.storage import working_format
from mathkern.lanes.values import Bits, Lanes, Mask, Vector, float_type


class Unsigned(Bits):
    comparison = "icmp_unsigned"


def unpack(scope: Scope, vectors: Sequence[ir.Value], dtype: DType) -> Vector:
    """As `storage.unpack`, but an integer is no exponent, and keeps its value."""
    if format := format_of(dtype):
        return storage.unpack(scope, vectors, dtype, format)
    format = _companion(dtype)
    kind = Bits if dtype.kind == "i" else Unsigned
    integers = kind(scope, format, scope.regroup(vectors, scope.width(format.bits)))
    return integers != 0 if dtype.kind == "b" else integers


def cast(value: Vector, dtype: DType) -> Vector:
    """The lanes that hold this type. A 16-bit float is not rounded."""
    scope, format = value.scope, format_of(dtype)
    if dtype.kind == "b":
        return value if isinstance(value, Mask) else value != 0  # type: ignore[comparison-overlap, return-value]
    if isinstance(value, Lanes) and format:
        return convert(value, working_format(format))
    if isinstance(value, Lanes):
        value = _truncated(value, _companion(dtype))
    to_float, extend = ("sitofp", "sext") if type(value) is Bits else ("uitofp", "zext")
    lanes = working_format(format) if format else _companion(dtype)
    registers = scope.regroup(value.registers, scope.width(lanes.bits))
    if format:
        return Lanes(scope, lanes, scope.cast(to_float, registers, float_type(lanes)))
    element = ir.IntType(8 * dtype.itemsize)
    resize = extend if element.width > value.type.element.width else "trunc"
    return unpack(scope, scope.cast(resize, registers, element), dtype)


def cast_and_round(value: Vector, dtype: DType) -> Vector:
    """`cast`, to the very values that an array of this type would hold."""
    format = format_of(dtype)
    if not (format and format.bits == 16):
        return cast(value, dtype)
    floats = value if isinstance(value, Lanes) else cast(value, dtype)
    assert isinstance(floats, Lanes)
    return nearest_from_any(floats, format)


def truncated_division(n: Bits, divisor: Bits) -> tuple[Bits, Bits]:
    """C's quotient and remainder. As in NumPy, a divisor of 0 gives 0, and an overflow wraps."""
    is_signed = type(n) is Bits
    could_trap = (divisor == 0) | (divisor == -1) if is_signed else divisor == 0
    safe = select(could_trap, 1, divisor)
    quotient = Bits.instruction(n, "sdiv" if is_signed else "udiv", safe)
    return select(could_trap, n * divisor, quotient), n - quotient * safe


def shift_left(n: Bits, places: Bits) -> Bits:
    """As in NumPy, a negative count is a huge one, and shifts every bit out."""
    bits: int = n.type.element.width
    return select(places.below_unsigned(bits), n << (places & bits - 1), 0)


def shift_right(n: Bits, places: Bits) -> Bits:
    bits: int = n.type.element.width
    is_inside = places.below_unsigned(bits)
    if type(n) is Bits:
        return n.shift_signed(select(is_inside, places, bits - 1))
    return select(is_inside, n >> (places & bits - 1), 0)


def _truncated(x: Lanes, size: Format) -> Bits:
    """Integers as wide as `size`. As on x86, the least of them stands for all that do not fit."""
    scope, limit = x.scope, 2.0 ** (size.bits - 1)
    held, width = select(abs(x) < limit, x, -limit), scope.width(max(size.bits, x.format.bits))
    registers = scope.cast("fptosi", scope.regroup(held.registers, width), ir.IntType(size.bits))
    return Bits(scope, size, scope.regroup(registers, scope.width(size.bits)))


def _companion(dtype: DType) -> Format:
    return FLOAT64 if dtype.itemsize == 8 else FLOAT32
