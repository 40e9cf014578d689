"""P(a, x) and Q(a, x) from Arb, or for a large shape, where Arb is slow, by quadrature."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from flint import arb, ctx

from mathkern.accuracy.balls import Value, gauss_legendre, rigorous, saturating_exp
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
    points = ((end * node, weight) for node, weight in gauss_legendre(_NODES))
    return abs(end) * sum((weight * (a * s - x * s.expm1()).exp() for s, weight in points), arb(0))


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


def _half(x: float) -> Value:
    return arb(x) / 2 if 0 < x < math.inf else x


def _chi_squared(df: float, x: float, upper: bool) -> Value:
    return _probability(_half(df), _half(x), upper)


def _poisson(k: float, mean: float, upper: bool) -> Value:
    a = arb(math.floor(k) + 1) if 0 <= k < math.inf else k
    return _probability(a, mean, upper)


def shapes(draw: Draw) -> Array:
    """Ordinary ones, those beside a border between methods, and any from tiny to huge."""
    lowest = draw.format.min_exponent - draw.format.fraction_bits
    kinds = [
        draw.uniform(0, 12),
        draw.one_of(0.4, 1, 1.25, 2, 10, 4096, 2.0**44) * draw.normal(1, 0.02),
        np.exp2(draw.uniform(-8, 12)),
        np.exp2(draw.uniform(-60, 120)),
        np.exp2(draw.uniform(lowest, 0)),
    ]
    return np.choose(draw.random.choice(5, draw.count, p=[0.3, 0.2, 0.3, 0.15, 0.05]), kinds)


def _related(draw: Draw, unit: float = 1) -> list[Array]:
    """x in the bulk, out in the tails, and beside each border."""
    a = shapes(draw)
    x = draw.one_of(
        draw.random.gamma(a),
        a + draw.normal(0, 1) * np.sqrt(a),
        a + draw.uniform(-40, 40) * np.sqrt(a),
        a * draw.one_of(0.3, 2.3),
        a - 0.25,
        draw.normal(1, 0.1),
        draw.uniform(0, 800),
        np.exp2(draw.exponent / np.maximum(a, 1)),
    )
    return [a * unit, np.abs(x) * unit]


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
