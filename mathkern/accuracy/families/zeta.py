"""Hurwitz's zeta function from Arb, or by its own series where that falls steeply."""

import math
from functools import partial
from itertools import count

import numpy as np
from flint import arb, ctx

from mathkern.accuracy.balls import Value, rigorous, saturating_exp
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw

_STEEP = 40
"""From this s on, the series needs 200 terms at most wherever q is below 2s."""


def _relative_sum(s: arb, q: arb) -> arb:
    """zeta(s, q) * q**s, for positive q."""
    if s < _STEEP or s < q / 2:
        return s.zeta(q) * q**s
    total = arb(1)
    for k in count(1):
        term = (-s * (k / q).log1p()).max(arb(-3 * ctx.prec)).exp()
        total += term
        if term < arb(2) ** -ctx.prec:
            break
    return total


def _scaled(s: arb, q: float, log_scale: arb) -> Value:
    """zeta(s, q) * exp(log_scale)."""
    if q <= 0 and (q == -math.inf or q.is_integer()):
        return math.inf
    if not math.isfinite(q) or (q < 0 and not s.is_integer()):
        return 0.0 if q == math.inf else math.nan
    with ctx.workprec(2200):
        x, sign = arb(q), 1 if (s / 2).is_integer() else -1
        fraction = x - x.floor()
        parts = [(1, x)] if q > 0 else [(1, fraction), (sign, 1 - fraction), (-sign, 1 - x)]
    if q < 0 and sign < 0 and fraction == 0.5:  # these two cancel
        del parts[:2]
    nearest = min(point for _, point in parts)
    log = log_scale - s * nearest.log()
    if log < -4000 or log > 4000:  # the nearest term settles it
        return min(parts, key=lambda part: part[1])[0] * saturating_exp(log)
    shares = (
        weight * saturating_exp(s * (nearest / point).log()) * _relative_sum(s, point)
        for weight, point in parts
        if not (s > _STEEP and point > 64 * (1 + nearest))  # it is negligible, and would be slow
    )
    return log.exp() * sum(shares)


def _more_bits(s: float) -> int:
    return ctx.prec + 16 + math.frexp(s)[1]


def _zeta(s: float, q: float) -> Value:
    if not s > 1:
        return math.inf if s == 1 else math.nan
    s = min(s, 2.0**1000)
    with ctx.workprec(_more_bits(s)):
        return _scaled(arb(s), q, arb(0))


def _polygamma(n: float, x: float) -> Value:
    if not (n >= 0 and n.is_integer()):
        return math.nan
    if n == 0:
        if x == 0 or x == math.inf:
            return x or -math.copysign(math.inf, x)
        return arb(x).digamma() if x > 0 or (x < 0 and x % 1 > 0) else math.nan
    with ctx.workprec(_more_bits(n)):
        value = _scaled(arb(n) + 1, x, (arb(n) + 1).lgamma())
        return value if n % 2 else -value


def _largest_term(s: Array, q: Array, log_scale: Array | float = 0.0) -> Array:
    """Where q is negative and s is odd. At a half the two largest cancel exactly."""
    distance = np.abs(q - np.rint(q))
    size = np.minimum(np.exp(log_scale - s * np.log(distance)), np.finfo(float).max)
    return np.where((q < 0) & (s % 2 == 1) & (distance > 0) & (distance < 0.5), size, 0.0)


def _polygamma_unit(n: Array, x: Array) -> Array:
    log_factorial = np.vectorize(math.lgamma, [float])(np.clip(np.nan_to_num(n), 0, 1e300) + 1)
    return np.where(n == 0, x < 0, _largest_term(n + 1, x, log_factorial))


def _arguments(draw: Draw, order: Array) -> Array:
    return draw.one_of(
        draw.uniform(0, 30),
        draw.uniform(-30, 0),
        draw.random.integers(-40, 40, draw.count) + 0.5,
        8.5 + order / 2 + draw.random.integers(-3, 2, draw.count),
        np.exp2(draw.exponent / order),
        np.exp2(draw.uniform(-30, 30)),
        (order + draw.uniform(-700, 700)) / math.e,  # where n!/x**n is within range
    )


def _orders(draw: Draw, lowest: int) -> Array:
    wide = np.exp2(draw.uniform(lowest, 50))
    return np.where(draw.coin, draw.uniform(0, 12), np.where(wide > 2**25, wide, wide % 200))


def _related_zeta(draw: Draw) -> list[Array]:
    order = _orders(draw, -53)
    order = np.where(draw.uniform() < 0.3, np.ceil(order), order)
    return [1 + order, _arguments(draw, order)]


def _related_polygamma(draw: Draw) -> list[Array]:
    n = np.floor(_orders(draw, 0))
    return [n, _arguments(draw, n)]


# SciPy adds up the terms of a negative q one by one.
_guide = partial(rigorous, cost=200, rival_stalls=lambda _, q: q < -1000)

GUIDES = {
    "zeta": _guide(_zeta, related=_related_zeta, unit=_largest_term),
    "polygamma": _guide(_polygamma, related=_related_polygamma, unit=_polygamma_unit),
}
