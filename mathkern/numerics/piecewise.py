"""Piecewise polynomials, on as few as 8 or 16 pieces, so that permutes can choose among them.

`scripts/recipes/_pieces.py` makes the tables. The first column of one is its layout, the second
holds the centres of the pieces, and the others the coefficients, the constant as a hi/lo pair.
A table for both signs of an argument has as many rows again, for the negative one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mathkern.formats import Format
from mathkern.lanes import Lanes, Mask, fma, select
from mathkern.lanes.tables import lookup_row
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import HiLo, as_pair, ordered_fma


def reach(table: Entry, format: Format) -> float:
    """The largest argument that a table serves."""
    *_, end = table.columns(format)[0]
    return end


@dataclass(frozen=True)
class Expansion:
    """f(centre + t) = value + t*slope. The product is small, and so are its rounding errors."""

    value: HiLo
    t: Lanes
    slope: Lanes

    def rest(self) -> Lanes:
        """All but `value.hi`."""
        return fma(self.t, self.slope, self.value.lo)

    def rounded(self) -> Lanes:
        """The sum, where the value has no low part or that does not matter."""
        return fma(self.t, self.slope, self.value.hi)

    def total(self) -> HiLo:
        total = ordered_fma(self.t, self.slope, self.value.hi)
        return HiLo(total.hi, total.lo + self.value.lo)


@dataclass(frozen=True)
class Pieces:
    """The piece of a table that each lane falls in."""

    table: Entry
    position: Lanes
    """x, or 1/(x + offset)."""
    shifted: Lanes
    """The number of the piece, plus the shifter."""

    @staticmethod
    def of(table: Entry, x: Lanes) -> Pieces:
        """Piece rint(density*x), or as a table's offset or taper makes them widen with x."""
        density, offset, taper, _ = table.columns(x.format)[0]
        position = 1 / (x + offset) if offset else x
        rate = fma(x, -taper, density) if taper else density
        return Pieces(table, position, fma(position, rate, x.format.shifter))

    def below(self, number: float) -> Mask:
        return self.shifted < self.shifted.format.shifter + number

    def mirrored(self, is_negative: Mask) -> Pieces:
        """The pieces of a table for both signs, given those of the argument's size."""
        pieces = len(self.table.columns(self.shifted.format)[1]) // 2
        return replace(self, shifted=select(is_negative, self.shifted + pieces, self.shifted))

    def expand(self, x: Lanes | HiLo) -> Expansion:
        """The polynomials at x. The centres are such that subtracting one is exact."""
        t, slope, row = self._horner(as_pair(x), lowest=1)
        return Expansion(HiLo(next(row), next(row, t.nothing())), t, slope)

    def pair(self, x: Lanes | HiLo) -> HiLo:
        """The same with the linear term exact, so that only those of higher powers are rounded."""
        x = as_pair(x)
        if not x.hi.format.compensated:
            return HiLo.of(self.expand(x).rounded())
        t, bend, row = self._horner(x, lowest=2)
        linear = ordered_fma(t, next(row), next(row))
        return linear.plus_small(fma(t * t, bend, next(row, t.nothing())))

    def _horner(self, x: HiLo, lowest: int) -> tuple[Lanes, Lanes, Iterator[Lanes]]:
        """t, the terms from t**lowest up over that power, and the rest of the row."""
        _, centres, hi, lo, *coefficients = self.table.columns(x.hi.format)
        low_parts = [lo] if any(lo) else []
        row = lookup_row([centres, *reversed(coefficients), hi, *low_parts], self.shifted.bits)
        t = (x.hi - next(row)) + x.lo
        total = next(row)
        for _ in coefficients[lowest:]:
            total = fma(total, t, next(row))
        return t, total, row
