"""A kernel expanded for one GPU thread, and the conversions around it."""

from collections.abc import Sequence

from llvmlite import ir

from mathkern.compiler.expansion import expand
from mathkern.compiler.operands import Loop
from mathkern.formats import DType, parts_of
from mathkern.lanes import integers, storage
from mathkern.lanes.scope import INT32, Scope, as_vector
from mathkern.lanes.targets.nvptx import GPU


def word(size: int) -> ir.IntType:
    """Operands of every type travel as integers of their size in bytes."""
    return ir.IntType(8 * size)


def join(builder: ir.IRBuilder, low: ir.Value, high: ir.Value) -> ir.Value:
    """Two words as one. A complex number's real part is its low half."""
    double = ir.IntType(2 * low.type.width)
    shifted = builder.shl(builder.zext(high, double), double(low.type.width))
    return builder.or_(builder.zext(low, double), shifted)


def _parts(builder: ir.IRBuilder, value: ir.Value, dtype: DType) -> list[ir.Value]:
    if dtype.kind != "c":
        return [value]
    half = word(dtype.itemsize // 2)
    return [builder.trunc(v, half) for v in (value, builder.lshr(value, value.type(half.width)))]


def evaluate(
    scope: Scope, loop: Loop, inputs: Sequence[Sequence[ir.Value]], last: float | None = None
) -> list[list[ir.Value]]:
    """From the lanes of each input to those of each output."""
    builder = scope.builder

    def registers(words: Sequence[ir.Value], dtype: DType) -> list[ir.Value]:
        return [_register(builder, p, dtype) for w in words for p in _parts(builder, w, dtype)]

    def words(registers: Sequence[ir.Value], dtype: DType) -> list[ir.Value]:
        parts = [_word(builder, register) for register in registers]
        if dtype.kind != "c":
            return parts
        return [join(builder, *pair) for pair in zip(parts[::2], parts[1::2], strict=True)]

    outputs = expand(scope, loop, list(map(registers, inputs, loop.inputs)), last)
    return list(map(words, outputs, loop.outputs))


def cast(builder: ir.IRBuilder, value: ir.Value, source: DType, wanted: DType) -> ir.Value:
    """NumPy's conversion. CuPy's would cost a copy, and flush subnormals to zero."""
    if source == wanted:
        return value
    if wanted.kind == "c":
        real, *imaginary = (
            cast(builder, part, parts_of(source)[0], parts_of(wanted)[0])
            for part in _parts(builder, value, source)
        )
        return join(builder, real, imaginary[0] if imaginary else real.type(0))
    unpacked = integers.unpack(Scope(builder, GPU, 1), [_register(builder, value, source)], source)
    (result,) = storage.pack(integers.cast_and_round(unpacked, wanted), wanted)
    return _word(builder, result)


_BITS = {ir.FloatType(): 32, ir.DoubleType(): 64}


def _register(builder: ir.IRBuilder, value: ir.Value, dtype: DType) -> ir.Value:
    return as_vector(builder, builder.bitcast(value, storage.element_type(dtype)))


def _word(builder: ir.IRBuilder, register: ir.Value) -> ir.Value:
    value = builder.extract_element(register, INT32(0))
    return builder.bitcast(value, ir.IntType(_BITS[value.type])) if value.type in _BITS else value
