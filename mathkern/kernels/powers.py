"""power, and C23's powers and roots."""

import math
from dataclasses import dataclass, replace
from functools import partial

from mathkern.formats import FLOAT64, WIDE
from mathkern.kernels.declaration import kernel
from mathkern.kernels.halves import in_short_lanes
from mathkern.lanes import (
    Bits,
    Lanes,
    Mask,
    amend,
    convert,
    copysign,
    fma,
    has_bit,
    has_sign_bit,
    is_finite,
    is_infinite,
    is_normal,
    is_positive_normal,
    maximum,
    select,
    special_log,
    split,
    split_any,
    sqrt,
    to_float,
    trunc,
)
from mathkern.numerics.exponential import Exponential, exp_near
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum
from mathkern.numerics.logarithm import extended_log, log_quotient


def _square_root(x: Lanes) -> Lanes:
    """Unlike sqrt, power takes -0 to +0 and -inf to +inf."""
    return sqrt(select(x == -math.inf, math.inf, x + 0.0))


CORRECTLY_ROUNDED = {2.0: lambda x: x * x, 0.5: _square_root, -1.0: lambda x: 1 / x}
SHORTCUTS = {**CORRECTLY_ROUNDED, 1.0: lambda x: x, 0.0: lambda x: x.like(1.0)}


@dataclass(frozen=True)
class Raised:
    """exp(y * logarithm), for a logarithm with 11 spare bits.

    The last rounding costs 0.5 ULP, and the exponential 0.15. The logarithm's error is multiplied
    by y, and costs 0.3 where the result nears either end of the range, which makes 0.95.
    """

    exponent: Lanes
    parts: Exponential
    if_normal: Lanes
    is_extreme: Mask

    @staticmethod
    def of(logarithm: HiLo, y: HiLo) -> "Raised":
        # The logarithm's low part is 2**-13 of it at most, and so the product's is below 0.07.
        product = exact_product(y.hi, logarithm.hi)
        lo = fma(y.hi, logarithm.lo, fma(y.lo, logarithm.rounded(), product.lo))
        estimate = fma(y.hi, logarithm.lo, product.hi)  # infinite, not NaN, on overflow
        parts = exp_near(HiLo(product.hi, lo, normalized=False), estimate)
        return Raised(product.hi, parts, parts.rounded_if_normal(), parts.step.is_extreme())

    def anywhere(self) -> Lanes:
        """An infinite product has NaN in its low part, and its sign alone decides."""
        is_limit = ~is_finite(self.exponent)

        def general() -> Lanes:
            return select(is_limit, maximum(self.exponent, 0.0), self.parts.rounded_anywhere())

        return amend(self.if_normal, self.is_extreme | is_limit, general)


@kernel(registers=8, screened=True, shortcuts=SHORTCUTS, halves=in_short_lanes)
def power(x: Lanes, y: Lanes) -> Lanes:
    """exp(y * log|x|), with 11 spare bits in the logarithm and a hi/lo product.

    The exponents 2, 1/2 and -1 give the correctly rounded square, root and reciprocal.
    """
    rare_base = ~is_positive_normal(x)
    k, m = amend(split(x, 0.75), rare_base, lambda: split_any(abs(x), 0.75))
    raised, rare_exponent = Raised.of(extended_log(k, m), HiLo.of(y)), _is_rare_exponent(y)

    def general() -> Lanes:
        size = raised.anywhere()
        signed = amend(size, has_sign_bit(x), lambda: _of_negative_base(x, y, size))
        return amend(signed, rare_exponent | (y == 0), lambda: _of_rare_exponent(x, y, signed))

    return amend(raised.if_normal, rare_base | raised.is_extreme | rare_exponent, general)


def _is_rare_exponent(y: Lanes) -> Mask:
    """Whether y is 2, 1/2, -1 or not finite, by a cubic with those roots. Huge y count too."""
    centred = y - 0.5
    return ~is_normal(centred * fma(centred, centred, -2.25))


def _of_negative_base(x: Lanes, y: Lanes, size: Lanes) -> Lanes:
    is_whole = trunc(y) == y
    is_odd = is_whole & (trunc(y * 0.5) != y * 0.5)
    is_complex = ~is_whole & (x < 0) & is_finite(x)
    return select(is_odd, -size, select(is_complex, math.nan, size))


def _of_rare_exponent(x: Lanes, y: Lanes, result: Lanes) -> Lanes:
    """By Annex F, x**0 and 1**y are 1 even for NaN."""
    result = select((y == 0) | (x == 1) | ((x == -1) & is_infinite(y)), 1.0, result)
    for exponent, exact in CORRECTLY_ROUNDED.items():
        result = amend(result, y == exponent, partial(exact, x))
    return result


@kernel(registers=8, screened=True, halves=in_short_lanes)
def powr(x: Lanes, y: Lanes) -> Lanes:
    """exp(y * log(x)), as in `power`. The special values are those of that very formula."""
    return Raised.of(_log(x), HiLo.of(y)).anywhere()


@kernel(registers=2)
def pown(x: Lanes, n: Bits) -> Lanes:
    """exp(n * log|x|), as in `power`, in float64 lanes and with all 64 bits of n."""
    wide = _widened(x)
    size = select(n == 0, 1.0, Raised.of(_log(abs(wide)), _as_pair(n, wide)).anywhere())
    return convert(select(has_bit(n, 0), copysign(size, wide), size), x.format)


@kernel(registers=2)
def rootn(x: Lanes, n: Bits) -> Lanes:
    """exp(log|x| / n), as in `power`, in float64 lanes and with 1/n in hi/lo form."""
    wide = _widened(x)
    size = Raised.of(_log(abs(wide)), HiLo.of(wide.like(1.0)) / _as_pair(n, wide)).anywhere()
    even_root = select((wide < 0) | (n == 0), math.nan, size)
    return convert(select(has_bit(n, 0), copysign(size, wide), even_root), x.format)


@kernel(registers=2)
def compoundn(x: Lanes, n: Bits) -> Lanes:
    """exp(n * log(1 + x)), in float64 lanes and with the sum in hi/lo form."""
    wide = convert(x, FLOAT64)
    base = exact_sum(wide, 1.0)
    log = log_quotient(base, wide.like(1.0))
    log = replace(log, hi=select(is_positive_normal(base.hi), log.hi, special_log(base.hi)))
    size = select(n == 0, 1.0, Raised.of(log, _as_pair(n, wide)).anywhere())
    return convert(select(wide < -1, math.nan, size), x.format)


def _log(x: Lanes) -> HiLo:
    return extended_log(*split_any(x, 0.75))


def _widened(x: Lanes) -> Lanes:
    return x if x.format.bits == 64 else convert(x, WIDE)


def _as_pair(n: Bits, like: Lanes) -> HiLo:
    """Each half of a 64-bit integer is a float."""
    high, low = (
        convert(to_float(half), like.format) for half in (n.shift_signed(32), n & 2**32 - 1)
    )
    return ordered_sum(high * 2.0**32, low)
