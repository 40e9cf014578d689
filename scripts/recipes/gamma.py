"""lgamma and digamma, less their singular parts, and what it takes to reflect them."""

from functools import cache
from math import inf

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.kernels.gamma import PAIRED_TERMS
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import Numbers, constant, piecewise, polynomial, recipe, rounded, table
from recipes._pieces import Interval, Tiling, piece

LAYOUT = Tiling(32.875, 2.125, 0, inf)
"""Piece 15 starts at 0, piece 12 at 0.505, piece 8 at 1.74 and piece 5 at 3.85."""


def _stirling(position: Real) -> Real:
    """lgamma(x) - (x - 1/2)*(log(x) - 1), in terms of 1/(x + offset)."""
    if position == 0:
        return (mp.log(2 * mp.pi) - 1) / 2
    x = 1 / position - LAYOUT.offset
    return mp.loggamma(x) - (x - 0.5) * (mp.log(x) - 1)


@cache
def _without_roots(x: Real) -> Real:
    """lgamma(x)/((x - 1)*(x - 2))."""
    return abs(mp.digamma(x)) if x in (1, 2) else mp.loggamma(x) / ((x - 1) * (x - 2))


def _positions(interval: Interval) -> Interval:
    low, high = interval
    return 1 / (high + LAYOUT.offset), 1 / (low + LAYOUT.offset)


def _table(format: Format, degree: int, ends: Numbers) -> Numbers:
    first_middle, first_small = ends.values

    def fit(number: int, interval: Interval) -> Numbers:
        if number >= first_small:
            return piece(lambda x: mp.loggamma(1 + x), interval, degree, format)
        if number >= first_middle:
            return piece(_without_roots, interval, degree, format, scale=_without_roots)
        return piece(_stirling, _positions(interval), degree, format)

    return LAYOUT.table(fit)


@recipe(FLOAT32, FLOAT64)
def absolute_forms(format: Format) -> Numbers:
    """The numbers of the first middle piece and the first small one. Here none is middle."""
    return table([9, 9], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def absolute(format: Format) -> Numbers:
    """For small x, lgamma(1 + x). For large x, lgamma(x) - (x - 1/2)*(log(x) - 1)."""
    return _table(format, {FLOAT32: 5, FLOAT64: 11, WIDE: 8}[format], absolute_forms(format))


@recipe(FLOAT32, FLOAT64)
def relative_forms(format: Format) -> Numbers:
    """The numbers of the first middle piece and the first small one."""
    return table([6, 13], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def relative(format: Format) -> Numbers:
    """As `absolute`, with lgamma(x)/((x - 1)*(x - 2)) in the middle."""
    return _table(format, {FLOAT32: 6, FLOAT64: 15, WIDE: 10}[format], relative_forms(format))


def _half_unit(f: RealFunction, degree: int, format: Format, scale: RealFunction) -> Numbers:
    return Tiling(30, 0, 0, 0.5).table(lambda _, span: piece(f, span, degree, format, scale=scale))


@recipe(FLOAT32, FLOAT64, WIDE)
def sinc(format: Format) -> Numbers:
    """sin(pi*x)/(pi*x), up to 1/2."""
    return _half_unit(mp.sincpi, {FLOAT32: 4, FLOAT64: 8, WIDE: 6}[format], format, mp.sincpi)


@recipe(FLOAT32, FLOAT64)
def cot(format: Format) -> Numbers:
    """pi*x*cot(pi*x), up to 1/2."""
    degree = {FLOAT32: 4, FLOAT64: 9}[format]
    return _half_unit(lambda x: mp.cospi(x) / mp.sincpi(x), degree, format, lambda x: 1)


def _about_root(half: int, degree: int, format: Format) -> Numbers:
    """For y from half/2 to (half + 1)/2, whose root is about 1/pole! from the pole at one end."""
    pole, side = (half + 1) // 2, (-1) ** half

    def excess(y: Real) -> Real:
        return mp.rgamma(-y) * (-1) ** (half // 2 + 1) - 1

    guess = 1 / mp.factorial(pole)
    distance = mp.findroot(lambda d: excess(pole + side * d), (0.9 * guess, guess))
    centre = mp.mpf(rounded(pole + side * distance, format))
    value = excess(centre)
    # This covers every |lgamma| below 0.7. A narrower interval would leave terms undetermined.
    reach = distance / 3, min(0.5, max(2.5 * distance, 2**-6))
    low, high = sorted(pole + side * d - centre for d in reach)
    fit = polynomial(
        lambda t: (excess(centre + t) - value) / t if t else mp.diff(excess, centre),
        (low, high),
        range(degree),
        format,
        split=PAIRED_TERMS - 1,
    )
    values = [float(centre), *constant(value, format, parts=2).values, *fit.values]
    facts = {"interval": [round(float(centre + t), 5) for t in (low, high)]}
    return Numbers(values, facts=facts, error=fit.error)


@recipe(FLOAT32, FLOAT64)
def roots(format: Format) -> Numbers:
    """1/|gamma(-y)| - 1 about its root, in row floor(2y) % 32. From 18 on no float is near one."""
    degree = {FLOAT32: 8, FLOAT64: 14}[format]
    halves = sorted(range(4, 36), key=lambda half: half % 32)
    return piecewise(_about_root(half, degree, format) for half in halves)


@cache
def _digamma_root() -> Real:
    return mp.findroot(mp.digamma, 1.46)


@recipe(FLOAT32, FLOAT64)
def digamma_root(format: Format) -> Numbers:
    """The positive root of digamma. Its first part is a multiple of the ULP of floats below 4."""
    return constant(_digamma_root(), format, parts=3, bits=[format.precision - 1])


@recipe(FLOAT32, FLOAT64)
def digamma_forms(format: Format) -> Numbers:
    """The numbers of the first middle piece and the first small one, which share a form."""
    return table([6, 6], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def digamma(format: Format) -> Numbers:
    """For small x, x*digamma(x)/(x - root). For large x, digamma(x) - log(x)."""
    degree = {FLOAT32: 5, FLOAT64: 12, WIDE: 8}[format]
    _, first_small = digamma_forms(format).values

    @cache
    def small(x: Real) -> Real:
        return (x * mp.digamma(1 + x) - 1) / (x - _digamma_root())

    def large(position: Real) -> Real:
        x = 1 / position - LAYOUT.offset if position else 0
        return mp.digamma(x) - mp.log(x) if x else mp.zero

    def fit(number: int, interval: Interval) -> Numbers:
        if number >= first_small:
            return piece(small, interval, degree, format, scale=small)
        return piece(large, _positions(interval), degree, format, short_value=True)

    return LAYOUT.table(fit)
