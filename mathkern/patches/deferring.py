"""Kernels that ask SciPy's own loop about special values, and so have those of any release.

The question is a rare path of the kernel itself. So the answer is the same in a patched ufunc, a
fused formula and a Numba function, and ordinary elements pay for one comparison of each operand.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import and_, or_
from typing import Any

import numpy as np
from llvmlite import ir

from mathkern.compiler import vectors
from mathkern.compiler.abi import WORD
from mathkern.compiler.expansion import kernel_of
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.operands import Loop
from mathkern.compiler.words import Code, Word
from mathkern.formats import parts_of
from mathkern.kernels.declaration import Kernel, as_tuple
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    integers,
    is_finite,
    is_nan,
    is_regular,
    select,
    storage,
)
from mathkern.lanes.control import among_live
from mathkern.lanes.scope import INT64, allocate
from mathkern.lanes.values import Vector
from mathkern.operation import Operation
from mathkern.patches.services import ServedRow

_BYTE = ir.IntType(8)
_ZERO_AT_ZERO = "rel_entr", "xlogy", "xlog1py"
"""SciPy defines these as 0 where the first argument is, and data is full of such zeros."""


def kernel_for(row: ServedRow, plain: Loop) -> Kernel:
    kernel, operation, serves = kernel_of(plain), plain.function, row.service.serves

    def as_floats(arguments: Sequence[Vector]) -> list[Any]:
        return [
            x if isinstance(x, Lanes) else integers.cast(x, row.format.dtype) for x in arguments
        ]

    def on_floats(test: Any) -> Any:
        if isinstance(test, tuple):
            return tuple(map(on_floats, test))
        has_integers = any(dtype.kind == "i" for dtype in row.dtypes)
        return (lambda *given: test(*as_floats(given))) if test and has_integers else test

    def body(*given: Vector) -> Any:
        arguments = as_floats(given)
        ours = as_tuple(kernel(*arguments))
        if serves:
            ours = tuple(select(serves(*arguments), y, np.nan) for y in ours)
        if given[0].scope.target.is_in_process:
            is_special = ~_is_ordinary(arguments, list(map(is_regular, ours)), ours[0])
            ours = amend(ours, is_special, partial(defer, given, arguments, ours))
        return ours if len(ours) > 1 else ours[0]

    def defer(given: Any, arguments: list[Lanes], ours: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
        asked = among_live(_is_in_doubt(operation, arguments, ours))
        return amend(ours, asked, lambda: _prefer(_ask(row, given, ours, asked), ours))

    pole = on_floats(kernel.pole or operation.pole)
    underflows = on_floats(kernel.underflows or operation.underflows)
    return replace(kernel, body=body, shortcuts={}, widens=False, pole=pole, underflows=underflows)


def _is_ordinary(arguments: list[Lanes], results: Sequence[Mask], first: Lanes) -> Mask:
    """Finite arguments, and results that pass their tests.

    Among several arguments, a 0 that gives 1 may be a degenerate shape, as in `betainc(0, b, x)`.
    """
    is_ordinary = reduce(and_, (*map(is_finite, arguments), *results))
    if len(arguments) == 1:
        return is_ordinary
    return is_ordinary & ~((first == 1) & reduce(or_, (x == 0 for x in arguments)))


def _is_in_doubt(operation: Operation, arguments: list[Lanes], ours: tuple[Lanes, ...]) -> Mask:
    """The special elements, but for those that are common and beyond dispute.

    They are an underflow in a function of one sign, a NaN that gives a NaN, and +0 that gives +0.
    """
    lowest, highest = operation.range
    first, results = ours[0], list(map(is_regular, ours))
    if lowest == 0 or highest == 0:
        results[0] |= reduce(and_, map(is_regular, arguments), first == 0)
    is_sure = _is_ordinary(arguments, results, first)
    if len(ours) == 1:
        is_sure |= is_nan(first) & reduce(or_, map(is_nan, arguments))
    if len(arguments) == 1 or operation.name in _ZERO_AT_ZERO:
        is_sure |= arguments[0].bits | first.bits == 0
    return ~is_sure


def _prefer(theirs: Sequence[Lanes], ours: Sequence[Lanes]) -> tuple[Lanes, ...]:
    """SciPy's special values, and its results where we have none. Our numbers are the closer."""
    pairs = zip(theirs, ours, strict=True)
    return tuple(select(is_regular(their) & ~is_nan(our), our, their) for their, our in pairs)


def _ask(
    row: ServedRow, arguments: Sequence[Vector], ours: Sequence[Lanes], asked: Mask
) -> list[Lanes]:
    """SciPy's results in the lanes that are asked about. Each value is spilled to a column."""
    code, lanes = Code(asked.scope.builder, asked.scope.target), asked.scope.count
    stored = [*(x.registers for x in (*arguments, *ours)), storage.pack(asked, np.dtype(bool))]
    columns = code.word(allocate(code.builder, ir.ArrayType(INT64, len(stored) * lanes)))
    for k, registers in enumerate(stored):
        vectors.store_all(columns.field(k * lanes), registers)
    name = f"ask.{row.symbol.removeprefix('mathkern.')}.{lanes}"
    code.address(partial(_run, row, len(arguments), lanes), name)(columns)
    return [
        y.holding(vectors.load_all(columns.field(k * lanes), y.type, len(y.registers)))
        for k, y in enumerate(ours, len(arguments))
    ]


def _run(row: ServedRow, inputs: int, lanes: int, code: Code, columns: Word) -> None:
    """Gather the lanes that are asked about, run SciPy's loop on them, and scatter its results."""
    gathered = [code.stack(lanes * dtype.itemsize) for dtype in row.dtypes]
    parts = [
        (array + k * part.itemsize, dtype.itemsize, part)
        for array, dtype in zip(gathered, row.dtypes, strict=True)
        for k, part in enumerate(parts_of(dtype))
    ]
    asked, chosen = columns.field(len(parts) * lanes), code.stack(lanes * WORD)
    count = code.variable(0)
    with code.range(0, lanes) as lane:
        chosen[count] = lane
        count.set(count + code.word((asked + lane).load(_BYTE)))

    def copy(which: range) -> None:
        with code.range(0, count) as i:
            for k in which:
                array, step, part = parts[k]
                places = columns.field(k * lanes) + chosen[i] * part.itemsize, array + i * step
                source, to = places if k < inputs else reversed(places)
                to.store(source.load(storage.element_type(part)))

    copy(range(inputs))
    _call_original(code, row, gathered, count)
    copy(range(inputs, len(parts)))


def _call_original(code: Code, row: ServedRow, arrays: Sequence[Word], count: Word) -> None:
    module, steps = code.builder.module, [dtype.itemsize for dtype in row.dtypes]
    record = module.globals.get(row.symbol) or ir.GlobalVariable(module, INT64, row.symbol)
    function, data = code.word(record)[0], code.word(record)[1]
    with default_float_mode(code):
        for register in code.target.float_registers:  # SciPy would report the kernel's stray flags
            code.target.write_register(code.builder, register.name, INT64(register.default))
        function(code.listed(*arrays), code.listed(count), code.listed(*steps), data)
