"""power."""

import math
from functools import partial

from mathkern.kernels.declaration import kernel
from mathkern.kernels.halves import in_short_lanes
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    fma,
    has_sign_bit,
    is_finite,
    is_infinite,
    is_normal,
    is_positive_normal,
    maximum,
    select,
    split,
    split_any,
    sqrt,
    trunc,
)
from mathkern.numerics.exponential import exp_near
from mathkern.numerics.hilo import HiLo, exact_product
from mathkern.numerics.logarithm import extended_log


def _square_root(x: Lanes) -> Lanes:
    """Unlike sqrt, power takes -0 to +0 and -inf to +inf."""
    return sqrt(select(x == -math.inf, math.inf, x + 0.0))


CORRECTLY_ROUNDED = {2.0: lambda x: x * x, 0.5: _square_root, -1.0: lambda x: 1 / x}
SHORTCUTS = {**CORRECTLY_ROUNDED, 1.0: lambda x: x, 0.0: lambda x: x.like(1.0)}


@kernel(registers=8, screened=True, shortcuts=SHORTCUTS, halves=in_short_lanes)
def power(x: Lanes, y: Lanes) -> Lanes:
    """exp(y * log|x|), with 11 spare bits in the logarithm and a hi/lo product.

    The exponents 2, 1/2 and -1 give the correctly rounded square, root and reciprocal.
    """
    # The last rounding costs 0.5 ULP, and the exponential 0.15. The logarithm's error is multiplied
    # by y, and costs 0.3 where the result nears either end of the range, which makes 0.95.
    rare_base = ~is_positive_normal(x)
    k, m = amend(split(x, 0.75), rare_base, lambda: split_any(abs(x), 0.75))
    logarithm = extended_log(k, m)
    # The logarithm's low part is about 2**-13 of it at most, and so the product's is below 0.07.
    product = exact_product(y, logarithm.hi)
    pair = HiLo(product.hi, fma(y, logarithm.lo, product.lo), normalized=False)
    parts = exp_near(pair, fma(y, logarithm.lo, product.hi))  # infinite, not NaN, on overflow
    ordinary, is_extreme = parts.rounded_if_normal(), parts.step.is_extreme()
    rare_exponent = _is_rare_exponent(y)

    def anywhere() -> Lanes:
        # An infinite product has NaN in its low part, and its sign alone decides.
        return select(is_finite(product.hi), parts.rounded_anywhere(), maximum(product.hi, 0.0))

    def general() -> Lanes:
        size = amend(ordinary, is_extreme | ~is_finite(product.hi), anywhere)
        signed = amend(size, has_sign_bit(x), lambda: _of_negative_base(x, y, size))
        return amend(signed, rare_exponent | (y == 0), lambda: _of_rare_exponent(x, y, signed))

    return amend(ordinary, rare_base | is_extreme | rare_exponent, general)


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
