"""A kernel expanded for one GPU thread, and the conversions around it."""

from collections.abc import Sequence

from llvmlite import ir

from mathkern.compiler.expansion import expand
from mathkern.compiler.operands import Loop
from mathkern.formats import DType
from mathkern.lanes import integers, storage
from mathkern.lanes.scope import INT32, Scope, as_vector
from mathkern.lanes.target import Target
from mathkern.lanes.targets.nvptx import GPU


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
    pairs = zip(inputs, loop.inputs, strict=True)
    stored = [[_register(builder, value, dtype) for value in words] for words, dtype in pairs]
    outputs = expand(Scope(builder, target, len(inputs[0])), loop, stored, last)
    return [[_word(builder, register) for register in output] for output in outputs]


def call_once_compiled(
    builder: ir.IRBuilder, loop: Loop, target: Target, inputs: Sequence[Sequence[ir.Value]]
) -> list[list[ir.Value]]:
    """`evaluate` for one lane, as a call of a function that all of a thread's elements share."""
    module, arguments = builder.module, [value for (value,) in inputs]
    if "element" not in module.globals:
        returns = ir.LiteralStructType([word(dtype.itemsize) for dtype in loop.outputs])
        signature = ir.FunctionType(returns, [value.type for value in arguments])
        function = ir.Function(module, signature, "element")
        function.linkage = "internal"
        function.attributes.add("noinline")
        inner, returned = ir.IRBuilder(function.append_basic_block()), returns(ir.Undefined)
        outputs = evaluate(inner, loop, [[value] for value in function.args], target=target)
        for k, (value,) in enumerate(outputs):
            returned = inner.insert_value(returned, value, k)
        inner.ret(returned)
    results = builder.call(module.globals["element"], arguments)
    return [[builder.extract_value(results, k)] for k in range(len(loop.outputs))]


def cast(builder: ir.IRBuilder, value: ir.Value, source: DType, wanted: DType) -> ir.Value:
    """NumPy's conversion. CuPy's would cost a copy, and flush subnormals to zero."""
    if source == wanted:
        return value
    unpacked = integers.unpack(Scope(builder, GPU, 1), [_register(builder, value, source)], source)
    (result,) = storage.pack(integers.cast_and_round(unpacked, wanted), wanted)
    return _word(builder, result)


_BITS = {ir.FloatType(): 32, ir.DoubleType(): 64}


def _register(builder: ir.IRBuilder, value: ir.Value, dtype: DType) -> ir.Value:
    return as_vector(builder, builder.bitcast(value, storage.element_type(dtype)))


def _word(builder: ir.IRBuilder, register: ir.Value) -> ir.Value:
    value = builder.extract_element(register, INT32(0))
    return builder.bitcast(value, ir.IntType(_BITS[value.type])) if value.type in _BITS else value
