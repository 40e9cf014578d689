"""J or I alone by its power series, where each term is at most half of the one before."""

from mathkern.formats import FLOAT64, WIDE
from mathkern.lanes import Lanes, Mask, fma, hoisted, maximum
from mathkern.numerics.bessel.pair import Kind, Pair
from mathkern.numerics.hilo import HiLo, ordered_sum
from mathkern.numerics.logarithm import log_quotient
from mathkern.numerics.stirling import log_scaled_factorial

TERMS = {FLOAT64: 14, WIDE: 9}
"""After the first. Term k is below 2**-k/k!."""

LEAST_ORDER, GREATEST_ORDER = 2.0**-100, 1024.0
"""Below the first, an order acts as 0. Long before the second, every result underflows."""


def holds(order: Lanes, x: Lanes) -> Mask:
    return (x * x <= fma(order, 2.0, 2.0)) & (order < GREATEST_ORDER)


def by_power_series(order: Lanes, x: Lanes, kind: Kind) -> Pair:
    """(x/2)**v/gamma(1 + v) times the sum of (±x**2/4)**k/(k!*(v + 1)*...*(v + k)).

    The sum after the 1 is built as a fraction. Its six last roundings cost J 3 ULP at most.
    """
    z = x * x * (kind.sign / 4)
    numerator, denominator = x.nothing(), x.like(1.0)
    for k in range(TERMS[x.format], 0, -1):
        numerator, denominator = z * (denominator + numerator), denominator * fma(order, k, k * k)
    total = ordered_sum(1.0, numerator / denominator)

    v = maximum(order, LEAST_ORDER)
    growth = hoisted(log_scaled_factorial, v) - v - log_quotient(x, v + v) * v
    growth = (growth + x if kind.is_scaled else growth).normalize()
    return Pair(total, HiLo.of(x.like(0.0)), growth, x.like(0.0))
