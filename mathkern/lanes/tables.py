"""Table look-ups: by permuting registers where the table fits in a few, and else by loads."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from llvmlite import ir

from mathkern.lanes.arithmetic import clamp, select
from mathkern.lanes.fields import has_bit
from mathkern.lanes.scope import INT32, aggregate, members
from mathkern.lanes.target import primitive
from mathkern.lanes.values import Bits, Lanes, float_type

Table = Sequence[float]
Item = TypeVar("Item")


def lookup(table: Table, index: Bits) -> Lanes:
    """table[index % len(table)], for a length that is a power of two."""
    if len(table) & (len(table) - 1):
        raise ValueError(f"a table's length must be a power of two, not {len(table)}")
    if len(set(table)) == 1 and table[0] != 0:
        return index.as_float().like(table[0])
    return one_of_two(table, index) if len(table) == 2 else load_entries(table, index)


def padded(items: Sequence[Item]) -> list[Item]:
    """With the last one repeated until their number is a power of two."""
    length = 1 << (len(items) - 1).bit_length()
    return [*items, *[items[-1]] * (length - len(items))]


def search(starts: Table, x: Lanes) -> Bits:
    """The index of the last start that x has reached, or 0. Each step of bisection finds a bit."""
    index, stride = x.like(0.0).bits, len(starts)
    while stride > 1:
        index, middles = index << 1, lookup(starts[stride // 2 :: stride], index)
        index, stride = select(x >= middles, index + 1, index), stride // 2
    return index


@primitive
def one_of_two(table: Table, index: Bits) -> Lanes:
    return select(has_bit(index, 0), index.as_float().like(table[1]), table[0])


@primitive
def load_entries(table: Table, index: Bits) -> Lanes:
    floats, builder, array = index.as_float(), index.scope.builder, global_table(table, index)

    def emit(register: ir.Value) -> ir.Value:
        addresses = (builder.gep(array, [INT32(0), i]) for i in members(builder, register))
        return aggregate(builder, floats.type, map(builder.load, addresses))

    return floats.holding((index & (len(table) - 1)).each(emit))


@primitive
def lookup_row(columns: Sequence[Table], index: Bits) -> Iterator[Lanes]:
    """`lookup` in each column in turn. Each is emitted when asked for, which spares registers."""
    return (lookup(column, index) for column in columns)


@primitive
def bucket(n: Bits, places: int, within: range) -> Bits:
    """n / 2**places, rounded down and held within a range, as an index for `lookup`."""
    return clamp(n.shift_signed(places), within[0], within[-1])


@primitive
def scaled_entry(table: Table, n: Lanes, shifted: Lanes) -> Lanes:
    """`scale_normal` of the entry that the fraction of n picks."""
    # One shift moves all of n into the exponent. The fraction spills over into the mantissa, so
    # the table has that taken off beforehand.
    format, unit = n.format, n.format.fraction_bits + 1 - len(table).bit_length()
    words = np.array(table, f"f{format.bits // 8}").view(f"i{format.bits // 8}")
    words -= np.arange(len(table), dtype=words.dtype) << unit
    entry = lookup(words.view(f"f{format.bits // 8}").tolist(), shifted.bits)
    return (entry.bits + (shifted.bits << unit)).as_float()


def in_parts(
    table: Table, index: Bits, reach: int, permute: Callable[[Table, Bits], Lanes]
) -> Lanes:
    """A look-up by a permutation that can choose from `reach` entries."""
    if len(table) <= reach:
        return permute(table, index)
    half = len(table) // 2
    in_upper_half = (index << (index.format.bits - half.bit_length())) < 0
    upper, lower = (in_parts(part, index, reach, permute) for part in (table[half:], table[:half]))
    return select(in_upper_half, upper, lower)


def table_register(table: Table, index: Bits, length: int) -> ir.Value:
    entries = [table[i % len(table)] for i in range(length)]
    return ir.Constant(ir.VectorType(float_type(index.format), length), entries)


def global_table(table: Sequence[float], index: Bits) -> ir.GlobalVariable:
    module = index.scope.builder.module
    entries = ir.Constant.literal_array([float_type(index.format)(value) for value in table])
    name = "mathkern_table_" + hashlib.sha256(str(entries).encode()).hexdigest()[:16]
    if name not in module.globals:
        array = ir.GlobalVariable(module, entries.type, name)
        array.initializer, array.global_constant, array.linkage = entries, True, "internal"
        array.align = 64
    return module.globals[name]
