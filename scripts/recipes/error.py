"""The error function and its relatives. Every error is relative to the kernel's result."""

from functools import cache
from statistics import NormalDist

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.remez.arithmetic import Real
from recipes import Numbers, constant, recipe, rounded, table
from recipes._pieces import Interval, Layout, piece


def _erf_layout(format: Format) -> Layout:
    """It ends where erf rounds to 1."""
    return Layout(2.59375, 0, 0, 5.96875) if format is FLOAT64 else Layout(3.875, 0, 0, 3.96875)


@recipe(FLOAT32, FLOAT64, WIDE)
def erf_knee(format: Format) -> Numbers:
    """The last float of the last piece below 1."""
    layout = _erf_layout(format)
    _, edge = layout.interval(int(layout.density - 0.5))
    return table([rounded(edge, format, direction="down")], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def erf(format: Format) -> Numbers:
    """erf(x) - min(x, knee)."""
    (knee,) = erf_knee(format).values
    degree = {FLOAT32: 6, FLOAT64: 12, WIDE: 8}[format]
    exact = cache(mp.erf)

    def fit(_: int, interval: Interval) -> Numbers:
        below_knee = interval[0] < knee
        return piece(
            lambda x: exact(x) - (x if below_knee else knee), interval, degree, format, scale=exact
        )

    return _erf_layout(format).table(fit)


def _log_tail(layout: Layout, format: Format, decay: float) -> Numbers:
    """log(erfc(x*sqrt(decay))) + decay*x**2."""
    degree = {FLOAT32: 5, FLOAT64: 11, WIDE: 7}[format]

    def f(x: Real) -> Real:
        return mp.log(mp.erfc(x * mp.sqrt(decay))) + decay * x**2

    def fit(_: int, interval: Interval) -> Numbers:
        # The kernel's whole exponent is below 2**10, or 2**7 in float32: this is its last place.
        grain = (format.max_exponent + 1) * format.epsilon / 2 if format.compensated else 0
        return piece(f, interval, degree, format, grain=grain)

    return layout.table(fit)


def _near(offset: float, end: float) -> Layout:
    """The first piece is half as wide as its neighbour, for its centre is 0."""
    return Layout(28 * offset, offset, 0, end)


# The near tables end while float32 results are still normal, and the far ones where results
# round to zero.
@recipe(FLOAT32, FLOAT64, WIDE)
def erfc_near(format: Format) -> Numbers:
    """log(erfc(x)) + x**2."""
    return _log_tail(_near(7.5, 9), format, 1)


@recipe(FLOAT32, FLOAT64, WIDE)
def erfc_far(format: Format) -> Numbers:
    """log(erfc(x)) + x**2."""
    return _log_tail(Layout(0.75, 0, 9, 27.25 if format is FLOAT64 else 10.125), format, 1)


@recipe(FLOAT32, FLOAT64, WIDE)
def ndtr_near(format: Format) -> Numbers:
    """log(2*ndtr(-x)) + x**2/2."""
    return _log_tail(_near(10.5, 12.75), format, 0.5)


@recipe(FLOAT32, FLOAT64, WIDE)
def ndtr_far(format: Format) -> Numbers:
    """log(2*ndtr(-x)) + x**2/2."""
    return _log_tail(Layout(0.5, 0, 12.75, 38.5 if format is FLOAT64 else 14.25), format, 0.5)


@recipe(FLOAT32, FLOAT64)
def erfinv_slope(format: Format) -> Numbers:
    """sqrt(pi)/2, the slope at 0."""
    return constant(_erfinv_ratio(0), format, parts=2)


@cache
def _erfinv_ratio(w: Real) -> Real:
    """erfinv(x)/x, where 1 - x**2 = exp(-w)."""
    if w == 0:
        return mp.sqrt(mp.pi) / 2
    x = mp.sqrt(-mp.expm1(-w))
    y = -NormalDist().inv_cdf(float((1 - x) / 2)) / mp.sqrt(2)
    for _ in range(2):  # Halley's method triples the digits
        step = (mp.erf(y) - x) * mp.exp(y * y) * mp.sqrt(mp.pi) / 2
        y -= step / (1 + y * step)
    return y / x


@recipe(FLOAT32, FLOAT64, WIDE)
def erfinv(format: Format) -> Numbers:
    """erfinv(x)/x in terms of w = -log(1 - x**2), up to the last x below 1."""
    layout = Layout(27 / 16, 0, 0, 16, taper=185 / 4096)
    if format is FLOAT64:
        layout = Layout(53 / 64, 0, 0, 36.125, taper=91 / 8192)
    degree = {FLOAT32: 4, FLOAT64: 12, WIDE: 7}[format]
    return layout.table(
        lambda _, interval: piece(_erfinv_ratio, interval, degree, format, scale=_erfinv_ratio)
    )
