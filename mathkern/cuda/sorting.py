"""A block's tile in the order of a kernel's `sort_by`, so that a warp seldom diverges.

The elements stay where they are put in shared memory, and only their places are sorted. One loop
then takes all of a thread's share, so the kernel is compiled once and reuses what it has `hoisted`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from llvmlite import ir

from mathkern.compiler.operands import Loop
from mathkern.compiler.words import Code, Word
from mathkern.cuda.expansion import evaluate, word
from mathkern.cuda.variants import Tiling
from mathkern.lanes.regimes import KEYS, key_of
from mathkern.lanes.scope import INT32, VOID, Scope

SHARED = 3
"""NVPTX's address space."""

_ROOM_BYTES = 44 << 10
"""Of the 48 KiB that every card gives a block."""

_SORTING_SIZES = 1, 2, 2
"""In bytes: each element's key, its rank among those with that key, and its entry in the order."""


def fits(loop: Loop, tiling: Tiling) -> bool:
    return tiling.size * (sum(loop.sizes) + sum(_SORTING_SIZES)) <= _ROOM_BYTES


@dataclass(frozen=True)
class _Shared:
    """An array of integers in shared memory."""

    code: Code
    array: ir.GlobalVariable

    @staticmethod
    def of(code: Code, size: int, count: int) -> "_Shared":
        module, stored = code.builder.module, ir.ArrayType(word(size), count)
        array = ir.GlobalVariable(module, stored, module.get_unique_name("shared"), SHARED)
        array.linkage, array.initializer = "internal", stored(ir.Undefined)
        return _Shared(code, array)

    def load(self, index: Word) -> ir.Value:
        return self.code.builder.load(self._pointer(index))

    def __getitem__(self, index: Word) -> Word:
        return self.code.word(self.load(index))

    def __setitem__(self, index: Word, value: Word | ir.Value) -> None:
        self.code.builder.store(self._element(value), self._pointer(index))

    def claim(self, index: Word, count: Word) -> Word:
        """Add to an entry, and return what it held."""
        operands = self._pointer(index), self._element(count)
        return self.code.word(self.code.builder.atomic_rmw("add", *operands, "monotonic"))

    def _pointer(self, index: Word) -> ir.Value:
        return self.code.builder.gep(self.array, [INT32(0), index.value])

    def _element(self, value: Word | ir.Value) -> ir.Value:
        bits = value.value if isinstance(value, Word) else value
        return self.code.builder.trunc(bits, self.array.value_type.element)


def evaluate_sorted(
    loop: Loop, tiling: Tiling, thread: Word, inputs: Sequence[Sequence[ir.Value]]
) -> list[list[ir.Value]]:
    """From this thread's elements of each input, or from one scalar, to those of each output."""
    code, scope = thread.code, Scope(thread.code.builder, thread.code.target, 1, remembers=True)
    own = [thread + k * tiling.threads for k in range(tiling.elements)]
    columns = [_Shared.of(code, size, tiling.size) for size in loop.sizes]
    keys, ranks, order = (_Shared.of(code, size, tiling.size) for size in _SORTING_SIZES)
    counts, total = _Shared.of(code, 4, KEYS), _Shared.of(code, 4, 1)
    zero, one = code.word(0), code.word(1)

    @contextmanager
    def in_step(count: int) -> Iterator[Word]:
        """Every thread takes its share of so many, and then waits for the others."""
        with code.range(thread, count, tiling.threads) as index:
            yield index
        scope.call("llvm.nvvm.barrier0", VOID)

    def element(place: Word) -> list[Sequence[ir.Value]]:
        pairs = zip(inputs, columns, strict=False)
        return [values if len(values) == 1 else [column.load(place)] for values, column in pairs]

    for values, column in zip(inputs, columns, strict=False):
        for place, value in zip(own, values, strict=True) if len(values) > 1 else ():
            column[place] = value
    total[zero] = zero
    with in_step(KEYS) as key:
        counts[key] = zero
    with in_step(tiling.size) as place:
        (lane,) = key_of(scope, lambda s: evaluate(s, loop, element(place))).registers
        # Not `to_integer`: ptxas takes a store of a float's low byte for a conversion.
        whole = code.builder.fptoui(code.builder.extract_element(lane, INT32(0)), INT32)
        keys[place] = key = code.word(whole)
        ranks[place] = counts.claim(key, one)
    with in_step(KEYS) as key:  # the keys need no order among themselves
        counts[key] = total.claim(zero, counts[key])
    with in_step(tiling.size) as place:
        order[counts[keys[place]] + ranks[place]] = place
    results = columns[len(inputs) :]
    with in_step(tiling.size) as turn:
        place = order[turn]
        for column, (value,) in zip(results, evaluate(scope, loop, element(place)), strict=True):
            column[place] = value
    return [[column.load(place) for place in own] for column in results]
