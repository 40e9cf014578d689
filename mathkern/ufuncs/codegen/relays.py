"""Loops that ignore their `data`, since one put into a NumPy ufunc inherits the old loop's."""

from functools import partial

from llvmlite import ir

from mathkern.compiler.words import Code, Word, define
from mathkern.lanes.target import Target


def relays_module(count: int, target: Target) -> ir.Module:
    """`relay<i>` passes the slot `table[i]` to the runtime's entry, which is `table[count]`."""

    def relay(i: int, code: Code, operands: Word, dimensions: Word, steps: Word, _: Word) -> Word:
        table = code.record("table", count + 1)
        return table[count](operands, dimensions, steps, table[i])

    module = ir.Module("relays")
    for i in range(count):
        define(module, target, partial(relay, i), f"relay{i}")
    return module
