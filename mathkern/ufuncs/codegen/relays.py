"""Loops for another library's ufuncs, where a new loop inherits the old one's `data`."""

from functools import partial

from llvmlite import ir

from mathkern.compiler.words import Code, Word, module_of
from mathkern.lanes.target import Target
from mathkern.ufuncs.records import RELAYS, Relay


def relays_module(target: Target) -> ir.Module:
    """The i-th relay runs our loop, as the i-th `Relay` record of `table` says.

    `list_relays` writes each one's address to its record, and returns the table.
    """

    def record(code: Code, i: int) -> Word:
        return code.record("table", RELAYS * len(Relay)).field(i * len(Relay))

    def relay(i: int, code: Code, operands: Word, lengths: Word, steps: Word, data: Word) -> Word:
        return code.call(_run, operands, lengths, steps, data, record(code, i))

    def list_relays(code: Code) -> Word:
        for i in range(RELAYS):
            record(code, i)[Relay.ADDRESS] = code.address(partial(relay, i))
        return record(code, 0)

    return module_of(target, list_relays=list_relays, ticks=Code.ticks)


def _run(code: Code, operands: Word, lengths: Word, steps: Word, data: Word, record: Word) -> None:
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
    is_timed, began = record[Relay.IS_TIMED], code.variable(0)
    with code.when(is_timed, likely=False):
        began.set(code.ticks())
    record[Relay.ENTRY](operands, lengths, steps, record[Relay.SLOT])
    with code.when(is_timed, likely=False):
        record.atomic("add", Relay.TICKS, code.ticks() - began)
        record.atomic("add", Relay.CALLS, 1)
        record.atomic("add", Relay.ELEMENTS, lengths[0])
    with code.when(record[Relay.OWNER_REPORTS]):
        record[Relay.ORIGINAL](operands, code.listed(0), steps, data)
