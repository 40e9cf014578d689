"""The logarithm of the gamma function, less its singular part, on the whole positive axis."""

from functools import cache
from math import inf

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.remez.arithmetic import Real
from recipes import Numbers, recipe, table
from recipes._pieces import Interval, Layout, piece

LAYOUT = Layout(32.875, 2.125, 0, inf)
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


def _table(format: Format, degree: int, ends: Numbers) -> Numbers:
    first_middle, first_small = ends.values

    def fit(number: int, interval: Interval) -> Numbers:
        if number >= first_small:
            return piece(lambda x: mp.loggamma(1 + x), interval, degree, format)
        if number >= first_middle:
            return piece(_without_roots, interval, degree, format, scale=_without_roots)
        high, low = (1 / (end + LAYOUT.offset) for end in interval)
        return piece(_stirling, (low, high), degree, format)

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


@recipe(FLOAT32, FLOAT64, WIDE)
def sinc(format: Format) -> Numbers:
    """sin(pi*x)/(pi*x), up to 1/2."""
    degree = {FLOAT32: 4, FLOAT64: 8, WIDE: 6}[format]
    return Layout(30, 0, 0, 0.5).table(
        lambda _, interval: piece(mp.sincpi, interval, degree, format, scale=mp.sincpi)
    )
