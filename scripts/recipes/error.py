"""The error function and the normal distribution. Errors are relative to the kernel's result."""

from functools import cache, partial

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import Function
from recipes import Numbers, constant, polynomial, recipe, rounded, table
from recipes._pieces import Fit, Interval, Layout, piece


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


def _log_tail(x: Real, decay: float) -> Real:
    return mp.log(mp.erfc(x * mp.sqrt(decay))) + decay * x**2


def _exponent(g: Function, format: Format, extra_terms: int = 0) -> Fit:
    """For the g in exp(g(x) - decay*x**2)."""
    degree = {FLOAT32: 5, FLOAT64: 11, WIDE: 7}[format] + extra_terms
    return lambda _, interval: piece(g, interval, degree, format, short_value=True)


def _near(offset: float, end: float, first: int = 26) -> Layout:
    """Piece `first` is half as wide as its neighbour, for its centre is 0."""
    return Layout(first * offset, offset, 0, end)


# The near tables end where float32 results round to zero, and the far ones where float64's do.
_ERFC_END, _NDTR_END = 10.125, 14.25


@recipe(FLOAT32, FLOAT64, WIDE)
def erfc_near(format: Format) -> Numbers:
    """log(erfc(x)) + x**2."""
    return _near(7, _ERFC_END).table(_exponent(partial(_log_tail, decay=1), format))


@recipe(FLOAT64)
def erfc_far(format: Format) -> Numbers:
    """log(erfc(x)) + x**2."""
    return Layout(0.875, 0, _ERFC_END, 27.25).table(_exponent(partial(_log_tail, decay=1), format))


@recipe(FLOAT32, FLOAT64, WIDE)
def ndtr_near(format: Format) -> Numbers:
    """log(2*ndtr(-x)) + x**2/2."""
    return _near(9.75, _NDTR_END).table(_exponent(partial(_log_tail, decay=0.5), format))


@recipe(FLOAT64)
def ndtr_far(format: Format) -> Numbers:
    """log(2*ndtr(-x)) + x**2/2."""
    layout = Layout(0.625, 0, _NDTR_END, 38.5)
    return layout.table(_exponent(partial(_log_tail, decay=0.5), format))


@recipe(FLOAT32, FLOAT64, WIDE)
def log_ndtr(format: Format) -> Numbers:
    """log(-2*log(ndtr(x))) + x**2/2, and for negative arguments log(ndtr(-x)) + x**2/2."""
    extra_terms = int(format is not FLOAT32)  # ndtr has complex zeros at 1.9 ± 2.8i
    return _near(7.125, _NDTR_END, first=23).table(
        _exponent(lambda x: mp.log(-2 * mp.log1p(-mp.ncdf(-x))) + x**2 / 2, format, extra_terms),
        _exponent(lambda x: _log_tail(x, 0.5) - mp.ln2, format, extra_terms),
    )


_ERFCX_END = 9
"""The series takes over here. log_ndtr needs it from 12.75/sqrt(2)."""


@cache
def _erfcx(x: Real) -> Real:
    return mp.erfc(x) * mp.exp(x * x)


@recipe(FLOAT32, FLOAT64, WIDE)
def erfcx(format: Format) -> Numbers:
    """exp(x**2) * erfc(x)."""
    degree = {FLOAT32: 6, FLOAT64: 13, WIDE: 9}[format]
    return _near(3.875, _ERFCX_END, first=22).table(
        lambda _, interval: piece(_erfcx, interval, degree, format, scale=_erfcx, short_value=True)
    )


@recipe(FLOAT32, FLOAT64)
def erfcx_limit(format: Format) -> Numbers:
    """1/sqrt(pi), the limit of x*erfcx(x)."""
    return constant(1 / mp.sqrt(mp.pi), format, parts=2)


@recipe(FLOAT32, FLOAT64, WIDE)
def erfcx_series(format: Format) -> Numbers:
    """P in x*erfcx(x) = 1/sqrt(pi) + z*P(z), with z = 1/x**2."""
    limit, degree = 1 / mp.sqrt(mp.pi), {FLOAT32: 3, FLOAT64: 8, WIDE: 5}[format]
    return polynomial(
        lambda z: _erfcx(z**-0.5) * z**-0.5 if z else limit,
        (0, mp.mpf(_ERFCX_END) ** -2),
        range(1, degree + 1),
        format,
        fixed={0: limit},
    )
