"""Loops for another library's ufuncs, where a new loop inherits the old one's `data`."""

from functools import partial

from llvmlite import ir

from mathkern.compiler.abi import WORD
from mathkern.compiler.words import Code, Word, define
from mathkern.lanes.target import Target
from mathkern.ufuncs.records import Relay


def relays_module(count: int, owner_reports: bool, target: Target) -> ir.Module:
    """`relay<i>` runs our loop, as the i-th `Relay` record of `table` says.

    If the owner reports, its own loop then runs on no elements. SciPy's end by reading and
    clearing the processor's flags, so ours go to its `errstate` and never to NumPy's.
    """

    def relay(i: int, code: Code, operands: Word, lengths: Word, steps: Word, data: Word) -> None:
        record = code.record("table", count * len(Relay)).field(i * len(Relay))
        record[Relay.ENTRY](operands, lengths, steps, record[Relay.SLOT])
        if owner_reports:
            empty = code.stack(WORD)
            empty[0] = 0
            record[Relay.ORIGINAL](operands, empty, steps, data)

    module = ir.Module("relays")
    for i in range(count):
        define(module, target, partial(relay, i), f"relay{i}")
    return module
