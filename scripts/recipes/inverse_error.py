"""The inverses of erf, erfc and ndtr. Every error is relative to the kernel's result."""

from functools import cache
from statistics import NormalDist

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import Numbers, constant, recipe
from recipes._pieces import Interval, Tiling, piece


def _erfcinv(y: Real) -> Real:
    """By Halley's method on log(erfc), which triples the digits with each step."""
    x, step = -NormalDist().inv_cdf(max(float(y / 2), FLOAT64.min_normal)) / mp.sqrt(2), 1
    while abs(step) > 2**-64:
        tail = mp.erfc(x)
        hazard = 2 * mp.exp(-x * x) / (mp.sqrt(mp.pi) * tail)
        newton = mp.log(tail / y) / hazard
        step = newton / (1 + newton * (hazard / 2 - x))
        x += step
    return x


@cache
def _ratio(w: Real) -> Real:
    """erfinv(x)/x, where 1 - x**2 = exp(-w)."""
    x = mp.sqrt(-mp.expm1(-w))
    return _erfcinv(1 - x) / x if w else mp.sqrt(mp.pi) / 2


@cache
def _of_logarithm(w: Real) -> Real:
    return _erfcinv(mp.exp(-w))


def _table(layout: Tiling, f: RealFunction, degree: int, format: Format) -> Numbers:
    """The high part of w is 0 or a short multiple of log(2), so it can lose any centre exactly."""

    def fit(_: int, interval: Interval) -> Numbers:
        middle = sum(interval) / 2
        return piece(f, interval, degree, format, scale=f, centre=middle, short_value=True)

    return layout.table(fit)


def _near(format: Format, factor: Real) -> Numbers:
    """Up to the w of the last float32 below 1."""
    degree = {FLOAT32: 4, FLOAT64: 10, WIDE: 7}[format]
    layout = Tiling(51 / 32, 0, 0, 16, taper=161 / 4096)
    return _table(layout, lambda w: factor * _ratio(w), degree, format)


def _far(format: Format, factor: Real) -> Numbers:
    """From there to the w of the least subnormal."""
    layout = Tiling(2144, 108, 16, 745) if format is FLOAT64 else Tiling(1370, 40, 16, 104)
    degree = {FLOAT32: 4, FLOAT64: 14, WIDE: 7}[format]
    return _table(layout, lambda w: factor * _of_logarithm(w), degree, format)


@recipe(FLOAT32, FLOAT64)
def erfinv_slope(format: Format) -> Numbers:
    """sqrt(pi)/2, the slope at 0."""
    return constant(_ratio(0), format, parts=2)


@recipe(FLOAT32, FLOAT64, WIDE)
def erfinv(format: Format) -> Numbers:
    """erfinv(x)/x in terms of w = -log(1 - x**2)."""
    return _near(format, 1)


@recipe(FLOAT32, FLOAT64, WIDE)
def erfcinv_far(format: Format) -> Numbers:
    """erfcinv(x) in terms of w = -log(x)."""
    return _far(format, 1)


@recipe(FLOAT32, FLOAT64, WIDE)
def ndtri(format: Format) -> Numbers:
    """sqrt(2)*erfinv(x)/x in terms of w = -log(1 - x**2)."""
    return _near(format, mp.sqrt(2))


@recipe(FLOAT32, FLOAT64, WIDE)
def ndtri_far(format: Format) -> Numbers:
    """sqrt(2)*erfcinv(x) in terms of w = -log(x)."""
    return _far(format, mp.sqrt(2))
