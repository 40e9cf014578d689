import math

import numpy as np
from flint import arb

from mathkern.accuracy.balls import Value, rigorous
from mathkern.accuracy.families.complex_exponential import angle_edges, growth_and_angle
from mathkern.accuracy.families.complex_powers import polar
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw


def _expm1(x: float, y: float) -> tuple[Value, Value]:
    real, imaginary = polar(x, y, arb(1))
    if not (abs(x) < 1 and math.isfinite(y)):
        return real - 1, imaginary
    if x == y == 0:
        return x, y
    real = arb(x).expm1() * arb(y).cos() - 2 * (arb(y) / 2).sin() ** 2
    return arb.nan() if real.contains(0) else real, imaginary  # even a tiny one needs its sign


def _beside_curve(draw: Draw) -> list[Array]:
    """Half of the points lie where the real part vanishes, or a little way off."""
    format = draw.format
    y = draw.one_of(draw.arguments[1], draw.spread(-format.precision, 3), draw.spread(-3, 3))
    y = y.astype(format.dtype).astype(np.float64)
    x = -np.where(np.abs(y) < 1, np.log1p(-2 * np.sin(y / 2) ** 2), np.log(np.abs(np.cos(y))))
    x *= 1 + draw.spread(-2 * format.precision, -4)
    return list(np.where(draw.coin, [x, y], growth_and_angle(draw)))


GUIDES = {"cexpm1": rigorous(_expm1, angle_edges, related=_beside_curve, cost=20)}
