"""The inverses of the incomplete gamma functions: a guess, then steps of the fourth order.

The guess has three forms:

    x well below a + 1          the first two terms of the series, inverted
    a < 1, far out              the first term of the continued fraction, inverted
    else                        Wilson and Hilferty's cube of a normal variable

The steps are on the logarithm of a tail against log(x). That is concave, so they converge from
anywhere, and all of its derivatives follow from the first. Most lanes take one step or two.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.kernels.inverse_error import ndtri
from mathkern.kernels.logarithm import log, log1p
from mathkern.lanes import (
    Lanes,
    Mask,
    by_regime,
    clamp,
    exponent,
    fma,
    hoisted,
    is_between,
    iterate,
    maximum,
    minimum,
    select,
    sort_by,
    sqrt,
)
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.incomplete_gamma import UNIFORM_FROM, gamma_tail
from mathkern.numerics.logarithm import log_quotient
from mathkern.numerics.stirling import log_gamma_pair

NORMAL_FROM = 2.0**44
"""From this shape on, Wilson and Hilferty's error of (z**2/a)**1.5 / 108 is below an ULP."""

CENTRAL_FROM = 4096.0
"""From this shape on, no float is so small a probability that x is below a/2."""

MOST_STEPS = 8

sorted_kernel = kernel(widens=True, sorts=True)


@sorted_kernel
def gammaincinv(a: Lanes, p: Lanes) -> Lanes:
    """An asymptotic guess, then steps of the fourth order on the logarithm of the smaller tail."""
    return _quantile(a, p, upper=False)


@sorted_kernel
def gammainccinv(a: Lanes, q: Lanes) -> Lanes:
    """As `gammaincinv`."""
    return _quantile(a, q, upper=True)


@sorted_kernel
def chdtri(df: Lanes, q: Lanes) -> Lanes:
    """2*gammainccinv(df/2, q), with nothing rounded on the way."""
    return _quantile(df, q, upper=True, unit=2)


def _quantile(shape: Lanes, given: Lanes, upper: bool, unit: float = 1.0) -> Lanes:
    """The point at which `gamma_tail` has this upper tail, or this lower one."""
    format = shape.format
    p, q = (1 - given, given) if upper else (given, 1 - given)  # the lesser is exact
    a = maximum(shape * (1 / unit), format.min_subnormal)
    is_regular = is_between(shape, format.min_subnormal, math.inf) & (p > 0) & (q > 0)
    sort_by(select(is_regular, _key(a, p), 0.0))

    def limit() -> Lanes:
        end: Lanes = select(p == 0, 0.0, select(q == 0, math.inf, math.nan))
        return select(shape >= 0, end, math.nan)

    def step(state: tuple[Lanes, Mask]) -> tuple[Lanes, Mask]:
        point, _ = state
        tail = gamma_tail(shape, point, unit)
        excess = tail.exponent + log_quotient(tail.factor, select(tail.is_upper, q, p))
        slope = select(tail.is_upper, -tail.density, tail.density) / tail.factor.rounded()
        newton = -excess.rounded() / slope
        moved = fma(point, _growth(a, point * (1 / unit), slope, newton), point)
        # The step leaves about newton**4 * (1 + a)**1.5.
        is_near = newton * newton * (1 + a) < (2.0**-28 if format.compensated else 2.0**-16)
        return moved, ~is_near & (moved != point) & (moved > 0)

    def solve() -> Lanes:
        start = _guess(a, p, q, unit)
        is_rough = (start > 0) & (a < NORMAL_FROM)
        return iterate((start, is_rough), lambda state: state[1], step, MOST_STEPS)[0]

    return by_regime((is_regular, solve), otherwise=limit)


def _growth(a: Lanes, x: Lanes, slope: Lanes, newton: Lanes) -> Lanes:
    """The relative change in x, from the slope of log(tail) against log(x) and Newton's step.

    The slope's own logarithm has the slope c = a - x - slope. If c were constant the step would be
    log1p(c*newton)/c, which suits both far tails. That and expm1 take Padé's bounded forms.
    """
    c = (a - x) - slope
    bend = maximum(c * newton, -1.0)
    third_order = clamp(fma(slope, c, x) * newton * newton * (1 / 6), -0.25, 0.25)
    step = clamp(newton * ((6 + bend) / fma(bend, 4.0, 6.0) + third_order), -2.0, 2.0)
    return step / fma(step, fma(step, 1 / 12, -0.5), 1.0)


def _guess(a: Lanes, p: Lanes, q: Lanes, unit: float) -> Lanes:
    is_upper, least = q < p, minimum(p, q)
    z = ndtri(least)
    spread = 1 / (3 * sqrt(a))
    w = (select(is_upper, -z, z) - spread) * spread
    cube = fma(a * unit, w * fma(w, w + 3, 3.0), a * unit)

    def skewed() -> Lanes:
        log_least = log(least)
        log_a, log_root = hoisted(_logarithms, a)
        # P = x**a / gamma(1 + a) * exp(-x*a/(a + 1)), nearly. Without the exponential, x is this:
        log_first = maximum(select(is_upper, log1p(-q), log_least) / a + log_root, -800.0)
        first = exp_parts(log_first + math.log(unit)).rounded_anywhere()
        share = first / ((a + 1) * unit)
        # Q = x**(a - 1) * exp(-x) / gamma(a), nearly, so x + (1 - a)*log(x) is this:
        depth = log_a - fma(a, log_root, log_least)
        far = fma(a - 1, log(maximum(depth, 1.0)), depth) * unit
        near = select((share < 0.15) | (a < 0.4), first / (1 - share), cube)
        return select(is_upper & (a < 1) & (depth > 1.5), far, near)

    return by_regime((a < CENTRAL_FROM, skewed), otherwise=lambda: cube)


def _logarithms(a: Lanes) -> tuple[Lanes, Lanes]:
    """log(a) and lgamma(1 + a)/a. The second levels off before 1 + a loses half of a's digits."""
    least = maximum(a, 2.0**-26)
    return log(a), log_gamma_pair(1 + least).rounded() / least


def _key(a: Lanes, p: Lanes) -> Lanes:
    """Lanes with a like shape and a like probability will meet the same regimes."""
    group = select(a < UNIFORM_FROM, clamp(exponent(a * a), -3.0, 6.0), 7.0)
    group = group + select(a < 128, 0.0, select(a < CENTRAL_FROM, 1.0, 2.0))
    return fma(group + 3, 18.0, fma(p, 16.0, 1.0))
