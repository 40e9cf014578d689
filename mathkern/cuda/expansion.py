"""A kernel expanded for one GPU thread, and the conversions around it."""

from collections.abc import Sequence
from dataclasses import replace

from llvmlite import ir

from mathkern.formats import FORMATS, DType
from mathkern.kernels.declaration import find_kernel
from mathkern.lanes import convert, halves, storage
from mathkern.lanes.scope import INT32, Scope
from mathkern.lanes.values import Lanes
from mathkern.target import Target
from mathkern.ufuncs.abi import Loop

GPU = Target("nvptx64-nvidia-cuda", "sm_75", "")
"""The oldest that CUDA 13 supports. The driver compiles its PTX for any later card."""

AMPERE = replace(GPU, cpu="sm_80")


def word(size: int) -> ir.IntType:
    """Operands of every type travel as integers of their size in bytes."""
    return ir.IntType(8 * size)


def evaluate(
    builder: ir.IRBuilder,
    loop: Loop,
    inputs: Sequence[Sequence[ir.Value]],
    last: float | None = None,
    target: Target = GPU,
) -> list[list[ir.Value]]:
    """From the lanes of each input to those of each output."""
    scope, format = Scope(builder, target, len(inputs[0])), loop.format
    kernel = find_kernel(loop.function, format, loop.correctly_rounded)
    arguments = [
        storage.unpack(scope, [_register(builder, w, kind == "f") for w in words], kind, format)
        for words, kind in zip(inputs, loop.function.inputs, strict=True)
    ]
    results = kernel.shortcuts[last](*arguments[:-1]) if last is not None else kernel(*arguments)
    return [
        [_word(builder, register) for register in storage.pack(result, format)]
        for result in (results if isinstance(results, tuple) else (results,))
    ]


def cast(builder: ir.IRBuilder, value: ir.Value, source: DType, wanted: DType) -> ir.Value:
    """NumPy's conversion. CuPy's would cost a copy, and flush subnormals to zero."""
    if source == wanted:
        return value
    is_signed = source.kind == "i"
    if wanted.name not in FORMATS:
        extend = builder.sext if is_signed else builder.zext
        resize = extend if wanted.itemsize > source.itemsize else builder.trunc
        return resize(value, word(wanted.itemsize))
    scope, format = Scope(builder, GPU, 1), FORMATS[wanted.name]
    working = storage.working_format(format)
    if source.name in FORMATS:
        x = storage.unpack(scope, [_register(builder, value, True)], "f", FORMATS[source.name])
        assert isinstance(x, Lanes)
    else:
        to_float = builder.sitofp if is_signed else builder.uitofp
        floats = ir.VectorType(storage.element_type("f", working), 1)
        x = Lanes(scope, working, [to_float(_register(builder, value, False), floats)])
    if wanted.name == "float16":  # one instruction rounds, even from float64
        return _word(builder, builder.fptrunc(x.registers[0], ir.VectorType(ir.HalfType(), 1)))
    x = convert(x, working)
    (result,) = storage.pack(halves.nearest(x, format) if format.bits == 16 else x, format)
    return _word(builder, result)


_FLOATS = {16: halves.STORED, 32: ir.FloatType(), 64: ir.DoubleType()}
_BITS = {ir.HalfType(): 16, ir.FloatType(): 32, ir.DoubleType(): 64}


def _register(builder: ir.IRBuilder, value: ir.Value, is_float: bool) -> ir.Value:
    value = builder.bitcast(value, _FLOATS[value.type.width]) if is_float else value
    return builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, INT32(0))


def _word(builder: ir.IRBuilder, register: ir.Value) -> ir.Value:
    value = builder.extract_element(register, INT32(0))
    return builder.bitcast(value, ir.IntType(_BITS[value.type])) if value.type in _BITS else value
