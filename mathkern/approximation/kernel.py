"""The kernel of a fitted function: find each lane's piece, and evaluate its polynomial."""

import math
from collections.abc import Sequence
from itertools import chain

from mathkern.approximation.record import Approximation, Piece
from mathkern.formats import Format
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import Bits, Lanes, convert, fma, lookup, select
from mathkern.lanes.tables import lookup_row
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import exact_product, exact_sum
from mathkern.numerics.piecewise import Pieces


def kernel(approximation: Approximation) -> Kernel:
    def body(x: Lanes) -> Lanes:
        low, high = approximation.ends[x.format.name]
        working = approximation.computed_in(x.format)
        y = _evaluate(approximation.pieces[working.name], convert(x, working))
        return select((x >= low) & (x <= high), convert(y, x.format), math.nan)

    return Kernel(body)


def _evaluate(pieces: Sequence[Piece], x: Lanes) -> Lanes:
    """Horner's rule. The last steps, whose coefficients are pairs, keep their rounding errors.

    `spans.Span.rounding_error` bounds what the others lose, and each piece is held to its budget.
    """
    pieces = [*pieces, *[pieces[-1]] * (-len(pieces) % (1 << (len(pieces) - 1).bit_length()))]
    index = _search([piece.start for piece in pieces], x)
    centres = [piece.centre for piece in pieces]
    columns = list(zip(*(chain(*piece.coefficients) for piece in pieces), strict=True))
    lower = 2 * (sum(len(parts) == 2 for parts in pieces[0].coefficients) - 1)

    table = _entry([(), centres, *columns[lower:]], x.format)
    upper = Pieces(table, x, index.as_float()).expand(x)
    hi, lo, t = upper.value.hi, upper.rest(), upper.t
    row = lookup_row(columns[:lower][::-1], index) if lower else iter(())
    for coefficient_lo, coefficient_hi in zip(row, row, strict=True):
        product = exact_product(hi, t)
        total = exact_sum(product.hi, coefficient_hi)
        hi, lo = total.hi, fma(lo, t, product.lo + total.lo + coefficient_lo)
    return hi + lo


def _search(starts: Sequence[float], x: Lanes) -> Bits:
    """The index of the last start that x has reached, by bisection: one bit in each step."""
    index, stride = x.like(0.0).bits, len(starts)
    while stride > 1:
        index, middles = index << 1, lookup(starts[stride // 2 :: stride], index)
        index, stride = select(x >= middles, index + 1, index), stride // 2
    return index


def _entry(columns: Sequence[Sequence[float]], format: Format) -> Entry:
    return Entry({format.name: {"columns": [list(map(float.hex, each)) for each in columns]}})
