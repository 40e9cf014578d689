"""P(a, x) and Q(a, x) from Arb, or for a large shape, where Arb is slow, by quadrature."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from flint import arb, ctx

from mathkern.accuracy.balls import Value, rigorous, saturating_exp
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide
from mathkern.formats import Format

_QUADRATURE_FROM = 50
_NODES, _DEPTH = 36, 54
"""Gauss's rule is good to 2**-76 until the integrand has fallen by exp(-_DEPTH)."""


def log_tail(a: arb, x: arb) -> tuple[arb, arb, bool]:
    """The logarithms of a tail and of its derivative against log(x), and whether that tail is Q."""
    with ctx.workprec(ctx.prec + max(0, math.frexp(min(float(a), 1e308))[1])):  # these terms cancel
        log_density = a * x.log() - x - a.lgamma()
        if a >= _QUADRATURE_FROM:
            return log_density + _integral(a, x).log(), log_density, x > a
    if x > 1000:
        return log_density + (x.hypgeom_u(1 - a, 1 - a).log() - a * x.log()), log_density, True
    is_upper = x > a or (a < 1 and a * x.log() > -0.25)
    with ctx.workprec(ctx.prec + 24):
        value = (x.gamma_upper if is_upper else x.gamma_lower)(a, regularized=1)
    return value.log(), log_density, is_upper


def _integral(a: arb, x: arb) -> arb:
    """Of exp(a*s - x*expm1(s)), from 0 in the direction in which it falls."""
    side, slope = arb(1 if x > a else -1), abs(x - a)
    end = (1.3 * (2 * _DEPTH / x).sqrt()).mid()
    if end * slope > _DEPTH:
        end = (_DEPTH / slope).mid()
    for _ in range(2):  # Newton's steps toward the point where it has fallen far enough
        growth = (side * end).expm1()
        end = (end - (x * growth - a * side * end - _DEPTH) / abs(x * growth + x - a)).mid()
    end *= side
    points = ((end * node, weight) for node, weight in _rule())
    return abs(end) * sum((weight * (a * s - x * s.expm1()).exp() for s, weight in points), arb(0))


@cache
def _rule() -> list[tuple[arb, arb]]:
    """Gauss and Legendre's, on [0, 1]. Rounding a node is harmless, so it is taken as exact."""
    with ctx.workprec(128):
        roots = (arb.legendre_p_root(_NODES, k, weight=True) for k in range(_NODES))
        return [(((1 + root) / 2).mid(), (weight / 2).mid()) for root, weight in roots]


def _probability(a: Value, x: Value, upper: bool, log: bool = False) -> Value:
    if not (a >= 0 and x >= 0) or (a == x and a in (0, math.inf)):
        return math.nan
    if a in (0, math.inf) or x in (0, math.inf):
        return (0.0, -math.inf)[log] if (x > a) == upper else (1.0, -0.0)[log]
    log_value, _, is_upper = log_tail(arb(a), arb(x))
    value = saturating_exp(log_value)
    if is_upper == upper:
        return log_value if log else value
    return (-value).log1p() if log else 1 - value


def half(x: float) -> Value:
    return arb(x) / 2 if 0 < x < math.inf else x


def _chi_squared(df: float, x: float, upper: bool) -> Value:
    return _probability(half(df), half(x), upper)


def _poisson(k: float, mean: float, upper: bool) -> Value:
    a = arb(math.floor(k) + 1) if 0 <= k < math.inf else k
    return _probability(a, mean, upper)


def shapes(draw: Draw) -> Array:
    """Ordinary ones, those beside a border between methods, and any from tiny to huge."""
    random, count = draw.random, len(draw.coin)
    lowest = draw.format.min_exponent - draw.format.fraction_bits
    kinds = [
        random.uniform(0, 12, count),
        random.choice([0.4, 1, 1.25, 2, 10, 4096, 2.0**44], count) * random.normal(1, 0.02, count),
        np.exp2(random.uniform(-8, 12, count)),
        np.exp2(random.uniform(-60, 120, count)),
        np.exp2(random.uniform(lowest, 0, count)),
    ]
    return np.choose(random.choice(5, count, p=[0.3, 0.2, 0.3, 0.15, 0.05]), kinds)


def _related(draw: Draw, unit: float = 1) -> list[Array]:
    """x in the bulk, out in the tails, and beside each border."""
    random, a = draw.random, shapes(draw)
    kinds = [
        random.gamma(a),
        a + random.normal(0, 1, len(a)) * np.sqrt(a),
        a + random.uniform(-40, 40, len(a)) * np.sqrt(a),
        a * random.choice([0.3, 2.3], len(a)),
        a - 0.25,
        random.normal(1, 0.1, len(a)),
        random.uniform(0, 800, len(a)),
        np.exp2(draw.exponent / np.maximum(a, 1)),
    ]
    return [a * unit, np.abs(np.choose(random.integers(len(kinds), size=len(a)), kinds)) * unit]


def borders(format: Format) -> list[Array]:
    return [np.array([1, 1.25, 2.5, 9, 10, 20, 2.0**-512, 2.0**53])]


def _guide(function: Callable[..., Value], unit: float = 1, **which: bool) -> Guide:
    related = partial(_related, unit=unit)
    return rigorous(partial(function, **which), borders, related=related, cost=100)


GUIDES = {
    "gammainc": _guide(_probability, upper=False),
    "gammaincc": _guide(_probability, upper=True),
    "log_gammainc": _guide(_probability, upper=False, log=True),
    "log_gammaincc": _guide(_probability, upper=True, log=True),
    "chdtr": _guide(_chi_squared, unit=2, upper=False),
    "chdtrc": _guide(_chi_squared, unit=2, upper=True),
    "pdtr": _guide(_poisson, upper=True),
    "pdtrc": _guide(_poisson, upper=False),
}
