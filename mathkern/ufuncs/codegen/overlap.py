"""Whether writing an output could spoil an input that has yet to be read."""

from enum import IntEnum
from typing import NamedTuple

from mathkern.compiler.abi import MAX_OPERANDS, WORD
from mathkern.compiler.words import Code, Word


class Overlap(IntEnum):
    """The result must be that of taking the elements one by one, in order."""

    NONE = 0  # or each element in place
    AHEAD = 1  # an input leads an output: vectors are safe, but threads are not
    BEHIND = 2  # a result may be a later argument, as in `reduce` and `accumulate`


class Operand(NamedTuple):
    address: Word
    step: Word
    size: Word
    """Of an element."""

    def extent(self, count: Word) -> tuple[Word, Word]:
        reach = (count - 1) * self.step
        return self.address + reach.min(0), self.address + reach.max(0) + self.size


def meet(read: Operand, written: Operand, count: Word) -> Word:
    (low, high), (other_low, other_high) = read.extent(count), written.extent(count)
    return (low < other_high) & (other_low < high)


def is_clear(read: Operand, written: Operand, count: Word) -> Word:
    """Whether they are apart or the very same, for a contiguous output. This has no branch."""
    in_place = (read.address == written.address) & (read.step == written.step)
    return in_place | (meet(read, written, count) == 0)


def overlap_of(read: Operand, written: Operand) -> Word:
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


def one_by_one(
    code: Code, loop: Word, total: Word, operands: Word, steps: Word, count: Word
) -> Word:
    """Run a loop of `total` operands in the way that is always right, and return its flags."""
    pointers, raised = code.stack(MAX_OPERANDS * WORD), code.variable(0)
    with code.range(0, count) as index:
        with code.range(0, total) as k:
            pointers[k] = operands[k] + index * steps[k]
        raised.set(raised | loop(1, pointers, 0))
    return raised
