"""A kernel for one element, as PTX that users' own GPU code can link or inline."""

import re
from functools import cache

from llvmlite import ir

from mathkern.compiler.backend import assembly
from mathkern.compiler.expansion import expand
from mathkern.compiler.loader import in_default_mode
from mathkern.compiler.operands import Loop
from mathkern.cuda.expansion import cast, evaluate, word
from mathkern.formats import DType
from mathkern.lanes import storage
from mathkern.lanes.scope import VOID, Scope, as_vector, begin_function, members
from mathkern.lanes.targets.nvptx import GPU

_CONSTRAINTS = {16: "h", 32: "r", 64: "l"}
"""The letter for a register of this many bits, in inline assembly."""


@in_default_mode
def function_ptx(loop: Loop, symbol: str) -> str:
    """It returns the first result, and stores a second through a pointer, as C's `frexp` does."""
    module, count = ir.Module(str(loop)), len(loop.inputs)
    types = [storage.element_type(dtype) for dtype in loop.dtypes]
    parameters = [*types[:count], *(other.as_pointer() for other in types[count + 1 :])]
    builder = begin_function(module, symbol, types[count], parameters)
    arguments, pointers = builder.function.args[:count], builder.function.args[count:]
    outputs = expand(Scope(builder, GPU, 1), loop, [[as_vector(builder, x)] for x in arguments])
    first, *others = (members(builder, lane)[0] for (lane,) in outputs)
    for result, pointer in zip(others, pointers, strict=True):
        builder.store(result, pointer)
    builder.ret(first)
    return assembly(module, GPU)


def call_inline(
    builder: ir.IRBuilder, loop: Loop, given: tuple[DType, ...], inputs: list[ir.Value]
) -> list[ir.Value]:
    """The results' bits from the inputs'. No compiler's flags reach into a block of assembly."""
    returns = [_register(size) for size in loop.sizes[len(inputs) :]]
    constraints = [f"={_CONSTRAINTS[register.width]}" for register in returns]
    constraints += [_CONSTRAINTS[value.type.width] for value in inputs]
    result_type = ir.LiteralStructType(returns) if len(returns) > 1 else returns[0]
    signature = ir.FunctionType(result_type, [value.type for value in inputs])
    returned = builder.asm(signature, inline_ptx(loop, given), ",".join(constraints), inputs, False)
    return members(builder, returned) if len(returns) > 1 else [returned]


def _register(size: int) -> ir.IntType:
    return word(max(size, 2))  # PTX has none of 8 bits


@cache
@in_default_mode
def inline_ptx(loop: Loop, given: tuple[DType, ...]) -> str:
    """The body of a function with no parameters, as one block with its tables inside it.

    `$0` is the first output, and the inputs, of the given types, follow the outputs.
    """
    builder, arguments = begin_function(ir.Module(str(loop)), "body", VOID, []), []
    for k, (source, wanted) in enumerate(zip(given, loop.dtypes, strict=False)):
        register = _register(source.itemsize)
        text = f"mov.b{register.width} $0, OPERAND{len(loop.function.outputs) + k};"
        signature, constraint = ir.FunctionType(register, []), f"={_CONSTRAINTS[register.width]}"
        bits = builder.asm(signature, text, constraint, [], True)
        value = builder.trunc(bits, word(source.itemsize))
        arguments.append([cast(builder, value, source, wanted)])
    for k, (result,) in enumerate(evaluate(Scope(builder, GPU, 1), loop, arguments)):
        register = _register(result.type.width // 8)
        text, bits = f"mov.b{register.width} OPERAND{k}, $0;", builder.zext(result, register)
        signature = ir.FunctionType(VOID, [register])
        builder.asm(signature, text, _CONSTRAINTS[register.width], [bits], True)
    builder.ret_void()

    ptx = re.sub(r"//.*", "", assembly(builder.module, GPU))
    tables = re.findall(r"^\.global .*", ptx, re.MULTILINE)
    body = ptx[ptx.index("{", ptx.index("body(")) + 1 : ptx.rindex("}")]
    # Its names must not hide those of the registers that stand for the operands.
    body = re.sub(r"[%$]", "mathkern_", body).replace("ret;", "bra mathkern_done;")
    block = " ".join(["{", *tables, body.replace("OPERAND", "$"), "mathkern_done: }"])
    return " ".join(block.split())
