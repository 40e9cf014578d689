"""ndtri(exp(-t)) against d = log(t/4), with a factor taken out. Every error is relative."""

from functools import cache
from statistics import NormalDist

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import Numbers, constant, pair, recipe
from recipes._pieces import Fit, Interval, Tiling, piece

NEAR_END = 7.875

LEVEL_FROM = 48
"""From this d on, the quantile is -sqrt(2t) to 66 bits."""


def _depth(t: Real) -> Real:
    """The z with ndtr(-z) = exp(-t), by Halley's method on the logarithm."""
    z, step = mp.sqrt(2 * t) if t > 700 else mp.mpf(-NormalDist().inv_cdf(float(mp.exp(-t)))), 1
    while abs(step) > 2**-48:
        tail = mp.ncdf(-z)
        hazard = mp.npdf(z) / tail
        newton = (mp.log(tail) + t) / hazard
        step = newton / (1 + newton * (hazard - z) / 2)
        z += step
    return z


@cache
def _left(size: Real) -> Real:
    """The quantile over -sqrt(t), for d = size."""
    t = 4 * mp.exp(size)
    return _depth(t) / mp.sqrt(t)


@cache
def _right(size: Real) -> Real:
    """The quantile over log(2) - t, for d = -size."""
    t = 4 * mp.exp(-size)
    return (-_depth(t) if t > mp.ln2 else _depth(-mp.log(-mp.expm1(-t)))) / (mp.ln2 - t)


def _fit(f: RealFunction, degree: int, format: Format) -> Fit:
    def fit(_: int, interval: Interval) -> Numbers:
        if f is _left and interval[0] > LEVEL_FROM:
            return Numbers([0.0, *constant(mp.sqrt(2), format, parts=2).values])
        return piece(f, interval, degree, format, scale=f, centre=sum(interval) / 2)

    return fit


@recipe(FLOAT32, FLOAT64)
def near(format: Format) -> Numbers:
    """For t from 0.0015 to 10500. The pieces are narrowest beside the singularity at t = 2*pi*i."""
    degree, layout = {FLOAT32: 6, FLOAT64: 13}[format], Tiling(116, 7.5, 0, NEAR_END, pieces=8)
    return layout.table(_fit(_left, degree, format), _fit(_right, degree, format))


@recipe(FLOAT32, FLOAT64)
def far(format: Format) -> Numbers:
    """For every other t."""
    density, offset, end = {FLOAT32: (688, 26, 105), FLOAT64: (1280, 66, 746)}[format]
    degree, layout = {FLOAT32: 5, FLOAT64: 17}[format], Tiling(density, offset, NEAR_END, end)
    return layout.table(_fit(_left, degree, format), _fit(_right, degree, format))


ln2 = pair(mp.ln2, "The root.", FLOAT32, FLOAT64)
