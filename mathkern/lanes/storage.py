"""Between operands as they are stored and the lanes that kernels take and return.

A stored operand is a list of LLVM vectors, of any one length, that hold a scope's lanes in order.
A complex one has two elements for each lane.
"""

from collections.abc import Sequence

from llvmlite import ir

from mathkern.formats import FLOAT32, FORMATS, DType, Format, format_of, part_format
from mathkern.lanes import halves
from mathkern.lanes.scope import Scope, splat
from mathkern.lanes.values import Bits, Lanes, Mask, Vector, float_type

EXPONENT_LIMIT = 1 << 16
"""An integer operand is an exponent. Past this, every one has the same effect."""


def working_format(format: Format) -> Format:
    """The lanes that hold this format's values: 16-bit floats travel as float32."""
    return FLOAT32 if format.bits == 16 else format


def element_type(dtype: DType) -> ir.Type:
    """How an element is stored: as an integer of its size, unless it is a float32 or a float64."""
    format = format_of(dtype) or part_format(dtype)
    return float_type(format) if format and format.bits > 16 else ir.IntType(8 * dtype.itemsize)


def unpack(scope: Scope, vectors: Sequence[ir.Value], dtype: DType, beside: Format) -> Lanes | Bits:
    """An integer becomes as wide as the lanes of the floats that it is `beside`."""
    format = format_of(dtype)
    working = working_format(format or beside)
    registers = scope.regroup(vectors, scope.width(working.bits))
    if format and format.bits == 16:
        return halves.decode(scope, registers, format)
    if format:
        return Lanes(scope, format, registers)

    def limit(register: ir.Value) -> ir.Value:
        register = scope.intrinsic("smin", register, splat(register.type, EXPONENT_LIMIT))
        return scope.intrinsic("smax", register, splat(register.type, -EXPONENT_LIMIT))

    return Bits(scope, working, _resize(scope, list(map(limit, registers)), working.bits))


def pack(value: Vector, dtype: DType) -> Sequence[ir.Value]:
    """A result as vectors of its `element_type`, one for each register. It does not round."""
    if isinstance(value, Mask):
        return value.scope.cast("zext", value.registers, element_type(dtype))
    if isinstance(value, Bits):
        return _resize(value.scope, value.registers, 8 * dtype.itemsize)
    if isinstance(value, Lanes) and dtype.itemsize == 2:
        return halves.encode(value, FORMATS[dtype.name])
    return value.registers


def unpack_parts(scope: Scope, vectors: Sequence[ir.Value], format: Format) -> list[Lanes]:
    """The real and the imaginary parts of complex numbers."""
    width = scope.width(format.bits)
    registers = scope.regroup(vectors, width)
    pairs = list(zip(registers[::2], registers[1::2], strict=True))
    return [
        Lanes(scope, format, [scope.shuffle(*pair, range(part, 2 * width, 2)) for pair in pairs])
        for part in (0, 1)
    ]


def pack_parts(real: Lanes, imaginary: Lanes) -> Sequence[ir.Value]:
    width = real.type.count
    order = [lane + part * width for lane in range(width) for part in (0, 1)]
    pairs = zip(real.registers, imaginary.registers, strict=True)
    return [real.scope.shuffle(*p, half) for p in pairs for half in (order[:width], order[width:])]


def _resize(scope: Scope, integers: Sequence[ir.Value], bits: int) -> list[ir.Value]:
    resize = "trunc" if bits < integers[0].type.element.width else "sext"
    return scope.cast(resize, integers, ir.IntType(bits))
