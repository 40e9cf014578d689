"""Dawson's integral, and the three forms of Faddeeva's function."""

from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.kernels.line_shapes import DAWSON_FAR_PIECE, FAR, TAYLOR_STEP
from mathkern.remez.arithmetic import Real
from recipes import Numbers, columns, constant, pair, recipe, table
from recipes._arb import from_arb
from recipes._pieces import Interval, Tiling, piece

_dawson_over_x = from_arb(lambda x: (-x * x).hypgeom_1f1(1, 1.5))


@recipe(FLOAT64, WIDE)
def dawsn(format: Format) -> Numbers:
    """D(x)/x. The last piece, which has no end, holds x*D(x) in terms of 1/x**2."""
    degree = {FLOAT64: 13, WIDE: 7}[format]

    def far(z: Real) -> Real:
        return _dawson_over_x(1 / mp.sqrt(z)) / z if z else mp.one / 2

    def fit(number: int, interval: Interval) -> Numbers:
        if number < DAWSON_FAR_PIECE:
            return piece(_dawson_over_x, interval, degree, format, scale=_dawson_over_x)
        return piece(far, (mp.zero, interval[0] ** -2), degree, format, scale=far)

    return Tiling(3, 0, 0, 6.5, taper=0.109375).table(fit)


@recipe(FLOAT64, WIDE)
def taylor(format: Format) -> Numbers:
    """Taylor's coefficients of 2/sqrt(pi)*D(x), from D' = 1 - 2x*D. Each column is one power."""

    def row(x: Real) -> list[Real]:
        terms = [x * _dawson_over_x(x), 1 - 2 * x * x * _dawson_over_x(x)]
        for n in range(2, {FLOAT64: 24, WIDE: 16}[format]):
            terms.append(-2 * (x * terms[-1] + terms[-2]) / n)
        return [2 / mp.sqrt(mp.pi) * term for term in terms]

    rows = [row(mp.mpf(k * TAYLOR_STEP)) for k in range(int(FAR / TAYLOR_STEP) + 1)]
    return columns(zip(*rows, strict=True), format)


@recipe(FLOAT64, WIDE)
def asymptotic(format: Format) -> Numbers:
    """S in w(z) = i/z * S(1/z**2)."""
    terms = {FLOAT64: 20, WIDE: 9}[format]
    return table((mp.gamma(k + 0.5) / mp.pi for k in range(terms)), format)


@recipe(FLOAT64, WIDE)
def frequency(format: Format) -> Numbers:
    """2*pi over the midpoint rule's step. The rule errs by exp(-frequency**2/4)."""
    return table([{FLOAT64: 13, WIDE: 10}[format]], format)


@recipe(FLOAT64, WIDE)
def rule(format: Format) -> Numbers:
    """The squares of the rule's nodes and their weights, for as long as these exceed its error."""
    (rate,) = frequency(format).values
    step = 2 * mp.pi / rate
    squares = [((k + 0.5) * step) ** 2 for k in reversed(range(int(rate / 2 / step + 0.5)))]
    return columns([squares, [2 * step / mp.pi * mp.exp(-s) for s in squares]], format)


@recipe(FLOAT64)
def root_of_half(format: Format) -> Numbers:
    return constant(mp.sqrt(0.5), format, parts=2)


normal_peak = pair(1 / mp.sqrt(2 * mp.pi), "1/sqrt(2*pi).", FLOAT64)
