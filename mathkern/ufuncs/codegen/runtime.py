"""What all tuned loops share: how a call's operands reach them."""

import os

from llvmlite import ir

from mathkern.compiler import tuning
from mathkern.compiler.abi import STREAM
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word, module_of
from mathkern.lanes.target import Target
from mathkern.ufuncs.codegen.direct import vectorcall
from mathkern.ufuncs.codegen.overlap import (
    Overlap,
    Strided,
    each_pair,
    is_clear,
    meet,
    one_by_one,
    overlap_of,
)
from mathkern.ufuncs.codegen.strides import run_part
from mathkern.ufuncs.codegen.team import share
from mathkern.ufuncs.records import Slot

_PAGE = 4096


def runtime_module(target: Target) -> ir.Module:
    return module_of(target, run=run, vectorcall=vectorcall)


def run(code: Code, operands: Word, dimensions: Word, steps: Word, slot: Word) -> None:
    """What `entry` passes a call on to."""
    with default_float_mode(code) as raised:
        count = dimensions[0]
        options = _plain_options(code, slot, operands, steps, count)
        with code.either(options >= 0) as (plain, general):
            with plain:
                raised.set(slot[Slot.LOOP](count, operands, options))
            with general:
                raised.set(code.call(_run_any, slot, operands, steps, count))


def _plain_options(code: Code, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    """The loop's options if it can plainly take a short call as it comes, else -1.

    `where=`, `at` and short rows make a call for every few elements, so this is straight code for
    the two commonest shapes. It leaves all doubt to `_run_any`.
    """
    options = code.variable((count == 1).choose(0, -1))
    is_short = (count > 1) & (count < tuning.THREADS_FROM)
    for inputs in (1, 2):
        has_shape = (slot[Slot.OPERANDS] == inputs + 1) & (slot[Slot.INPUTS] == inputs)
        with code.when(is_short & has_shape):
            *reads, written = (
                Strided(operands[k], steps[k], slot[Slot.SIZES + k]) for k in range(inputs + 1)
            )
            is_plain, scalars = written.step == written.size, code.word(0)
            for k, read in enumerate(reads):
                is_scalar = (read.step == 0) & int(inputs > 1)
                is_plain &= ((read.step == read.size) | is_scalar) & is_clear(read, written, count)
                scalars |= is_scalar << k
            options.set(is_plain.choose(scalars, -1))
    return options


def _run_any(code: Code, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    with code.when(count <= 0, likely=False):
        code.leave(0)
    inputs, overlap = slot[Slot.INPUTS], code.variable(Overlap.NONE)
    in_place = code.variable(0)
    with each_pair(slot, operands, steps) as (read, written):
        with code.when(abs(written.step) < written.size, likely=False):
            overlap.set(Overlap.BEHIND)
        with code.when(meet(read, written, count)):
            overlap.set(overlap.max(overlap_of(read, written)))
            in_place.set(1)
    with code.when(overlap == Overlap.BEHIND, likely=False):
        code.leave(one_by_one(slot[Slot.LOOP], slot, operands, steps, count))
    stream, size = code.variable(0), slot[Slot.SIZES + inputs]
    with code.when((count * size >= tuning.STREAM_FROM_BYTES) & (in_place == 0), likely=False):
        stream.set(_is_old(operands[inputs] + count // 2 * steps[inputs]) * STREAM)
    with code.when((count >= tuning.THREADS_FROM) & (overlap == Overlap.NONE)):
        call = code.listed(slot, operands, steps, stream)
        code.leave(code.call(share, slot[Slot.POOL], code.address(_task), call, count))
    return code.call(run_part, slot, operands, steps, 0, count, stream)


def _task(code: Code, call: Word, start: Word, stop: Word) -> Word:
    slot, operands, steps, stream = (call[k] for k in range(4))
    return code.call(run_part, slot, operands, steps, start, stop, stream)


def _is_old(address: Word) -> Word:
    """Whether memory has been touched. The system zeroes a new page, and so leaves it in cache."""
    code = address.code
    if not code.target.streams_stores or os.name == "nt":
        return code.word(1)
    resident = code.listed(0)
    code.external("mincore", address.rounded_down(_PAGE), 1, resident)
    return resident[0] & 1
