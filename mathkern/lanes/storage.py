"""Between operands as they are stored and the lanes that kernels take and return.

A stored operand is a list of LLVM vectors, of any one length, that hold a scope's lanes in order.
"""

from collections.abc import Sequence

from llvmlite import ir

from mathkern.formats import FLOAT32, Format
from mathkern.lanes import halves
from mathkern.lanes.scope import INT32, Scope, splat
from mathkern.lanes.values import Bits, Lanes, Mask, Vector, float_type

EXPONENT_LIMIT = 1 << 16
"""An integer operand is an exponent. Past this, every one has the same effect."""


def working_format(format: Format) -> Format:
    """The lanes that hold this format's values: 16-bit floats travel as float32."""
    return FLOAT32 if format.bits == 16 else format


def element_type(kind: str, format: Format) -> ir.Type:
    """How an operand of a signature's letter is stored. An integer input may also be wider."""
    if kind == "f":
        return halves.STORED if format.bits == 16 else float_type(format)
    return {"i": INT32, "?": ir.IntType(8)}[kind]


def unpack(scope: Scope, vectors: Sequence[ir.Value], kind: str, format: Format) -> Lanes | Bits:
    working = working_format(format)
    registers = scope.regroup(vectors, scope.width(working.bits))
    if kind == "f":
        if format.bits == 16:
            return halves.decode(scope, registers, format)
        return Lanes(scope, format, registers)

    def limit(register: ir.Value) -> ir.Value:
        register = scope.intrinsic("smin", register, splat(register.type, EXPONENT_LIMIT))
        register = scope.intrinsic("smax", register, splat(register.type, -EXPONENT_LIMIT))
        return _resize(scope, register, working.bits)

    return Bits(scope, working, [limit(register) for register in registers])


def pack(value: Vector, format: Format) -> Sequence[ir.Value]:
    """A result as vectors of its `element_type`, one for each register. It does not round."""
    if isinstance(value, Mask):
        flags = ir.VectorType(element_type("?", format), value.type.count)
        return value.each(lambda register: value.scope.builder.zext(register, flags))
    if isinstance(value, Bits):
        return value.each(lambda register: _resize(value.scope, register, 32))
    if isinstance(value, Lanes) and format.bits == 16:
        return halves.encode(value, format)
    return value.registers


def _resize(scope: Scope, integers: ir.Value, bits: int) -> ir.Value:
    cast = scope.builder.trunc if bits < integers.type.element.width else scope.builder.sext
    return cast(integers, ir.VectorType(ir.IntType(bits), integers.type.count))
