"""The error function and the normal distribution. Errors are relative to the kernel's result."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import starmap

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.numerics.gaussian import KNEE, POINTS
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import Numbers, columns, pair, polynomial, recipe, rounded, table
from recipes._pieces import Fit, Interval, Tiling, piece

_ERF_LAYOUT = Tiling(1.875, 0, 0, 3.96875, pieces=8)
"""It ends where float32 results round to 1."""


@recipe(FLOAT32)
def erf_knee(format: Format) -> Numbers:
    """The last float of the last piece below 1."""
    _, edge = _ERF_LAYOUT.interval(1)
    return table([rounded(edge, format, direction="down")], format)


@recipe(FLOAT32)
def erf(format: Format) -> Numbers:
    """erf(x) - min(x, knee)."""
    (knee,) = erf_knee(format).values
    exact = cache(mp.erf)

    def fit(_: int, interval: Interval) -> Numbers:
        below_knee = interval[0] < knee
        return piece(
            lambda x: exact(x) - (x if below_knee else knee), interval, 7, format, scale=exact
        )

    return _ERF_LAYOUT.table(fit)


def _step(end: float) -> float:
    return rounded(mp.mpf(end) / (POINTS - 1), FLOAT64, bits=12, direction="up")


def _points(row: Callable[[Real], Sequence[Real]], end: float, format: Format) -> Numbers:
    """A table for `mathkern.numerics.gaussian`. Its first column holds the step and the end."""
    rows = (row(mp.mpf(n) * _step(end)) for n in range(POINTS))
    return columns([(_step(end), end), *zip(*rows, strict=True)], format)


def _mean(
    decay: float, end: float, degrees: Sequence[int], weight: RealFunction, format: Format
) -> Numbers:
    """The mean of exp(-decay*(2*step*p*s + q*s**2)) over s, less 1, for p = n*d and q = d**2.

    Column j multiplies q**j. `weight(x)` is what an error in the mean costs the result near x.
    """
    step = _step(end)
    reach = mp.mpf(step) / 2

    def fit(j: int, degree: int) -> Numbers:
        def factor(p: Real) -> Real:
            moment = mp.hyp1f1(2 * j + 1, 2 * j + 2, -2 * decay * step * p) / (2 * j + 1)
            return moment * (-decay) ** j / mp.factorial(j)

        return polynomial(
            factor,
            (-POINTS * reach, POINTS * reach),
            range(j == 0, degree + 1),
            format,
            fixed={0: 1} if j == 0 else {},
            error="absolute",
            weight=lambda p: reach ** (2 * j + 1) * weight(2 * abs(p)),
        )

    fits = list(starmap(fit, enumerate(degrees)))
    return Numbers(
        columns=[each.values for each in fits], error=sum(each.error or 0 for each in fits)
    )


_ERF_END = 5.96875
"""Where float64 results round to 1."""


@recipe(FLOAT64)
def erf_points(format: Format) -> Numbers:
    """erf(x) - x and its slope, and from the knee on erf(x) - 1 and its slope."""

    def row(x: Real) -> tuple[Real, Real]:
        slope = 2 / mp.sqrt(mp.pi) * mp.exp(-x * x)
        return (mp.erf(x) - x, slope - 1) if x < KNEE * _step(_ERF_END) else (-mp.erfc(x), slope)

    return _points(row, _ERF_END, format)


@recipe(FLOAT64, WIDE)
def erf_mean(format: Format) -> Numbers:
    """The Gaussian's mean between a point and x."""
    degrees = {FLOAT64: (4, 3, 1), WIDE: (3, 1, 0)}[format]
    return _mean(1, _ERF_END, degrees, lambda x: mp.exp(-x * x) / (mp.erf(x) + 0.003), format)


def _log_tail(x: Real, decay: float) -> Real:
    return mp.log(mp.erfc(x * mp.sqrt(decay))) + decay * x**2


def _exponent(g: RealFunction, format: Format, extra_terms: int = 0) -> Fit:
    """For the g in exp(g(x) - decay*x**2)."""
    degree = {FLOAT32: 5, FLOAT64: 11, WIDE: 7}[format] + extra_terms
    return lambda _, interval: piece(g, interval, degree, format, short_value=True)


def _near(offset: float, end: float, first: int, pieces: int = 16) -> Tiling:
    """Piece `first` is half as wide as its neighbour, for its centre is 0."""
    return Tiling(first * offset, offset, 0, end, pieces=pieces)


# The near tables end where float32 results round to zero, and the far ones where float64's do.
_ERFC_END, _NDTR_END = 10.125, 14.25


def _near_tail(decay: float, offset: float, end: float, format: Format) -> Numbers:
    """The pieces of g in float32, and else the points of the tail itself."""
    if format is FLOAT32:
        g = partial(_log_tail, decay=decay)
        return _near(offset, end, first=11, pieces=8).table(_exponent(g, format, extra_terms=2))

    def row(x: Real) -> tuple[Real, Real, Real]:
        value = mp.erfc(x * mp.sqrt(decay))
        hi = rounded(value, format)
        slope = -2 * mp.sqrt(decay / mp.pi) * mp.exp(-decay * x * x)
        return hi, slope, rounded(value - hi, format, bits=8)

    return _points(row, end, format)


def _tail_mean(decay: float, end: float, format: Format) -> Numbers:
    degrees = {FLOAT64: (8, 5, 3, 0), WIDE: (5, 3, 0)}[format]
    return _mean(decay, end, degrees, lambda x: 2 * decay * x + 1.2, format)


@recipe(FLOAT32, FLOAT64)
def erfc_near(format: Format) -> Numbers:
    """In float32, log(erfc(x)) + x**2. In float64, erfc(x), its slope and its low part."""
    return _near_tail(1, 4.75, _ERFC_END, format)


@recipe(FLOAT64, WIDE)
def erfc_mean(format: Format) -> Numbers:
    """The Gaussian's mean between a point and x."""
    return _tail_mean(1, _ERFC_END, format)


@recipe(FLOAT64)
def erfc_far(format: Format) -> Numbers:
    """log(erfc(x)) + x**2."""
    return Tiling(0.875, 0, _ERFC_END, 27.25).table(_exponent(partial(_log_tail, decay=1), format))


@recipe(FLOAT32, FLOAT64)
def ndtr_near(format: Format) -> Numbers:
    """In float32, log(2*ndtr(-x)) + x**2/2. In float64, 2*ndtr(-x), its slope and its low part."""
    return _near_tail(0.5, 6.75, _NDTR_END, format)


@recipe(FLOAT64, WIDE)
def ndtr_mean(format: Format) -> Numbers:
    """The Gaussian's mean between a point and x."""
    return _tail_mean(0.5, _NDTR_END, format)


@recipe(FLOAT64)
def ndtr_far(format: Format) -> Numbers:
    """log(2*ndtr(-x)) + x**2/2."""
    layout = Tiling(0.625, 0, _NDTR_END, 38.5)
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


erfcx_limit = pair(1 / mp.sqrt(mp.pi), "1/sqrt(pi), the limit of x*erfcx(x).", FLOAT32, FLOAT64)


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
