"""power."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    amend,
    flip_sign,
    is_finite,
    select,
    sqrt,
    trunc,
)
from mathkern.numerics.exponential import exp_parts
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
    parts = exp_parts(extended_log(*split_any(abs(x), 0.75)) * y)
    step, mantissa = parts.step, parts.rounded_mantissa()
    may_be_shortcut = (y.bits & y.format.fraction_mask) == 0  # ±0, ±inf and powers of two
    ordinary = (x > 0) & step.is_ordinary() & ~may_be_shortcut
    return amend(
        step.scale_normal(mantissa), ~ordinary, lambda: _annex_f(x, y, step.scale(mantissa))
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
