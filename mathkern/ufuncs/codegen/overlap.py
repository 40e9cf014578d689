"""Whether writing an output could spoil an input that has yet to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from mathkern.compiler.abi import MAX_OPERANDS, WORD
from mathkern.compiler.words import Word
from mathkern.ufuncs.records import Slot


class Overlap(IntEnum):
    """The result must be that of taking the elements one by one, in order."""

    NONE = 0  # or each element in place
    AHEAD = 1  # an input leads an output: vectors are safe, but threads are not
    BEHIND = 2  # a result may be a later argument, as in `reduce` and `accumulate`


class Strided(NamedTuple):
    """An operand of a call."""

    address: Word
    step: Word
    size: Word
    """Of an element."""

    def extent(self, count: Word) -> tuple[Word, Word]:
        reach = (count - 1) * self.step
        return self.address + reach.min(0), self.address + reach.max(0) + self.size


@contextmanager
def each_pair(slot: Word, operands: Word, steps: Word) -> Iterator[tuple[Strided, Strided]]:
    """A loop over every input with every output."""
    code, inputs = slot.code, slot[Slot.INPUTS]
    with code.range(inputs, slot[Slot.OPERANDS]) as o, code.range(0, inputs) as i:
        read, written = (Strided(operands[k], steps[k], slot[Slot.SIZES + k]) for k in (i, o))
        yield read, written


def meet(read: Strided, written: Strided, count: Word) -> Word:
    (low, high), (other_low, other_high) = read.extent(count), written.extent(count)
    return (low < other_high) & (other_low < high)


def is_clear(read: Strided, written: Strided, count: Word) -> Word:
    """Whether they are apart or the very same, for a contiguous output. This has no branch."""
    in_place = (read.address == written.address) & (read.step == written.step)
    return in_place | (meet(read, written, count) == 0)


def overlap_of(read: Strided, written: Strided) -> Word:
    """The `Overlap` of two operands that meet."""
    step, size = read.step, read.size.max(written.size)
    code, distance = step.code, read.address - written.address
    overlap = code.variable(Overlap.BEHIND)
    with code.when((step == written.step) & (abs(step) >= size)):
        overlap.set(Overlap.NONE)
        with code.when(distance):
            phase = abs(distance) % abs(step)  # two columns of one table never meet
            apart = phase.min(abs(step) - phase) >= size
            leads = (distance > 0) == (step > 0)
            overlap.set(apart.choose(Overlap.NONE, leads.choose(Overlap.AHEAD, Overlap.BEHIND)))
    return overlap


def one_by_one(loop: Word, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    """Run one of a slot's loops in the way that is always right, and return its flags."""
    code, total = slot.code, slot[Slot.OPERANDS]
    pointers, raised = code.stack(MAX_OPERANDS * WORD), code.variable(0)
    with code.range(0, count) as index:
        with code.range(0, total) as k:
            pointers[k] = operands[k] + index * steps[k]
        raised.set(raised | loop(1, pointers, 0))
    return raised
