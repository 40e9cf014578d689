"""Loops for another library's ufuncs, where a new loop inherits the old one's `data`."""

from functools import partial

from llvmlite import ir

from mathkern.compiler.abi import WORD
from mathkern.compiler.words import Code, Word, define
from mathkern.lanes.target import Target
from mathkern.ufuncs.records import Relay


def relays_module(count: int, owner_reports: bool, is_timed: bool, target: Target) -> ir.Module:
    """The i-th relay runs our loop, as the i-th `Relay` record of `table` says.

    `list_relays` writes their addresses to an array, which is quicker than a search for each name.
    """

    def relay(i: int, code: Code, operands: Word, lengths: Word, steps: Word, data: Word) -> Word:
        record = code.record("table", count * len(Relay)).field(i * len(Relay))
        return code.call(
            partial(_run, owner_reports, is_timed), operands, lengths, steps, data, record
        )

    def list_relays(code: Code, addresses: Word) -> None:
        for i in range(count):
            addresses[i] = code.address(partial(relay, i))

    module = ir.Module("relays")
    for function in (list_relays, ticks):
        define(module, target, function)
    return module


def ticks(code: Code) -> Word:
    return code.word(code.target.ticks(code.builder))


def _run(
    owner_reports: bool,
    is_timed: bool,
    code: Code,
    operands: Word,
    lengths: Word,
    steps: Word,
    data: Word,
    record: Word,
) -> None:
    """If the owner reports, its own loop then runs on no elements.

    SciPy's end by reading and clearing the processor's flags, so ours go to its `errstate` and
    never to NumPy's.
    """
    with code.when(operands[0] == record[Relay.PROBE], likely=False):
        record[Relay.PROBE] = 0
        code.leave()
    key = record[Relay.THREAD_KEY]
    with code.when(key), code.when(code.external("PyThread_tss_get", key) == 0):
        code.leave(record[Relay.ORIGINAL](operands, lengths, steps, data))
    began = ticks(code) if is_timed else None
    record[Relay.ENTRY](operands, lengths, steps, record[Relay.SLOT])
    if began is not None:
        record.atomic("add", Relay.TICKS, ticks(code) - began)
        record.atomic("add", Relay.CALLS, 1)
        record.atomic("add", Relay.ELEMENTS, lengths[0])
    if owner_reports:
        empty = code.stack(WORD)
        empty[0] = 0
        record[Relay.ORIGINAL](operands, empty, steps, data)
