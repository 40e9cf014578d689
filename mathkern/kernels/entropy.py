"""Weighted logarithms, the terms of entropies and log-likelihoods. A weight of zero gives zero.

Each logarithm is kept in hi/lo form. Its series costs 0.2 ULP of the product at most, its roundings
0.15, and the product's one rounding 0.5, which makes 0.85. A subnormal product is rounded again,
to fewer bits, for 0.85/2 + 0.5 = 0.93.
"""

import math
from collections.abc import Callable

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    copysign,
    decompose,
    fma,
    is_between,
    is_finite,
    is_nan,
    power_of_two,
    rint,
    select,
    split_any,
)
from mathkern.numerics.hilo import HiLo, ordered_sum
from mathkern.numerics.logarithm import DATA, SQRT_HALF, half_log1p, log1p_pair, plus_exponent
from mathkern.numerics.polynomial import estrin

_SERIES = DATA["log1p_series"]
"""For 2*atanh(s), with |s| <= 1/5."""


@kernel(screened=True)
def xlogy(x: Lanes, y: Lanes) -> Lanes:
    """x times a hi/lo logarithm, rounded once."""
    log = _log(y)
    return _weighted(x, log, lambda: select((x == 0) & ~is_nan(y), 0.0, x * log.hi))


@kernel(screened=True)
def xlog1py(x: Lanes, y: Lanes) -> Lanes:
    """x times a hi/lo log1p(y), rounded once."""
    log = log1p_pair(y)

    def limit() -> Lanes:
        return select((x == 0) & ~is_nan(y), 0.0, x * select(is_finite(log.hi), y, log.hi))

    return _weighted(x, log, limit)


@kernel(screened=True)
def entr(x: Lanes) -> Lanes:
    """-x times a hi/lo logarithm, rounded once."""
    log = _log(x)
    return _weighted(-x, log, lambda: select(x < 0, -math.inf, select(x == 0, 0.0, -x * log.hi)))


@kernel(screened=True)
def rel_entr(x: Lanes, y: Lanes) -> Lanes:
    """x * (k*log(2) + 2*atanh(s)), with s = (x - 2**k * y)/(x + 2**k * y).

    The numerator is exact, so nearly equal arguments lose nothing. x/y, which could overflow, is
    never formed.
    """

    def limit() -> Lanes:
        inside = select(x == 0, 0.0, select(y == 0, math.inf, x - y))
        return select(is_nan(x) | is_nan(y), math.nan, select((x < 0) | (y < 0), math.inf, inside))

    weight = select(_is_positive_finite(x) & _is_positive_finite(y), x, math.nan)
    return _weighted(weight, _log_of_quotient(x, y), limit)


def _is_positive_finite(x: Lanes) -> Mask:
    return is_between(x, x.format.min_subnormal, math.inf)


def _log(x: Lanes) -> HiLo:
    """Where the logarithm is infinite or NaN, so is the high part."""
    k, m = split_any(x, SQRT_HALF)
    return plus_exponent(k, *half_log1p(m - 1))


def _log_of_quotient(x: Lanes, y: Lanes) -> HiLo:
    """log(x/y), for positive finite arguments."""
    (x_exponent, above), (y_exponent, below) = decompose(x), decompose(y)
    carry = rint(above - below)
    below = below * power_of_two(carry)  # now above/below is from 2/3 to 3/2, and |s| <= 1/5
    difference = above - below
    s = HiLo.of(difference) / ordered_sum(below + below, difference)
    z, twice_lo = s.hi * s.hi, s.lo + s.lo
    series = estrin(z, _SERIES[x.format])
    tail = fma(z, fma(s.hi, series, twice_lo), twice_lo)  # atanh's slope is 1 + z
    return plus_exponent(x_exponent - y_exponent + carry, s.hi, tail)


def _weighted(weight: Lanes, log: HiLo, limit: Callable[[], Lanes]) -> Lanes:
    """weight * log. `limit()` stands in where that is NaN, and gives a zero its sign."""
    format = weight.format

    def times(factor: HiLo) -> Lanes:
        return fma(weight, factor.hi, weight * factor.lo)

    def general() -> Lanes:
        boost, special = 2.0**format.precision, limit()
        small = copysign(times(log.scaled(boost)) * (1 / boost), special)
        return select(abs(product) < 1, small, select(is_nan(product), special, product))

    product = times(log)
    least = 32 * format.min_normal  # from here, an underflow in the low product costs 1/64 ULP
    return amend(product, ~is_between(abs(product), least, math.inf), general)
