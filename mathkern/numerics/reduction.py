"""Angles reduced to x = k*π/2 + r, with |r| <= π/4 in hi/lo form."""

import math
from dataclasses import dataclass

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.lanes import Bits, Lanes, amend, convert, fma, lookup, rint, to_float
from mathkern.numerics.coefficients import load
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_fma

DATA = load("trigonometric")

MODERATE = {FLOAT32: 2.0**12, FLOAT64: 2.0**22, WIDE: 2.0**28}
"""Below this, k times the middle part of π/2 is exact, and the last part leaves enough bits."""


@dataclass(frozen=True)
class Angle:
    quadrant: Bits
    """Has k in its low two bits."""
    r: HiLo
    """Beside a multiple of π/2, r.lo is small against π/4 but not against r.hi."""


def reduce_radians(x: Lanes) -> Angle:
    """Reduce any x >= 0. Infinity gives NaN."""

    def general() -> Angle:
        precise = convert(x, FLOAT64)
        return _converted(
            reduce_radians(precise) if x.format is FLOAT32 else _payne_hanek(precise), x.format
        )

    return amend(_cody_waite(x), x >= MODERATE[x.format], general)


def reduce_half_turns(x: Lanes) -> tuple[Angle, Lanes]:
    """Reduce π*x for any x >= 0. Also returns r/π, which is exact."""
    shifter = x.format.shifter / 2
    x = amend(x, x >= shifter / 4, lambda: fma(rint(x * 0.5), -2.0, x))
    shifted = x + shifter
    turn = x - (shifted - shifter)
    return Angle(shifted.bits, HiLo.of(turn) * HiLo.constant(x, DATA["pi"][x.format])), turn


def _cody_waite(x: Lanes) -> Angle:
    shifted = fma(x, 2 / math.pi, x.format.shifter)
    k = shifted - x.format.shifter
    head, middle, *last = DATA["half_pi"][x.format]
    r = ordered_fma(-k, middle, fma(-k, head, x))  # the inner one is below 1, and so exact
    return Angle(shifted.bits, HiLo(r.hi, fma(-k, last[0], r.lo)) if last else r)


def _payne_hanek(x: Lanes) -> Angle:
    """x * 2/π mod 4, skipping the leading bits of 2/π, which would only add multiples of 4.

    No float64 is within 2**-62 of a quadrant's edge, so the sum is kept to 2**-120.
    """
    group = (x.bits - x.like(1.0).bits) >> (x.format.fraction_bits + 6)
    scale, *window = (lookup(column, group) for column in DATA["windows"].columns(FLOAT64))
    whole = x * scale  # below 2**116

    # Each term is dealt out to three fixed-point sums, of which the first two are exact.
    sums = [x.nothing()] * 3
    for position, part in enumerate(window):
        product = exact_product(whole, part)
        for term, size in ((product.hi, 118 - 54 * position), (product.lo, 65 - 54 * position)):
            if size > 1:
                term = fma(rint(term * 0.25), -4.0, term)
            for level, unit in enumerate((-48, -96)):
                if size >= unit:
                    shifter = x.format.shifter * 2.0**unit
                    piece = (term + shifter) - shifter
                    sums[level], term = sums[level] + piece, term - piece
            if size > -120:
                sums[2] = sums[2] + term

    shifted = sums[0] + x.format.shifter
    fraction = exact_sum(sums[0] - (shifted - x.format.shifter), sums[1]).plus_small(sums[2])
    half_pi = HiLo.constant(x, DATA["pi"][FLOAT64]).scaled(0.5)
    return Angle(shifted.bits, fraction * half_pi)


def _converted(angle: Angle, format: Format) -> Angle:
    if format is FLOAT64:
        return angle
    r = angle.r.rounded()
    hi = convert(r, format)
    lo = convert(r - convert(hi, FLOAT64), format) if format.compensated else hi.nothing()
    quadrant = convert(to_float(angle.quadrant & 3), format) + format.shifter
    return Angle(quadrant.bits, HiLo(hi, lo))
