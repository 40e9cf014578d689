"""The kernel of a fitted function: find each lane's piece, and evaluate its polynomial."""

import math
from collections.abc import Sequence
from itertools import chain

from mathkern.approximation.record import Approximation, Piece
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import Lanes, clamp, convert, fma, lookup, select
from mathkern.lanes.tables import lookup_row, padded, search
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import compensated_horner


def kernel(approximation: Approximation) -> Kernel:
    def body(x: Lanes) -> Lanes:
        low, high = approximation.ends[x.format.name]
        working = approximation.computed_in(x.format)
        finite = clamp(x, -x.format.max, x.format.max) if math.isinf(high - low) else x
        y = _evaluate(approximation.pieces[working.name], convert(finite, working))
        return select((x >= low) & (x <= high), convert(y, x.format), math.nan)

    return Kernel(body)


def _evaluate(pieces: Sequence[Piece], x: Lanes) -> Lanes:
    """Horner's rule. The last steps, whose coefficients are pairs, keep their rounding errors.

    Stored fits must keep their bits, so these operations may never change.
    """
    pieces = padded(pieces)
    index = search([piece.start for piece in pieces], x)
    rows = ([piece.centre, *chain(*piece.coefficients[::-1])] for piece in pieces)
    row = lookup_row(list(zip(*rows, strict=True)), index)
    t = x - next(row)
    if any(piece.scale != 1 for piece in pieces):
        t = t * lookup([piece.scale for piece in pieces], index)

    slope = next(row)
    for _ in range(sum(len(parts) == 1 for parts in pieces[0].coefficients) - 1):
        slope = fma(slope, t, next(row))
    start = HiLo(next(row), fma(t, slope, next(row)), normalized=False)
    return compensated_horner(t, start, map(HiLo, row, row)).rounded()
