"""The hi/lo first stages of `mathkern.precision.methods`, which need about 72 bits."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from mpmath import mp

from mathkern.formats import FLOAT64, Format
from mathkern.remez.arithmetic import polynomial_at
from recipes import Numbers, constant, pair, polynomial, recipe, rounded, table

EXP_REDUCED = 0.001354
"""log(2)/512, and a little more because n comes from a rounded product."""
LOG_REDUCED = 0.00143
"""log(2) times the sum of 1/512 and the error of `rough_log2`."""
SIN_REDUCED = 0.09818

ERF_WIDTH, ERFC_SHIFT = 25 / 64, 2.25
ERF_PAIRS, ERFC_PAIRS = 6, 7
"""So many of a piece's coefficients are hi/lo pairs."""
OFFSET = 12
"""It is added to their high parts."""


def _pairs(values: Iterable[Any]) -> Numbers:
    rows = (constant(value, FLOAT64, 2).values for value in values)
    return Numbers(columns=list(zip(*rows, strict=True)))


ln2 = pair(mp.ln2, "log(2).", FLOAT64)


@recipe(FLOAT64)
def short_ln2(format: Format) -> Numbers:
    """log(2), with a high part whose product with any n is exact."""
    return constant(mp.ln2, format, parts=2, bits=[34])


ln10 = pair(mp.ln10, "log(10).", FLOAT64)
log2_of_e = pair(1 / mp.ln2, "1/log(2).", FLOAT64)
log10_of_e = pair(1 / mp.ln10, "1/log(10).", FLOAT64)
pi = pair(mp.pi, "pi.", FLOAT64)
sixth = pair(mp.one / 6, "1/6.", FLOAT64)


@recipe(FLOAT64)
def coarse_steps(format: Format) -> Numbers:
    """2**(j/16) = hi + lo."""
    return _pairs(mp.power(2, j / 16) for j in range(16))


@recipe(FLOAT64)
def fine_steps(format: Format) -> Numbers:
    """2**(j/256) = hi + lo."""
    return _pairs(mp.power(2, j / 256) for j in range(16))


@recipe(FLOAT64)
def exp(format: Format) -> Numbers:
    """exp(r) = 1 + r + r**2 * P(r)."""
    return polynomial(mp.exp, (-EXP_REDUCED, EXP_REDUCED), range(2, 6), format, fixed={0: 1, 1: 1})


@recipe(FLOAT64)
def expm1(format: Format) -> Numbers:
    """expm1(r) = r + r**2/2 + r**3 * P(r)."""
    interval = -EXP_REDUCED, EXP_REDUCED
    return polynomial(mp.expm1, interval, range(3, 7), format, fixed={1: 1, 2: 0.5})


@recipe(FLOAT64)
def rough_log2(format: Format) -> Numbers:
    """log2(m), for m in [1, 2]."""
    return polynomial(lambda m: mp.log(m, 2), (1, 2), range(5), format, error="absolute")


@recipe(FLOAT64)
def log1p(format: Format) -> Numbers:
    """log1p(r) = r - r**2/2 + r**3 * P(r)."""
    interval = -LOG_REDUCED, LOG_REDUCED
    return polynomial(mp.log1p, interval, range(3, 8), format, fixed={1: 1, 2: -0.5})


@recipe(FLOAT64)
def sector(format: Format) -> Numbers:
    """pi/16. The middle part is short, so that its product with k is exact."""
    return constant(mp.pi / 16, format, parts=3, bits=[None, 30])


@recipe(FLOAT64)
def sines(format: Format) -> Numbers:
    """sin(j*pi/16) = hi + lo."""
    return _pairs(mp.sinpi(j / 16) for j in range(16))


@recipe(FLOAT64)
def cosines(format: Format) -> Numbers:
    """cos(j*pi/16) = hi + lo."""
    return _pairs(mp.cospi(j / 16) for j in range(16))


@recipe(FLOAT64)
def sin(format: Format) -> Numbers:
    """sin(r) = r - r**3/6 + r**5 * P(r**2)."""
    fixed = {1: 1, 3: -mp.one / 6}
    return polynomial(mp.sin, (0, SIN_REDUCED), range(5, 12, 2), format, fixed=fixed)


@recipe(FLOAT64)
def cos(format: Format) -> Numbers:
    """cos(r) = 1 - r**2/2 + r**4 * P(r**2)."""
    return polynomial(mp.cos, (0, SIN_REDUCED), range(4, 11, 2), format, fixed={0: 1, 2: -0.5})


@recipe(FLOAT64)
def slopes(format: Format) -> Numbers:
    """arctan(j/16) = hi + lo."""
    return _pairs(mp.atan(j / 16) for j in range(16))


@recipe(FLOAT64)
def arctan(format: Format) -> Numbers:
    """arctan(t) = t - t**3/3 + t**5 * P(t**2)."""
    return polynomial(mp.atan, (0, 0.03226), range(5, 12, 2), format, fixed={1: 1, 3: -mp.one / 3})


@recipe(FLOAT64)
def erf_layout(format: Format) -> Numbers:
    """The width of a piece, the offset, and the number of pairs."""
    return table([ERF_WIDTH, OFFSET, ERF_PAIRS], format)


@recipe(FLOAT64)
def erfc_layout(format: Format) -> Numbers:
    """The shift of x, the offset, and the number of pairs.

    The shift is a little short, so that no x below 1/4 is rounded into the piece around 1/2, where
    subtracting the centre would not be exact.
    """
    return table([ERFC_SHIFT - 2**-40, OFFSET, ERFC_PAIRS], format)


def _piece(
    f: Callable[[Any], Any], centre: float, radius: float, degree: int, pairs: int
) -> list[float]:
    """The centre, the coefficients from the highest down, and a bound on the relative error.

    The bound is 1.25 times the sum of the fit's error, found on a grid far finer than its ripples,
    and u times each plain step's largest sum, times the power of t that it is multiplied by.
    """
    reach = mp.mpf(radius) * (1 + 2**-20)  # the piece is chosen by a rounded number
    at = cache(lambda t: f(centre + t))
    exact = mp.chebyfit(at, [-reach, reach], degree + 1)
    plain = [rounded(c, FLOAT64) for c in exact[:-pairs]]
    paired = [constant(c + OFFSET, FLOAT64, 2).values for c in exact[-pairs:]]
    kept = [*plain, *(mp.mpf(hi) - OFFSET + lo for hi, lo in paired)]
    grid = [reach * mp.cospi(mp.mpf(k) / (8 * degree)) for k in range(8 * degree + 1)]
    fit = max(abs(polynomial_at(kept[::-1], t) / at(t) - 1) for t in grid)
    sums = (polynomial_at([abs(c) for c in plain[k::-1]], reach) for k in range(1, len(plain)))
    roundings = sum(total * reach ** (degree - k) for k, total in enumerate(sums, 1))
    bound = 1.25 * (fit + roundings * 2**-53 / min(map(at, grid)) + 2**-85)
    parts = (part for both in paired for part in both)
    return [centre, *plain, *parts, rounded(bound, FLOAT64, 8, "up")]


def _pieces(rows: list[list[float]]) -> Numbers:
    return Numbers(columns=list(zip(*rows, strict=True)), error=max(row[-1] for row in rows))


@recipe(FLOAT64)
def erf(format: Format) -> Numbers:
    """erf(x)/x, on pieces of one width. The last column bounds the error as evaluated."""

    def quotient(x: Any) -> Any:
        return mp.erf(x) / x if x else 2 / mp.sqrt(mp.pi)

    return _pieces(
        [_piece(quotient, j * ERF_WIDTH, ERF_WIDTH / 2, 15, ERF_PAIRS) for j in range(16)]
    )


@recipe(FLOAT64)
def erfc(format: Format) -> Numbers:
    """exp(x**2) * erfc(x), on the quarters of each binade of x + 2.25, laid out as erf's."""

    def piece(j: int) -> list[float]:
        radius = 2.0 ** (j // 4 - 2)
        centre = (9 + 2 * (j % 4)) * radius - ERFC_SHIFT
        return _piece(lambda x: mp.exp(x * x) * mp.erfc(x), centre, radius, 17, ERFC_PAIRS)

    return _pieces([piece(j) for j in range(16)])
