"""Newton's method on the reference for the incomplete gamma functions."""

import math
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from flint import arb, ctx

from mathkern.accuracy.balls import Value, rigorous_with_unit, settled
from mathkern.accuracy.families.incomplete_gamma import borders, log_tail, shapes
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide

_MOST_STEPS = 100


def _solve(shape: float, given: float, upper: bool, unit: int) -> tuple[Value, float]:
    """The quantile, and its unit: half the smaller tail, over the density there."""
    if not (shape >= 0 and 0 <= given <= 1):
        return math.nan, 0.0
    if given in (0, 1):
        return 0.0 if given == upper else math.inf, 0.0
    if shape in (0, math.inf):
        return math.nan, 0.0
    with ctx.workprec(110):
        a = arb(shape) / unit
        log_p, log_q = (arb(given).log(), arb(-given).log1p())[:: -1 if upper else 1]
        z = NormalDist().inv_cdf(given) * (-1 if upper else 1)
        if a > 2**100:  # the normal distribution's quantile, which is within a few ULP of a
            return (a + z * a.sqrt()) * unit, 0.0
        log_gamma = -arb.const_euler() * a if a < 2**-50 else (1 + a).lgamma()
        x = ((log_p + log_gamma) / a).mid().max(arb(-2000)).exp().mid()  # a lower bound
        if x < arb(2) ** -1100:
            return x, 0.0
        if a > 0.5:
            x = x.max(a * (1 - 1 / (9 * a) + z / (3 * a.sqrt())) ** 3).mid()
        for _ in range(_MOST_STEPS):
            found: Any = settled(partial(log_tail, a, x))
            log_value, log_density, is_upper = found
            slope = (log_density - log_value).exp() * (-1 if is_upper else 1)
            newton = ((log_q if is_upper else log_p) - log_value) / slope
            halley = newton / (1 + newton * (a - x - slope) / 2).max(arb(0.5))
            x = (x * halley.min(arb(2)).exp()).mid()
            if newton * newton * (1 + a) < 2.0**-52:
                return x * unit, float(x * unit * (log_p.min(log_q) - log_density).exp()) / 2
    raise ArithmeticError(f"the reference's quantile does not converge at {shape, given}")


def _related(draw: Draw) -> list[Array]:
    a = shapes(draw)
    probability = draw.one_of(
        draw.uniform(),
        draw.normal(0.5, 0.03),
        np.exp2(-np.abs(draw.exponent)),
        np.exp2(draw.uniform(-30, 0)),
        1 - np.exp2(draw.uniform(-draw.format.precision, 0)),
        np.minimum(a, 1) * np.exp2(draw.uniform(-10, 10)),  # a small shape's upper tail
    )
    return [a, probability]


def _guide(upper: bool, unit: int = 1) -> Guide:
    solve = partial(_solve, upper=upper, unit=unit)
    return rigorous_with_unit(solve, borders, related=_related, cost=200)


GUIDES = {
    "gammaincinv": _guide(upper=False),
    "gammainccinv": _guide(upper=True),
    "chdtri": _guide(upper=True, unit=2),
}
