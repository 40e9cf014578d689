"""Looking up a whole row of a table, such as the coefficients of a piecewise polynomial."""

from collections.abc import Iterator, Sequence
from itertools import chain

from llvmlite import ir

from mathkern.lanes.scope import INT32
from mathkern.lanes.tables import global_table, lookup
from mathkern.lanes.values import Bits, Lanes


def lookup_row(columns: Sequence[Sequence[float]], index: Bits) -> Iterator[Lanes]:
    """`lookup` in each column in turn. Each is emitted when asked for, which spares registers."""
    if index.format.bits == 64 and index.type.count in (2, 4) and not index.scope.target.has_avx512:
        return _load_in_pairs(columns, index)
    return (lookup(column, index) for column in columns)


def _load_in_pairs(columns: Sequence[Sequence[float]], index: Bits) -> Iterator[Lanes]:
    """Each lane loads two neighbours in its row, and one shuffle sorts each out from the other."""
    floats, scope, builder = index.as_float(), index.scope, index.scope.builder
    width, length = index.type.count, len(columns[0])
    pair = ir.VectorType(floats.type.element, 2).as_pointer()
    offsets = (index & (length - 1)) << 1
    starts = [
        [builder.extract_element(register, INT32(lane)) for lane in range(width)]
        for register in offsets.registers
    ]
    for first in range(0, len(columns), 2):
        both = columns[first : first + 2]
        array = global_table([*chain(*zip(both[0], both[-1], strict=True))], index)

        def load(lanes: Sequence[ir.Value], array: ir.Value = array) -> ir.Value:
            addresses = (builder.gep(array, [INT32(0), start]) for start in lanes)
            pairs = [builder.load(builder.bitcast(address, pair)) for address in addresses]
            return scope.regroup(pairs, width)[0]

        halves = [(load(lanes[::2]), load(lanes[1::2])) for lanes in starts]
        for side in range(len(both)):
            order = [side + lane + (width - 1) * (lane % 2) for lane in range(width)]
            yield floats.holding([scope.shuffle(even, odd, order) for even, odd in halves])
