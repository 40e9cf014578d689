"""Constants and tables for `mathkern.numerics.multiword`, as digits with the whole part first."""

from collections.abc import Iterable
from typing import Any

from mpmath import mp

from mathkern.formats import FLOAT64, Format
from mathkern.numerics.multiword import DIGIT_BITS, DIGITS
from recipes import Numbers, recipe


def _digits(value: Any, count: int = DIGITS) -> list[float]:
    digits = []
    for _ in range(count):
        digits.append(float(mp.nint(value)))
        value = mp.ldexp(value - digits[-1], DIGIT_BITS)
    return digits


def _table(values: Iterable[Any]) -> Numbers:
    return Numbers(columns=list(zip(*map(_digits, values), strict=True)))


@recipe(FLOAT64)
def ln2(format: Format) -> Numbers:
    """log(2)."""
    return Numbers(_digits(mp.log(2)))


@recipe(FLOAT64)
def ln10(format: Format) -> Numbers:
    """log(10)."""
    return Numbers(_digits(mp.log(10)))


@recipe(FLOAT64)
def two_pi(format: Format) -> Numbers:
    """2*pi."""
    return Numbers(_digits(2 * mp.pi))


@recipe(FLOAT64)
def turns_per_radian(format: Format) -> Numbers:
    """1/(2*pi)."""
    return Numbers(_digits(1 / (2 * mp.pi)))


@recipe(FLOAT64)
def turns_per_radian_digits(format: Format) -> Numbers:
    """1/(2*pi) at length, after four zeros."""
    with mp.workprec(32 * DIGIT_BITS):
        return Numbers([0.0] * 4 + _digits(1 / (2 * mp.pi), 28))


@recipe(FLOAT64)
def even_terms(format: Format) -> Numbers:
    """1/(2k)!."""
    return _table(1 / mp.factorial(2 * k) for k in range(32))


@recipe(FLOAT64)
def odd_terms(format: Format) -> Numbers:
    """1/(2k + 1)!."""
    return _table(1 / mp.factorial(2 * k + 1) for k in range(32))


@recipe(FLOAT64)
def reciprocals(format: Format) -> Numbers:
    """1/(k + 1)."""
    return _table(mp.one / (k + 1) for k in range(64))


@recipe(FLOAT64)
def erf_slope(format: Format) -> Numbers:
    """2/sqrt(pi)."""
    return Numbers(_digits(2 / mp.sqrt(mp.pi)))


@recipe(FLOAT64)
def scaled_erfc(format: Format) -> Numbers:
    """exp(x**2) * erfc(x) at x = k/2."""
    return _table(mp.exp(x * x) * mp.erfc(x) for x in (mp.mpf(k) / 2 for k in range(64)))
