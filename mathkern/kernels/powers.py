"""power."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    amend,
    flip_sign,
    fma,
    is_finite,
    is_positive_normal,
    select,
    shorten,
    sqrt,
    trunc,
)
from mathkern.numerics.exponential import exp_near
from mathkern.numerics.hilo import HiLo, exact_product
from mathkern.numerics.logarithm import extended_log, split_any


def _square_root(x: Lanes) -> Lanes:
    """Unlike sqrt, power takes -0 to +0 and -inf to +inf."""
    return sqrt(select(x == -math.inf, math.inf, x + 0.0))


CORRECTLY_ROUNDED = {2.0: lambda x: x * x, 0.5: _square_root, -1.0: lambda x: 1 / x}


@kernel(screened=True, shortcuts=CORRECTLY_ROUNDED)
def power(x: Lanes, y: Lanes) -> Lanes:
    """exp(y * log|x|), with 11 spare bits in the logarithm and a hi/lo product.

    The exponents 2, 1/2 and -1 give the correctly rounded square, root and reciprocal.
    """
    logarithm = extended_log(*split_any(x, 0.75, absolute=True))
    # The logarithm's low part is below 2**-13 of it, and so the product's is below 1/16.
    product = exact_product(y, logarithm.hi)
    pair = HiLo(product.hi, fma(y, logarithm.lo, product.lo), normalized=False)
    parts = exp_near(pair, fma(y, logarithm.lo, product.hi))  # infinite, not NaN, on overflow
    leading = shorten(y, 1)
    is_special = ~((leading < y) | (leading > y))  # ±0, ±inf, NaN and the powers of two
    unusual = ~is_positive_normal(x) | parts.step.is_extreme() | is_special
    return amend(
        parts.rounded_if_normal(), unusual, lambda: _annex_f(x, y, parts.rounded_anywhere())
    )


def _annex_f(x: Lanes, y: Lanes, magnitude: Lanes) -> Lanes:
    """x**y, given |x|**y for finite y and finite, nonzero x."""
    size = abs(x)
    at_limit = (size == 0) | (size == math.inf) | (abs(y) == math.inf)
    trend = (size - 1) * y
    result = select(at_limit, select(trend > 0, math.inf, select(trend < 0, 0.0, trend)), magnitude)

    is_whole = trunc(y) == y
    is_odd = is_whole & (trunc(y * 0.5) != y * 0.5)
    result = select(is_odd, flip_sign(result, x), result)
    result = select((x < 0) & is_finite(x) & ~is_whole, math.nan, result)
    result = select((y == 0) | (x == 1) | ((x == -1) & (abs(y) == math.inf)), 1.0, result)
    for exponent, exact in CORRECTLY_ROUNDED.items():
        result = select(y == exponent, exact(x), result)
    return result
