"""Angles reduced to x = k*π/2 + r, with r in hi/lo form.

k is whole, so that |r| <= π/4, or else a multiple of 1/parts.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.lanes import (
    Bits,
    Lanes,
    Mask,
    amend,
    by_register,
    convert,
    decompose,
    exceeds,
    fma,
    is_between,
    is_finite,
    lookup,
    rint,
    scale,
    to_float,
    widen,
)
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, nearest_product, ordered_sum

DATA = load("trigonometric")

MODERATE = {FLOAT32: 2.0**12, FLOAT64: 2.0**22, WIDE: 2.0**36}
"""Up to this many steps, k times the middle part of π/2 is exact, and the last part suffices."""

LARGE = 2.0**40
"""Up to here, the rounding of 2/π in float64 moves r past π/4 by no more than the series allow."""

FLOAT32_DEPTH, FLOAT64_DEPTH = 75, 120
"""How many bits after the point Payne and Hanek's method keeps.

No float32 is within 2**-30 of a multiple of π/2, and no float64 within 2**-62. So 45 bits of r are
sure in WIDE lanes, and 58 in float64.
"""

GROUP_BITS = 6
"""Each row of the table of 2/π serves 2**GROUP_BITS binades."""

SUM_BITS = 48
"""The width of a fixed-point sum. A float64 then has room for the carries of all its terms."""


@dataclass(frozen=True)
class Angle:
    sector: Bits
    """Has k*parts in its low bits, as far as a whole turn."""
    r: HiLo
    """Beside a multiple of π/2, r.lo is small against π/4 but may be a few percent of r.hi."""


_Reduced = tuple[Bits, Lanes, Lanes]


def reduce_radians(x: Lanes, parts: int = 1) -> Angle:
    """Reduce any x, by Cody and Waite's method where that is enough. Infinity gives NaN."""
    k, sector = _nearest_multiple(x, parts)
    hi, minus_lo = subtract_quadrants(x, k)

    def large(x: Lanes) -> _Reduced:
        angle = _reduce_large(x, parts)
        return angle.sector, angle.r.hi, -angle.r.lo

    def general(x: Lanes, reduced: _Reduced, is_large: Mask) -> _Reduced:
        return amend(reduced, is_large & is_finite(x), lambda: large(x))

    reduced, is_large = (sector, hi, minus_lo), exceeds(k, MODERATE[x.format] / parts)
    sector, hi, minus_lo = amend(
        reduced, is_large, lambda: by_register(general, x, reduced, is_large)
    )
    return Angle(sector, HiLo(hi, -minus_lo))


def reduce_moderate(x: Lanes, parts: int = 1) -> Angle:
    """`reduce_radians` without its rare path, for an angle of at most `MODERATE` steps."""
    k, sector = _nearest_multiple(x, parts)
    hi, minus_lo = subtract_quadrants(x, k)
    return Angle(sector, HiLo(hi, -minus_lo))


def subtract_quadrants(x: Lanes, k: Lanes) -> tuple[Lanes, Lanes]:
    """x - k*π/2 for the nearest k, if that is moderate.

    The low part is negated: a zero then comes out as -0, which changes no sign.
    """
    head, middle, *last = DATA["half_pi"][x.format]
    rough = fma(-k, head, x)  # exact, since it is small
    hi = fma(-k, middle, rough)
    return hi, fma(k, last[0], fma(k, middle, hi - rough)) if last else x.nothing()


def split_half_turns(x: Lanes, parts: int = 1) -> tuple[Bits, Lanes]:
    """The sector and the exact t in x = k/2 + t, for any x. Infinity gives NaN."""
    shifter = x.format.shifter / (2 * parts)

    def rounded(x: Lanes) -> Lanes:
        return (x + shifter) - shifter

    def split(x: Lanes) -> tuple[Bits, Lanes]:
        return (x + shifter).bits, x - rounded(x)

    is_huge = exceeds(rounded(x), shifter / 4)
    return amend(split(x), is_huge, lambda: split(fma(rint(x * 0.5), -2.0, x)))


def reduce_half_turns(x: Lanes) -> Angle:
    """Reduce π*x for any x >= 0."""
    sector, t = split_half_turns(x)
    r = nearest_product(HiLo.constant(x, DATA["pi"][x.format]), t)
    return Angle(sector, amend(r, is_tiny_turn(x), lambda: HiLo.of(tiny_angle(x))))


def is_tiny_turn(x: Lanes) -> Mask:
    """Whether x is positive, and so small that the low part of π*x may be subnormal."""
    format = x.format
    return is_between(x, format.min_subnormal, format.min_normal * 4.0**format.precision)


def tiny_angle(x: Lanes) -> Lanes:
    """π*x for such an x."""
    k, m = decompose(x)
    return scale((HiLo.constant(x, DATA["pi"][x.format]) * m).rounded(), k)


def reduce_huge(x: Lanes, windows: Entry) -> Angle:
    """Reduce c*x, for finite x from 1 up, given a table of the bits of c*2/π."""
    if x.format is FLOAT64:
        return _payne_hanek(x, 1, FLOAT64_DEPTH, windows)
    return _converted(_payne_hanek(convert(x, FLOAT64), 1, FLOAT32_DEPTH, windows), x.format)


def _nearest_multiple(x: Lanes, parts: int) -> tuple[Lanes, Bits]:
    shifter = x.format.shifter / parts
    shifted = fma(x, 2 / math.pi, shifter)
    return shifted - shifter, shifted.bits


def _reduce_large(x: Lanes, parts: int) -> Angle:
    if x.format is FLOAT32:
        return _converted(reduce_radians(widen(x), parts), FLOAT32)
    if x.format is WIDE:
        return _converted(_payne_hanek(convert(x, FLOAT64), parts, FLOAT32_DEPTH), WIDE)
    k, sector = _nearest_multiple(x, parts)
    head, middle, last = DATA["long_half_pi"][FLOAT64]
    product = exact_product(-k, middle)
    r = exact_sum(fma(-k, head, x), product.hi).plus_small(fma(-k, last, product.lo))
    angle = Angle(sector, r.normalize())
    return amend(angle, abs(x) > LARGE, lambda: _payne_hanek(x, parts, FLOAT64_DEPTH))


def _payne_hanek(x: Lanes, parts: int, depth: int, windows: Entry = DATA["windows"]) -> Angle:
    """x * 2/π mod 4 to within 2**-depth, without the bits of 2/π that only add multiples of 4."""
    group = (abs(x).bits - x.like(1.0).bits) >> (x.format.fraction_bits + GROUP_BITS)
    scale, *window = (lookup(column, group) for column in windows.columns(FLOAT64))

    # Each term is dealt out to exact fixed-point sums, and what is left to a last one.
    units = range(-SUM_BITS, -depth, -SUM_BITS)
    sums = [x.nothing()] * (len(units) + 1)
    for term, size in _partial_products(x * scale, window):
        if size > 1:
            term = fma(rint(term * 0.25), -4.0, term)
        for level, unit in enumerate(units):
            if size >= unit:
                shifter = x.format.shifter * 2.0**unit
                piece = (term + shifter) - shifter
                sums[level], term = sums[level] + piece, term - piece
        if size > -depth:
            sums[-1] = sums[-1] + term

    shifter = x.format.shifter / parts
    shifted = sums[0] + shifter
    fraction = exact_sum(sums[0] - (shifted - shifter), sums[1])
    for rest in sums[2:]:
        fraction = fraction.plus_small(rest)
    r = fraction * HiLo.constant(x, DATA["pi"][FLOAT64]).scaled(0.5)
    return Angle(shifted.bits, ordered_sum(r.hi, r.lo))


def _partial_products(whole: Lanes, window: list[Lanes]) -> Iterator[tuple[Lanes, int]]:
    """Floats that add up to whole * sum(window). Each comes with a size, and is at most 2**size."""
    precision = whole.format.precision
    whole_size, window_size = whole.format.fraction_bits + 2**GROUP_BITS, 2  # the window is mod 4
    size = whole_size + window_size
    for part in window:
        product = exact_product(whole, part)
        yield product.hi, size
        yield product.lo, size - precision
        size -= precision + 1  # the next part is half an ULP of this one at most


def _converted(angle: Angle, format: Format) -> Angle:
    r = angle.r.rounded()
    hi = convert(r, format)
    lo = convert(r - convert(hi, r.format), format) if format.compensated else hi.nothing()
    sector = convert(to_float(angle.sector & 0xFF), format) + format.shifter
    return Angle(sector.bits, HiLo(hi, lo))
