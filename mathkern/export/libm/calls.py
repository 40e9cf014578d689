"""One call of a function as C defines it: in any floating-point mode, with errno and the flags.

A kernel needs the default mode, and may raise flags that mean nothing. But to read the register
that holds both takes longer than most kernels do. So a call goes one of two ways:

| way | when | what it does |
|---|---|---|
| quick | moderate arguments, no rare path, rounding to nearest | the kernel's ordinary path alone |
| careful | otherwise | the ufunc's loop in the default mode, whose warnings it then reports |

The quick way meets no infinity, NaN or subnormal number that counts. So it raises no error's flag,
springs no trap, and gives the same bits where subnormal numbers are flushed to zero.
"""

import errno
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_

from llvmlite import ir

from mathkern.compiler.abi import Flag
from mathkern.compiler.expansion import expand, unpack
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.loop import by_single_registers
from mathkern.compiler.operands import Loop
from mathkern.compiler.schedule import Schedule, schedule_loop
from mathkern.compiler.vectors import load_first
from mathkern.compiler.words import Code, Word
from mathkern.formats import FLOAT64, Format
from mathkern.lanes import Lanes, Mask, is_normal, is_subnormal
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import INT32, INT64, VOID, Scope, aggregate, begin_function, broadcast
from mathkern.lanes.storage import element_type
from mathkern.lanes.target import Target
from mathkern.lanes.values import Vector, float_type

ATTRIBUTES = 'nounwind "no-builtins" "denormal-fp-math"="dynamic"'
"""The last keeps LLVM from turning a test of bits into one of floats, which flushing fools."""

_DOUBLE = ir.DoubleType()

_QUOTIENTS = {
    Flag.INVALID: (0.0, 0.0),
    Flag.DIVIDE: (1.0, 0.0),
    Flag.OVERFLOW: (FLOAT64.max, FLOAT64.min_normal),
    Flag.UNDERFLOW: (FLOAT64.min_normal, FLOAT64.max),
}
"""A division that raises each flag. Unlike a write to the register, it also springs a trap."""


def define_call(module: ir.Module, target: Target, loop: Loop, lanes: int) -> ir.Function:
    """It takes scalars or vectors, and returns a structure. All vectors share one careful loop."""
    schedule, count = schedule_loop(loop, target, 1 if lanes == 1 else None), len(loop.inputs)
    elements = map(element_type, loop.dtypes)
    types = [element if lanes == 1 else ir.VectorType(element, lanes) for element in elements]
    returns = ir.LiteralStructType(types[count:])

    def begin(way: str, *attributes: str) -> Code:
        builder = begin_function(module, f"{way}.{lanes}", returns, types[:count], *attributes)
        builder.function.linkage = "internal"
        return Code(builder, target)

    careful = begin("careful", ATTRIBUTES, "noinline", "cold")
    _through_memory(careful, schedule, lanes)
    if loop.correctly_rounded or not (schedule.kernel.screened and target.has_fma):
        return careful.builder.function  # their ordinary paths may raise any flag, and are long
    quick = begin("quick", ATTRIBUTES)
    _try_quickly(quick, schedule, lanes, careful.builder.function)
    return quick.builder.function


def _try_quickly(code: Code, schedule: Schedule, lanes: int, careful: ir.Function) -> None:
    builder, loop, operands = code.builder, schedule.loop, code.builder.function.args

    def give_up_if(doubt: ir.Value) -> None:
        with builder.if_then(doubt, likely=False):
            builder.ret(builder.call(careful, operands, tail=True))

    def inspect(results: Sequence[Vector]) -> None:
        if schedule.kernel.fades:
            give_up_if(any_lane(reduce(or_, (~is_normal(y) for y in _floats(results)))))

    count = max(lanes, code.target.least_vector_bits // loop.format.bits)
    scope = Scope(builder, code.target, count, is_serial=lanes == 1)
    # LLVM moves what only the results need to after the way out, so unusual lanes never meet it.
    scope.omits_rare_paths, scope.leave_if = True, give_up_if
    inputs = [[broadcast(builder, x, count) if lanes == 1 else x] for x in operands]
    x, *others = _floats(unpack(scope, loop, inputs))
    first_is_out = _is_immoderate(x, must_be_positive=loop.entry.domain[0] >= 0)
    rest_is_out = reduce(or_, map(_is_immoderate, others), first_is_out.like(False))
    other_mode = _rounds_otherwise(scope, loop.format)
    with builder.if_then(builder.or_(any_lane(first_is_out | rest_is_out), other_mode), False):
        if not schedule.function.pole:  # a zero is common, and is then harmless
            first_is_out &= abs(x).bits > 0
        give_up_if(builder.or_(any_lane(first_is_out | rest_is_out), other_mode))
    outputs = expand(scope, loop, inputs, inspect=inspect)
    _return(builder, [scope.regroup(output, lanes)[0] for output in outputs])


def _floats(values: Sequence[Vector]) -> list[Lanes]:
    return [value for value in values if isinstance(value, Lanes)]


def _is_immoderate(x: Lanes, must_be_positive: bool = False) -> Mask:
    """Outside the middle quarter of the exponents, 2**±32 or 2**±256.

    Counted from where that starts, the exponent's two top bits tell.
    """
    format = x.format
    quarter = (format.max_exponent + 1) // 2
    moved = x.bits - x.like(2.0 ** (1 - quarter // 2)).bits
    top_bits = -quarter if must_be_positive else 3 * quarter
    return moved & (top_bits << format.fraction_bits) != 0


def _rounds_otherwise(scope: Scope, format: Format) -> ir.Value:
    """Only in rounding to nearest do 1 + tiny and 1 - tiny both come out as 1."""
    builder, pairs = scope.builder, max(1, scope.count // 2)
    vector = ir.VectorType(float_type(format), 2 * pairs)
    stored = ir.GlobalVariable(builder.module, vector, builder.module.get_unique_name("tiny"))
    stored.initializer = vector([format.epsilon**2, -(format.epsilon**2)] * pairs)
    stored.linkage = "internal"
    stored.storage_class = "externally_initialized"  # or LLVM would do the sums itself
    tiny = Lanes(replace(scope, count=vector.count), format, [builder.load(stored)])
    return any_lane(tiny + 1 != 1)


def _return(builder: ir.IRBuilder, results: Sequence[ir.Value]) -> None:
    returns = builder.function.return_value.type
    builder.ret(aggregate(builder, returns, map(builder.bitcast, results, returns.elements)))


def _through_memory(code: Code, schedule: Schedule, lanes: int) -> None:
    function, sizes = code.builder.function, schedule.loop.sizes
    arrays = [code.stack(schedule.width * size) for size in sizes]
    operands = code.listed(*arrays)
    for array, argument in zip(arrays, function.args, strict=False):
        array.store(argument)
    code.call(partial(_carefully, schedule, schedule.width), lanes, operands)
    results = zip(schedule.outputs, function.return_value.type.elements, strict=True)
    _return(code.builder, [arrays[k].load(kind) for k, kind in results])


def _carefully(schedule: Schedule, width: int, code: Code, count: Word, operands: Word) -> None:
    scope = Scope(code.builder, code.target, width)
    with default_float_mode(code):
        warnings = code.call(partial(_compute, schedule, width), count, operands)
        stored = (load_first(operands[k], schedule.register(k), count) for k in schedule.outputs)
        results = (Lanes(scope, schedule.loop.format, [register]) for register in stored)
        is_tiny = code.word(any_lane(reduce(or_, map(is_subnormal, results))))
    with code.when(warnings):
        number = (warnings & Flag.INVALID).choose(errno.EDOM, errno.ERANGE)
        code.external("__errno_location").store(code.builder.trunc(number.value, INT32))
    # Annex F wants the flag for a subnormal result too, and allows it if that happens to be exact.
    raised = warnings | is_tiny * Flag.UNDERFLOW
    for flag, quotient in _QUOTIENTS.items():
        with code.when(raised & flag):
            _divide(code.builder, *quotient)


def _compute(schedule: Schedule, _: int, code: Code, count: Word, operands: Word) -> Word:
    """A function of its own, named after its width, so that no step can leave the default mode."""
    count = code.word(1) if schedule.width == 1 else count
    return by_single_registers(schedule, code, code.word(0), count, operands, code.word(0))


def _divide(builder: ir.IRBuilder, *operands: float) -> None:
    """Empty assembly hides the operands and takes the result, so it happens here, at run time."""
    hide, take = ir.FunctionType(INT64, [INT64]), ir.FunctionType(VOID, [INT64])
    words = (builder.bitcast(_DOUBLE(operand), INT64) for operand in operands)
    hidden = [builder.asm(hide, "", "=r,0", [word], side_effect=True) for word in words]
    quotient = builder.fdiv(*(builder.bitcast(word, _DOUBLE) for word in hidden))
    builder.asm(take, "", "r", [builder.bitcast(quotient, INT64)], side_effect=True)
