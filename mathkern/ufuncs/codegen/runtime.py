"""What all loops share: the function that NumPy calls, and how it treats the operands."""

import os
from enum import IntEnum
from functools import partial

from llvmlite import ir

from mathkern.compiler import tuning
from mathkern.compiler.abi import MAX_OPERANDS, STREAM, WORD
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word, define
from mathkern.lanes.target import Target
from mathkern.ufuncs.codegen.direct import vectorcall
from mathkern.ufuncs.codegen.dispatch import promote, resolve
from mathkern.ufuncs.codegen.strides import run_part
from mathkern.ufuncs.codegen.team import share
from mathkern.ufuncs.records import Hook, Slot

_PAGE = 4096


class Overlap(IntEnum):
    """The result must be that of taking the elements one by one, in order."""

    NONE = 0  # or each element in place
    AHEAD = 1  # an input leads an output: vectors are safe, but threads are not
    BEHIND = 2  # a result may be a later argument, as in `reduce` and `accumulate`


def runtime_module(target: Target) -> ir.Module:
    module = ir.Module("runtime")
    for function in (entry, resolve, vectorcall):
        define(module, target, function)
    for common in (Hook.BFLOAT16, Hook.FLOAT64):
        define(module, target, partial(promote, common), f"promote_to_{common.name.lower()}")
    return module


def entry(code: Code, operands: Word, dimensions: Word, steps: Word, slot: Word) -> None:
    """NumPy's `PyUFuncGenericFunction`, for every loop."""
    with default_float_mode(code) as raised:
        with code.when(slot.shared(Slot.LOOP) == 0, likely=False):
            code.call(_build, slot)  # in the default mode, as the kernels' constants need
        loop, count = slot.shared(Slot.LOOP), dimensions[0]
        with code.when(loop, likely=True):
            options = _plain_options(code, slot, operands, steps, count)
            with code.either(options >= 0) as (plain, general):
                with plain:
                    raised.set(loop(count, operands, options))
                with general:
                    raised.set(code.call(_run, slot, operands, steps, count))


def _plain_options(code: Code, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    """The loop's options if it can plainly take a short call as it comes, else -1.

    `where=`, `at` and short rows make a call for every few elements, so this is straight code for
    the two commonest shapes. It leaves all doubt to `_run`.
    """
    options = code.variable((count == 1) - 1)
    is_short = (count > 1) & (count < tuning.THREADS_FROM)
    for inputs in (1, 2):
        has_shape = (slot[Slot.OPERANDS] == inputs + 1) & (slot[Slot.INPUTS] == inputs)
        with code.when(is_short & has_shape):
            is_plain, scalars = steps[inputs] == slot[Slot.SIZES + inputs], code.word(0)
            for k in range(inputs):
                distance, is_scalar = operands[k] - operands[inputs], (steps[k] == 0) * (inputs - 1)
                in_place = (distance == 0) & (steps[k] == steps[inputs])
                is_plain &= (steps[k] == slot[Slot.SIZES + k]) | is_scalar
                is_plain &= (abs(distance) >= count * steps[k].max(steps[inputs])) | in_place
                scalars |= is_scalar << k
            options.set(is_plain.choose(scalars, -1))
    return options


def _build(code: Code, slot: Word) -> None:
    """Call Python for the loop. An exception stays set, and NumPy raises it when the call ends.

    NumPy copies its buffers to the output even if no loop has filled them. So after Ctrl-C this
    asks once more, and the call finishes first, as one of NumPy's own would.
    """

    def ask() -> None:
        code.external("Py_DecRef", code.external("PyObject_CallNoArgs", slot[Slot.BUILD]))

    state, exception = code.external("PyGILState_Ensure"), code.stack(3 * WORD)
    with code.when(code.external("PyErr_Occurred") == 0):
        ask()
        with code.when(slot.shared(Slot.LOOP) == 0):
            code.external("PyErr_Fetch", *map(exception.field, range(3)))
            ask()
            code.external("PyErr_Restore", exception[0], exception[1], exception[2])
    code.external("PyGILState_Release", state)


def _run(code: Code, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    with code.when(count <= 0, likely=False):
        code.leave(0)
    inputs, overlap = slot[Slot.INPUTS], code.variable(Overlap.NONE)
    in_place = code.variable(0)
    with code.range(inputs, slot[Slot.OPERANDS]) as o:
        with code.when(abs(steps[o]) < slot[Slot.SIZES + o], likely=False):
            overlap.set(Overlap.BEHIND)
        with code.range(0, inputs) as i:
            read, written = ((operands[k], steps[k], slot[Slot.SIZES + k]) for k in (i, o))
            with code.when(_extents_meet(read, written, count)):
                overlap.set(overlap.max(_overlap(read, written)))
                in_place.set(1)
    with code.when(overlap == Overlap.BEHIND, likely=False):
        code.leave(code.call(_one_by_one, slot, operands, steps, count))
    stream, size = code.variable(0), slot[Slot.SIZES + inputs]
    with code.when((count * size >= tuning.STREAM_FROM_BYTES) & (in_place == 0), likely=False):
        stream.set(_is_old(operands[inputs] + count // 2 * steps[inputs]) * STREAM)
    with code.when((count >= tuning.THREADS_FROM) & (overlap == Overlap.NONE)):
        call = code.stack(4 * WORD)
        call[0], call[1], call[2], call[3] = slot, operands, steps, stream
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
    resident = code.stack(WORD)
    resident[0] = 0
    code.external("mincore", address & -_PAGE, 1, resident)
    return resident[0] & 1


Operand = tuple[Word, Word, Word]
"""An address, a step and the size of an element."""


def _extents_meet(first: Operand, second: Operand, count: Word) -> Word:
    def extent(address: Word, step: Word, size: Word) -> tuple[Word, Word]:
        reach = (count - 1) * step
        return address + reach.min(0), address + reach.max(0) + size

    (low, high), (other_low, other_high) = extent(*first), extent(*second)
    return (low < other_high) & (other_low < high)


def _overlap(read: Operand, written: Operand) -> Word:
    (source, step, size), (destination, written_step, written_size) = read, written
    code, distance = step.code, source - destination
    overlap = code.variable(Overlap.BEHIND)
    with code.when((step == written_step) & (abs(step) >= size.max(written_size))):
        overlap.set(Overlap.NONE)
        with code.when(distance):
            phase = abs(distance) % abs(step)  # two columns of one table never meet
            apart = phase.min(abs(step) - phase) >= size.max(written_size)
            leads = (distance > 0) == (step > 0)
            overlap.set(apart.choose(Overlap.NONE, leads.choose(Overlap.AHEAD, Overlap.BEHIND)))
    return overlap


def _one_by_one(code: Code, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    pointers, raised = code.stack(MAX_OPERANDS * WORD), code.variable(0)
    with code.range(0, count) as index:
        with code.range(0, slot[Slot.OPERANDS]) as k:
            pointers[k] = operands[k] + index * steps[k]
        raised.set(raised | slot[Slot.LOOP](1, pointers, 0))
    return raised
