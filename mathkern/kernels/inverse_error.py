"""The inverses of the error function, of its complement, and of the normal distribution."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, fma, is_between, minimum, select, split_any
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.hilo import HiLo, ordered_sum, select_pair
from mathkern.numerics.logarithm import (
    SQRT_HALF,
    extended_log,
    half_log1p,
    log_complement,
    plus_exponent,
)
from mathkern.numerics.piecewise import Pieces, reach

DATA, OF_LOGARITHM = load("inverse_error"), load("log_quantile")

LEAST_TAIL = 2.0**-24
"""The near tables end at w = 16, which serves down to this value of 1 - erf."""


@kernel(registers=8, screened=True)
def erfinv(x: Lanes) -> Lanes:
    """erfinv(x) = x * p(w), with w = -log(1 - x**2) and p a piecewise polynomial.

    p grows only as sqrt(w), so sixteen pieces reach the last float32 below 1.
    """
    size, epsilon = abs(x), x.format.epsilon
    ordinary = _times_ratio(HiLo.of(size), -log_complement(size), DATA["erfinv"])

    def tiny() -> Lanes:
        # x is scaled up, or the low part of its product would be lost to underflow.
        boost = 2.0**x.format.precision
        hi, lo = DATA["erfinv_slope"][x.format]
        return fma(size * boost, hi, size * boost * lo) * (1 / boost)

    def general() -> Lanes:
        return amend(_far_out(1 - size, DATA["erfcinv_far"]), size < epsilon, tiny)

    is_ordinary = is_between(size, epsilon, 1 - LEAST_TAIL)
    return copysign(amend(ordinary, ~is_ordinary, general), x)


@kernel(registers=8, screened=True)
def erfcinv(x: Lanes) -> Lanes:
    """erfinv(1 - x), with the difference in hi/lo form. Tiny x has a polynomial in log(x)."""
    return -_quantile(x, DATA["erfinv"], DATA["erfcinv_far"])


@kernel(registers=8, screened=True)
def ndtri(x: Lanes) -> Lanes:
    """ndtri(x) = -sqrt(2) * erfcinv(2x), with the factor taken into the polynomials."""
    return _quantile(x + x, DATA["ndtri"], DATA["ndtri_far"])


@kernel(screened=True)
def ndtri_exp(x: Lanes) -> Lanes:
    """-sqrt(-x) * p(d) below x = -4, and else (x + log(2)) * p(d), with d = log(-x/4).

    p is a piecewise polynomial. It varies by an eighth in a piece, so its roundings cost 0.3 ULP.
    Its fit costs 0.1, the logarithm 0.05 and the last rounding 0.5, which makes 0.95.
    """
    k, m = split_any(-x, SQRT_HALF)
    d, is_right = plus_exponent(k - 2, *half_log1p(m - 1)), x > -4
    size = select_pair(is_right, -d, d)
    ln2 = HiLo.constant(x, OF_LOGARITHM["ln2"][x.format])
    factor = select_pair(is_right, (ln2 + x).normalize(), -HiLo.of(abs(x)).sqrt())

    def by_table(table: Entry) -> Lanes:
        p = Pieces.of(table, size.rounded()).mirrored(is_right).expand(size)
        return (factor * p.total()).rounded()

    def general() -> Lanes:
        limit = select(x == 0, math.inf, select(x < 0, x, math.nan))
        return amend(limit, (x < 0) & (x > -math.inf), lambda: by_table(OF_LOGARITHM["far"]))

    near = OF_LOGARITHM["near"]
    return amend(by_table(near), ~(size.rounded() < reach(near, x.format)), general)


def _quantile(x: Lanes, near: Entry, far: Entry) -> Lanes:
    """erfinv(x - 1), or that multiple of it which the tables hold."""
    tail = minimum(x, 2 - x)  # exact where it is the lesser
    w = -log_complement(tail, whole=tail + tail)  # 1 - (1 - tail)**2 = 2*tail - tail**2
    ordinary = _times_ratio(ordered_sum(1.0, -tail), w, near)
    return copysign(amend(ordinary, ~(tail >= LEAST_TAIL), lambda: _far_out(tail, far)), x - 1)


def _times_ratio(size: HiLo, w: HiLo, table: Entry) -> Lanes:
    """size * p(w).

    The last rounding costs 0.5 ULP, and the fit 0.2. An error in w moves p by a quarter of it at
    most, which costs 0.1. p varies by 8% in a piece, so its roundings add 0.15, which makes 0.95.
    """
    p = Pieces.of(table, w.rounded()).expand(w)
    return fma(size.hi, p.value.hi, fma(size.hi * p.t, p.slope, size.lo * p.rounded()))


def _far_out(tail: Lanes, table: Entry) -> Lanes:
    """p(-log(tail)), for a tail up to `LEAST_TAIL`. Below 0 it is NaN.

    The last rounding costs 0.5 ULP and the fit 0.1. p varies by 11% in a piece, so its roundings
    add 0.25, which makes 0.85.
    """

    def positive() -> Lanes:
        w = -extended_log(*split_any(tail, 0.75))
        return Pieces.of(table, w.rounded()).expand(w).rounded()

    limit = select(tail == 0, tail.like(math.inf), math.nan)
    return amend(limit, (tail > 0) & (tail <= LEAST_TAIL), positive)
