"""The loop of a kernel that `sorts`: it takes each block of elements in the order of their keys.

So the lanes of a step are mostly in one regime, and need about as many terms. The elements pass
through buffers that are padded to whole steps, and the kernel is compiled only once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from llvmlite import ir

from mathkern.compiler import vectors
from mathkern.compiler.abi import WORD
from mathkern.compiler.expansion import expand
from mathkern.compiler.schedule import Schedule, evaluate, read_register, reader
from mathkern.compiler.tuning import SORTED_BLOCK, SORTED_BUFFER_BYTES
from mathkern.compiler.words import Code, Word
from mathkern.lanes import storage, to_integer
from mathkern.lanes.regimes import KEYS, key_of
from mathkern.lanes.scope import Scope

_UNROLL = 8
_PLACE_BYTES = 2
"""Of a place in a block, or a count of its elements."""
_COUNTERS, _COUNTER_BITS = WORD // _PLACE_BYTES, 8 * _PLACE_BYTES
"""Each key has a word of counters, taken in turn, so that equal keys do not wait in line."""
_ONE_IN_EACH = sum(1 << k * _COUNTER_BITS for k in range(_COUNTERS))


@dataclass(frozen=True)
class _Integers:
    """An array of unsigned integers, or of elements that are only copied."""

    address: Word
    size: int

    def __getitem__(self, index: Word) -> Word:
        return self.address.code.word(self.load(index))

    def __setitem__(self, index: Word, value: Word) -> None:
        self.store(index, self.address.code.builder.trunc(value.value, ir.IntType(8 * self.size)))

    def load(self, index: Word) -> ir.Value:
        return (self.address + index * self.size).load(ir.IntType(8 * self.size))

    def store(self, index: Word, element: ir.Value) -> None:
        (self.address + index * self.size).store(element)

    def after(self, count: Word) -> "_Integers":
        return _Integers(self.address + count * self.size, self.size)


def run_sorted(schedule: Schedule, code: Code, count: Word, operands: Word, options: Word) -> Word:
    code.builder.function.attributes.alignstack = code.target.stack_alignment
    sizes, step, raised = schedule.loop.sizes, schedule.step, code.variable(0)
    unit = max(step, _UNROLL)
    chunk = unit * max(1, SORTED_BUFFER_BYTES // (unit * sum(sizes)))
    order = _Integers(code.stack(_PLACE_BYTES * (SORTED_BLOCK + unit)), _PLACE_BYTES)
    arrays = [_Integers(operands[k], size) for k, size in enumerate(sizes)]
    buffers = [_Integers(code.stack(chunk * size), size) for size in sizes]
    is_scalar = [schedule.is_scalar(k, options) for k in schedule.inputs]
    sources = [is_scalar[k].choose(operands[k], buffers[k].address) for k in schedule.inputs]
    read = reader(schedule, sources, options)

    def move(how: Callable[..., None], k: int, first: Word, start: Word, length: Word) -> None:
        array, places = arrays[k].after(first), order.after(start)
        code.call(partial(how, sizes[k]), buffers[k].address, array.address, places.address, length)

    with code.range(0, count, SORTED_BLOCK) as first:
        total = (count - first).min(SORTED_BLOCK)
        code.call(partial(_sort, schedule), order.address, first, total, operands, options)
        with code.range(total, total.rounded_up(unit)) as i:  # a repeat adds no warning
            order[i] = order[total - 1]
        with code.range(0, total, chunk) as start:
            length = (total - start).min(chunk).rounded_up(unit)
            for k in schedule.inputs:
                with code.when(is_scalar[k] == 0):
                    move(_gather, k, first, start, length)
            with code.range(0, length, step) as index:
                scope = Scope(code.builder, code.target, step, remembers=True)
                results = evaluate(schedule, scope, partial(read, index), raised)
                for k, result in zip(schedule.outputs, results, strict=True):
                    vectors.store_all(buffers[k].after(index).address, result)
            for k in schedule.outputs:
                move(_scatter, k, first, start, length)
    return raised


def _sort(
    schedule: Schedule,
    code: Code,
    places: Word,
    first: Word,
    total: Word,
    operands: Word,
    options: Word,
) -> None:
    """A counting sort. It lists the places in the block by their elements' keys."""
    order, width = _Integers(places, _PLACE_BYTES), schedule.width
    with code.when(total <= schedule.step):
        with code.range(0, total) as i:
            order[i] = i
        code.leave()
    keys = _Integers(code.stack(SORTED_BLOCK), size=1)
    starts = _Integers(code.stack(KEYS * WORD), _PLACE_BYTES)
    with code.range(0, total, width) as i:
        inputs = read_register(schedule, first + i, (total - i).min(width), operands, options)
        scope = Scope(code.builder, code.target, width, remembers=True)
        found = to_integer(key_of(scope, partial(expand, loop=schedule.loop, inputs=inputs)))
        vectors.store_all(keys.after(i).address, storage.pack(found, np.dtype(np.uint8)))
    with code.range(0, KEYS) as key:
        starts.address[key] = 0

    def counter(i: Word) -> Word:
        return keys[i] * _COUNTERS + i.past_multiple(_COUNTERS)

    with code.range(0, total) as i:
        starts[counter(i)] += 1
    below, in_words = code.variable(0), starts.address
    with code.range(0, KEYS) as key:  # one product gives the running sums of a word's counters
        running = in_words[key] * _ONE_IN_EACH
        in_words[key] = (running << _COUNTER_BITS) + below * _ONE_IN_EACH
        below.set(below + (running >> (_COUNTERS - 1) * _COUNTER_BITS))
    with code.range(0, total) as i:
        place = starts[which := counter(i)]
        order[place], starts[which] = i, place + 1


def _gather(size: int, code: Code, buffer: Word, array: Word, places: Word, count: Word) -> None:
    for i, place in _each_place(places, count):
        _Integers(buffer, size).store(i, _Integers(array, size).load(place))


def _scatter(size: int, code: Code, buffer: Word, array: Word, places: Word, count: Word) -> None:
    for i, place in _each_place(places, count):
        _Integers(array, size).store(place, _Integers(buffer, size).load(i))


def _each_place(places: Word, count: Word) -> Iterator[tuple[Word, Word]]:
    """An unrolled loop, whose body is that of the caller's `for`."""
    with places.code.range(0, count, _UNROLL) as start:
        for i in (start + offset for offset in range(_UNROLL)):
            yield i, _Integers(places, _PLACE_BYTES)[i]
