"""sinh, cosh and tanh."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, fma, give_sign, minimum, nearest_exponent, select
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import Exponential, exp_parts
from mathkern.numerics.hilo import HiLo, ordered_fma
from mathkern.numerics.polynomial import horner, padded_square

DATA = load("hyperbolic")
LN2 = load("logarithm")["ln2"]

SINH_SERIES_LIMIT = 0.9
"""From here on, exp(-x) lies three binades below 2*sinh(x), and its roundings cost 1/4 ULP."""


@kernel(screened=True)
def sinh(x: Lanes) -> Lanes:
    """(exp(x) - 1/exp(x))/2, and a series where the two would cancel."""
    # The last rounding costs 0.5 ULP. Beyond the series, the reciprocal's roundings add 0.25, the
    # lesser sum 0.07 and the exponential 0.15, which makes 0.97. The series adds less.
    size = abs(x)
    parts = exp_parts(size)
    s = parts.step.scaled_head(0.5)
    difference = s + fma(s, parts.excess, -0.25 / fma(s, parts.excess, s))
    z = size * size
    series = fma(size * z, horner(z, DATA["sinh"][x.format]), size)
    return give_sign(_unless_huge(select(size < SINH_SERIES_LIMIT, series, difference), parts), x)


@kernel(registers=8, screened=True)
def cosh(x: Lanes) -> Lanes:
    """(exp(x) + 1/exp(x))/2, with exp(x) in hi/lo form."""
    # The last rounding costs 0.5 ULP, the two in the lesser term 0.25, the rough slope 0.07 and the
    # exponential 0.06, which makes 0.88. Beyond log(2) those are 0.13, 0.13 and 0.15, for 0.91.
    parts = exp_parts(abs(x))
    s = parts.step.scaled_head()
    rising = ordered_fma(s, parts.excess, s)
    falling = 0.5 / rising.hi
    slope = 0.5 - falling  # of (t + 1/t)/2, to within 1/8
    return _unless_huge(fma(rising.hi, 0.5, fma(rising.lo, slope, falling)), parts)


def _unless_huge(result: Lanes, parts: Exponential) -> Lanes:
    """Where exp(x) or its reciprocal leaves the normal range, halve before scaling."""
    huge = parts.step.is_extreme()
    return amend(result, huge, lambda: parts.step.scale(parts.rounded_mantissa() * 0.5))


@kernel(registers=8, screened=True)
def tanh(x: Lanes) -> Lanes:
    """tanh(n*log(2)/2 + r) = (a*c + b*r)/(b*c + a*r), with c = r*coth(r) and a, b = (2**n ∓ 1)/2.

    The series of c is shorter than that of tanh(r), since its first pole is twice as far away.
    """
    # The last rounding costs 0.5 ULP. The quotient that it adds is 6% of the result at most, and
    # its roundings cost 0.24. Those of c - 1 and its series cost 0.1, which makes 0.84.
    format = x.format
    size = minimum(abs(x), (format.precision + 3) * math.log(2) / 2)  # from here on it rounds to 1
    n, half_power = nearest_exponent(size, 2 / math.log(2), offset=-1)
    step = HiLo.constant(x, LN2[format]).scaled(-0.5)
    r, r_lo = fma(n, step.hi, size), n * step.lo  # the first is exact
    z = padded_square(r)
    c_minus_one = z * horner(z, DATA["coth"][format])
    a, b = half_power - 0.5, half_power + 0.5
    denominator = fma(b, c_minus_one, fma(a, r, b))
    if not format.compensated:
        return give_sign(fma(a, c_minus_one, fma(b, r, a)) / denominator, x)

    # Estimate 1 - tanh(x) = (c - r)/denominator to 1%, on a grid of 16 ULP. The grid makes the
    # residual's two factors exact, so neither side of the quotient is needed in hi/lo form.
    reciprocal = 1 / denominator
    deficit = fma(1 - r, reciprocal, 16.0) - 16.0
    c_weight, r_weight = fma(deficit, b, -1.0), fma(deficit, a, 1.0)
    residual = fma(r_lo, r_weight, fma(c_minus_one, c_weight, fma(r, r_weight, c_weight)))
    return give_sign(fma(residual, reciprocal, 1 - deficit), x)
