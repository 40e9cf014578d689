"""Operands with any stride: the loop sees them through small buffers on the stack."""

from functools import partial

from llvmlite import ir

from mathkern.ufuncs.abi import MAX_OPERANDS, STREAM, WORD, Slot
from mathkern.ufuncs.codegen.vectors import pick
from mathkern.ufuncs.codegen.words import Code, Word
from mathkern.ufuncs.tuning import CACHE_LINE, CHUNK

_SIZES = (8, 4, 2, 1)
_UNROLL = 8


def _classify(code: Code, slot: Word, steps: Word) -> tuple[Word, Word]:
    """A bit for each input that is a scalar, and one for each operand that needs a buffer."""
    scalars, strided = code.variable(0), code.variable(0)
    inputs = slot[Slot.INPUTS]
    with code.range(0, slot[Slot.OPERANDS]) as k:
        is_scalar = (steps[k] == 0) & (k < inputs) & (inputs > 1)
        scalars.set(scalars | is_scalar << k)
        strided.set(strided | ((steps[k] != slot[Slot.SIZES + k]) ^ is_scalar) << k)
    return scalars, strided


def run_part(
    code: Code, slot: Word, operands: Word, steps: Word, start: Word, stop: Word, stream: Word
) -> Word:
    """Run the loop over elements `start` to `stop`, and return its flags."""
    scalars, strided = _classify(code, slot, steps)
    inputs, total = slot[Slot.INPUTS], slot[Slot.OPERANDS]
    pointers, buffers = code.stack(MAX_OPERANDS * WORD), code.stack(MAX_OPERANDS * CHUNK * WORD)
    # Chunks after the first start on a cache line of the output.
    size = slot[Slot.SIZES + inputs]
    past_line = ((operands[inputs] + start * size) & CACHE_LINE - 1) >> _log2(size)
    first = (stop - start > CHUNK).choose(past_line * (strided >> inputs & 1 == 0), 0)
    index, count = code.variable(start), code.variable(strided.choose(-first + CHUNK, stop - start))
    options = scalars | (strided == 0).choose(stream & STREAM, 0)
    raised = code.variable(0)
    with code.repeat(lambda: index < stop):
        count.set(count.min(stop - index))
        with code.range(0, total) as k:
            element, size = operands[k] + index * steps[k], slot[Slot.SIZES + k]
            is_buffered = strided >> k & 1
            pointers[k] = is_buffered.choose(buffers.field(k * CHUNK), element)
            with code.when(is_buffered & (k < inputs)):
                _copier(size)(pointers[k], size, element, steps[k], count)
        raised.set(raised | slot[Slot.LOOP](count, pointers, options))
        with code.range(inputs, total) as k, code.when(strided >> k & 1):
            element, size = operands[k] + index * steps[k], slot[Slot.SIZES + k]
            _copier(size)(element, steps[k], pointers[k], size, count)
        index.set(index + count)
        count.set(CHUNK)
    return raised


def _log2(size: Word) -> Word:
    return (size >> 1) - (size >> 3)  # of 1, 2, 4 or 8


def _copier(size: Word) -> Word:
    chosen = size.code.word(0)
    for candidate in _SIZES:
        chosen = (size == candidate).choose(size.code.address(partial(_copy, candidate)), chosen)
    return chosen


def _copy(
    size: int, code: Code, to: Word, to_step: Word, source: Word, step: Word, count: Word
) -> None:
    """Copy elements of one size. One of the two sides is contiguous."""
    element, done = ir.IntType(8 * size), code.variable(0)
    if size > 1:
        width = code.target.vector_bits // element.width
        vector, back = ir.VectorType(element, width), (width - 1) * size
        with code.when(to_step + step == 0), code.repeat(lambda: done + width <= count):
            loaded = (source + done * step - (step < 0) * back).load(vector)
            reverse = pick(code, loaded, loaded, range(width)[::-1])
            (to + done * to_step - (to_step < 0) * back).store(reverse)
            done.set(done + width)
        # This reads the gap after each element, so it leaves the last one out.
        with code.when(step == 2 * size), code.repeat(lambda: done + width < count):
            low, high = ((source + done * step + i * width * size).load(vector) for i in (0, 1))
            (to + done * size).store(pick(code, low, high, range(0, 2 * width, 2)))
            done.set(done + width)
    for unroll in (_UNROLL, 1):
        with code.repeat(lambda: done + unroll <= count):  # noqa: B023
            here, there = source + done * step, to + done * to_step
            for i in range(unroll):
                (there + i * to_step).store((here + i * step).load(element))
            done.set(done + unroll)
