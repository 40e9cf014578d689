"""Keeping a second look at a result from costing the ordinary path anything."""

from collections.abc import Callable
from dataclasses import replace

from llvmlite import ir

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes.arithmetic import convert
from mathkern.lanes.control import amend, by_register
from mathkern.lanes.scope import INT32, Scope, aggregate, begin_function
from mathkern.lanes.trees import Tree
from mathkern.lanes.values import Bits, Lanes, Mask


def low_words(x: Lanes) -> Bits:
    """The low 32 bits of every lane, in whichever order is cheapest. They serve for `redo`."""
    scope, count = x.scope, x.type.count
    if x.format.bits == 32:
        return x.bits
    if count == 1 or len(x.registers) == 1:
        return Bits(scope, FLOAT32, scope.cast("trunc", x.bits.registers, INT32))
    words = x.each(lambda r: scope.builder.bitcast(r, ir.VectorType(INT32, 2 * count)))
    # No word leaves its 128 bits, so one instruction serves two registers on every target.
    order = [i + j for i in range(0, 2 * count, 4) for j in (0, 2, 2 * count, 2 * count + 2)]
    pairs = zip(words[::2], words[1::2], strict=True)
    return Bits(scope, FLOAT32, [scope.shuffle(low, high, order) for low, high in pairs])


def redo(ordinary: Tree, doubtful: Mask, general: Callable[[], Tree]) -> Tree:
    """`general()` if any lane is doubtful. It must agree with `ordinary` in the other lanes.

    Unlike in `amend`, the mask is not kept, and the order of its lanes does not matter.
    """
    return amend(ordinary, replace(doubtful.like(True), summary=doubtful.witnesses), general)


def out_of_line(
    name: str, body: Callable[..., tuple[Lanes, ...]], *arguments: Lanes, outputs: int = 1
) -> tuple[Lanes, ...]:
    """`body(*arguments)`, all of one format, compiled once and called for each register.

    Inlined, a long path would share subexpressions with the ordinary one and make it spill them.
    """
    x, *others = arguments
    target, builder = x.scope.target, x.scope.builder
    if target.inlines_rare_paths:
        return by_register(body, *arguments)
    name, returns = f"{name}.{x.type.count}", ir.LiteralStructType([x.type] * outputs)
    if name not in builder.module.globals:
        takes = [x.type] * len(arguments)
        inner = begin_function(builder.module, name, returns, takes, "noinline", "nounwind")
        inner.function.linkage, scope = "internal", Scope(inner, target, x.type.count)
        results = body(*(Lanes(scope, x.format, [argument]) for argument in inner.function.args))
        inner.ret(aggregate(inner, returns, (result.registers[0] for result in results)))
    calls = x.each(lambda *values: builder.call(builder.module.globals[name], values), *others)
    return tuple(x.holding([builder.extract_value(c, k) for c in calls]) for k in range(outputs))


def in_float64(
    body: Callable[..., tuple[Lanes, ...]], *arguments: Lanes, outputs: int = 1
) -> tuple[Lanes, ...]:
    """`out_of_line` in float64 lanes, whatever the format, under the body's own name."""
    wide = [convert(x, FLOAT64) for x in arguments]
    results = out_of_line(body.__name__, body, *wide, outputs=outputs)
    return tuple(convert(result, arguments[0].format) for result in results)
