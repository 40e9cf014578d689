"""Operands with any stride: the loop sees them through small buffers on the stack."""

from functools import partial

from llvmlite import ir

from mathkern.compiler.abi import MAX_OPERANDS, STREAM, WORD
from mathkern.compiler.tuning import BUFFER_BYTES, CACHE_LINE, CHUNK
from mathkern.compiler.words import Code, Word
from mathkern.lanes.scope import shuffle
from mathkern.ufuncs.records import Slot

_SIZES = (16, 8, 4, 2, 1)
_UNROLL = 8


def classify(code: Code, slot: Word, steps: Word) -> tuple[Word, Word]:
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
    scalars, strided = classify(code, slot, steps)
    inputs, total = slot[Slot.INPUTS], slot[Slot.OPERANDS]
    pointers, buffers = code.stack(MAX_OPERANDS * WORD), code.stack(BUFFER_BYTES)
    chunk, row_bytes = code.variable(CHUNK), code.variable(0)
    with code.range(0, total) as k:
        row_bytes.set(row_bytes + (strided >> k & 1) * slot[Slot.SIZES + k])
    with code.repeat(lambda: chunk * row_bytes > BUFFER_BYTES):
        chunk.set(chunk >> 1)
    index, count = code.variable(start), code.variable(strided.choose(chunk, stop - start))
    with code.when((count < stop - start) & (strided >> inputs & 1 == 0)):
        # Chunks after the first start on a cache line of the output.
        size = slot[Slot.SIZES + inputs]
        past_line = (operands[inputs] + start * size).past_multiple(CACHE_LINE) // size
        count.set(chunk - past_line % chunk)
    options = scalars | (strided == 0).choose(stream & STREAM, 0)
    raised = code.variable(0)
    with code.repeat(lambda: index < stop):
        count.set(count.min(stop - index))
        free = code.variable(buffers)
        with code.range(0, total) as k:
            element, size = operands[k] + index * steps[k], slot[Slot.SIZES + k]
            is_buffered = strided >> k & 1
            pointers[k] = is_buffered.choose(free, element)
            free.set(free + is_buffered * size * chunk)
            with code.when(is_buffered & (k < inputs)):
                _copier(size)(pointers[k], size, element, steps[k], count)
        raised.set(raised | slot[Slot.LOOP](count, pointers, options))
        with code.range(inputs, total) as k, code.when(strided >> k & 1):
            element, size = operands[k] + index * steps[k], slot[Slot.SIZES + k]
            _copier(size)(element, steps[k], pointers[k], size, count)
        index.set(index + count)
        count.set(chunk)
    return raised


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
    if 1 < size <= WORD:
        width = code.target.vector_bits // element.width
        vector, back = ir.VectorType(element, width), (width - 1) * size
        with code.when(to_step + step == 0), code.repeat(lambda: done + width <= count):
            loaded = (source + done * step - (step < 0) * back).load(vector)
            reverse = shuffle(code.builder, loaded, loaded, range(width)[::-1])
            (to + done * to_step - (to_step < 0) * back).store(reverse)
            done.set(done + width)
        # This reads the gap after each element, so it leaves the last one out.
        with code.when(step == 2 * size), code.repeat(lambda: done + width < count):
            low, high = ((source + done * step + i * width * size).load(vector) for i in (0, 1))
            (to + done * size).store(shuffle(code.builder, low, high, range(0, 2 * width, 2)))
            done.set(done + width)
    for unroll in (_UNROLL, 1):
        with code.repeat(lambda: done + unroll <= count):  # noqa: B023
            here, there = source + done * step, to + done * to_step
            for i in range(unroll):
                (there + i * to_step).store((here + i * step).load(element))
            done.set(done + unroll)
