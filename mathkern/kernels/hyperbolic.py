"""sinh, cosh and tanh."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, fma, minimum, nearest_exponent, select
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import Exponential, exp_parts
from mathkern.numerics.hilo import ordered_fma
from mathkern.numerics.polynomial import horner, padded_square

DATA = load("hyperbolic")
LN2 = load("logarithm")["ln2"]

SINH_SERIES_LIMIT = 0.9
"""From here on, exp(-x) lies three binades below 2*sinh(x), and its roundings cost 1/4 ULP."""


@kernel(screened=True)
def sinh(x: Lanes) -> Lanes:
    """(exp(x) - 1/exp(x))/2, and a series where the two would cancel."""
    size = abs(x)
    parts = exp_parts(size)
    s = parts.step.scaled_head()
    twice = s + fma(s, parts.excess, -1 / fma(s, parts.excess, s))
    z = size * size
    series = fma(size * z, horner(z, DATA["sinh"][x.format]), size)
    return copysign(_unless_huge(select(size < SINH_SERIES_LIMIT, series, twice * 0.5), parts), x)


@kernel(registers=8, screened=True)
def cosh(x: Lanes) -> Lanes:
    """(exp(x) + 1/exp(x))/2, with exp(x) in hi/lo form."""
    parts = exp_parts(abs(x))
    s = parts.step.scaled_head()
    rising = ordered_fma(s, parts.excess, s)
    falling = 1 / rising.hi
    # The slope of t + 1/t is 1 - 1/t**2.
    twice = rising.hi + fma(rising.lo, fma(-falling, falling, 1.0), falling)
    return _unless_huge(twice * 0.5, parts)


def _unless_huge(result: Lanes, parts: Exponential) -> Lanes:
    """Where exp(x) or its reciprocal leaves the normal range, halve before scaling."""
    huge = parts.step.is_extreme()
    return amend(result, huge, lambda: parts.step.scale(parts.rounded_mantissa() * 0.5))


@kernel(registers=8, screened=True)
def tanh(x: Lanes) -> Lanes:
    """tanh(n*log(2)/2 + r) = (a*c + b*r)/(b*c + a*r), with c = r*coth(r) and a, b = (2**n ∓ 1)/2.

    The series of c is shorter than that of tanh(r), since its first pole is twice as far away.
    """
    format = x.format
    size = minimum(abs(x), (format.precision + 3) * math.log(2) / 2)  # from here on it rounds to 1
    n, half_power = nearest_exponent(size, 2 / math.log(2), offset=-1)
    ln2_hi, *ln2_lo = LN2[format]
    r = fma(n, -ln2_hi / 2, size)  # exact
    z = padded_square(r)
    r_lo = n * (-ln2_lo[0] / 2) if ln2_lo else x.nothing()
    bend = z * horner(z, DATA["coth"][format])  # c - 1
    a, b = half_power - 0.5, half_power + 0.5
    denominator = fma(b, bend, fma(a, r, b))
    if not format.compensated:
        return copysign(fma(a, bend, fma(b, r, a)) / denominator, x)

    # Estimate 1 - tanh(x) = (c - r)/denominator to 1%, on a grid of 16 ULP. The grid makes the
    # residual's two factors exact, so neither side of the quotient is needed in hi/lo form.
    reciprocal = 1 / denominator
    deficit = fma(1 - r, reciprocal, 16.0) - 16.0
    per_c, per_r = fma(deficit, b, -1.0), fma(deficit, a, 1.0)
    residual = fma(r_lo, per_r, fma(bend, per_c, fma(r, per_r, per_c)))
    return copysign(fma(residual, reciprocal, 1 - deficit), x)
