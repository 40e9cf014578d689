"""sinh, cosh and tanh."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, fma, maximum, select
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts, expm1_parts
from mathkern.numerics.hilo import ordered_fma, ordered_sum
from mathkern.numerics.polynomial import horner

DATA = load("hyperbolic")

SINH_SERIES_LIMIT = 0.7
"""Past log(2), exp(-x)/2 lies two binades below sinh(x), so its roundings cost 1/8 ULP each."""


@kernel(screened=True)
def sinh(x: Lanes) -> Lanes:
    """(exp(x) - 1/exp(x))/2 with exp(x) in hi/lo form, and a series where the two would cancel."""
    size = abs(x)
    z = size * size
    series = fma(size * z, horner(z, DATA["sinh"][x.format]), size)
    return copysign(select(size < SINH_SERIES_LIMIT, series, _half_sum(size, -1.0)), x)


@kernel(screened=True)
def cosh(x: Lanes) -> Lanes:
    """(exp(x) + 1/exp(x))/2, with exp(x) in hi/lo form."""
    return _half_sum(abs(x), 1.0)


def _half_sum(x: Lanes, sign: float) -> Lanes:
    """(exp(x) + sign*exp(-x))/2 for x >= 0, without overflowing before the result does."""
    parts = exp_parts(x)
    half_head = parts.step.head * 0.5
    s = parts.step.scale_normal(half_head)
    rising = ordered_fma(s, parts.excess, s)
    falling = sign * 0.25 / rising.hi
    # rising.lo changes `falling` too, by 4*falling**2 times as much.
    tail = fma(rising.lo, fma(falling * (-4 * sign), falling, 1.0), falling)

    def large() -> Lanes:
        return parts.step.scale(fma(half_head, parts.excess, half_head))

    return amend(rising.hi + tail, ~(parts.step.n < x.format.max_exponent - 4), large)


@kernel(screened=True)
def tanh(x: Lanes) -> Lanes:
    """tanh(-|x|) = t/(t + 2) with t = expm1(-2|x|) in hi/lo form, and one corrected division."""
    saturation = (x.format.precision + 3) * math.log(2)  # from here on t rounds to -1
    negative = copysign(x, x.like(-1.0))
    _, s, e = expm1_parts(maximum(negative + negative, -saturation))
    base = ordered_sum(-1.0, s)
    t = ordered_fma(s, e.hi, base.hi).plus_small(fma(s, e.lo, base.lo))
    y = t.rounded() / (t.rounded() + 2)
    if not x.format.compensated:
        return copysign(y, x)
    # The residual t - y*(t + 2), whose first step is exact, is worth (1 - y)/2 times itself.
    residual = fma(t.lo, 1 - y, fma(-y, t.hi, fma(-2, y, t.hi)))
    return copysign(fma(residual, fma(y, -0.5, 0.5), y), x)
