"""The exponential core: b**x = 2**n * b**r, with n a multiple of 1/STEPS."""

from typing import Any

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format
from recipes import HIGH_WORD, Numbers, columns, constant, pair, polynomial, recipe, rounded

STEPS = {FLOAT32: 8, FLOAT64: 8, WIDE: 8, SHORT: 1}
DEGREE = {FLOAT32: 4, FLOAT64: 7, WIDE: 5, SHORT: 5}


def _reduced_interval(base: Any, format: Format) -> tuple[Any, Any]:
    margin = mp.mpf("1.0005")  # n comes from a rounded product
    half_step = mp.log(2, base) / (2 * STEPS[format]) * margin
    return -half_step, half_step


def _power_series(base: Any, format: Format) -> Numbers:
    powers = range(1, DEGREE[format] + 1)
    return polynomial(
        lambda r: base**r, _reduced_interval(base, format), powers, format, fixed={0: 1}
    )


@recipe(FLOAT32, FLOAT64, SHORT)
def steps(format: Format) -> Numbers:
    """2**(j/8) = head * exp(tail)."""
    exact = [mp.power(2, mp.mpf(j) / STEPS[format]) for j in range(STEPS[format])]
    heads = [rounded(value, format) for value in exact]
    tails = [rounded(mp.log(v / h), format, HIGH_WORD) for v, h in zip(exact, heads, strict=True)]
    return columns([heads, tails], format)


@recipe(FLOAT32, FLOAT64, WIDE, SHORT)
def exp(format: Format) -> Numbers:
    """exp(r) = 1 + r*P(r)."""
    return _power_series(mp.e, format)


@recipe(FLOAT32, FLOAT64, WIDE, SHORT)
def exp2(format: Format) -> Numbers:
    """2**r = 1 + r*P(r)."""
    return _power_series(mp.mpf(2), format)


@recipe(FLOAT32, FLOAT64, WIDE)
def exp10(format: Format) -> Numbers:
    """10**r = 1 + r*P(r)."""
    return _power_series(mp.mpf(10), format)


@recipe(FLOAT32, FLOAT64, WIDE)
def expm1(format: Format) -> Numbers:
    """expm1(r) = r + r**2 * P(r), to a relative error."""
    powers = range(2, {FLOAT32: 5, FLOAT64: 8, WIDE: 6}[format] + 1)
    return polynomial(mp.expm1, _reduced_interval(mp.e, format), powers, format, fixed={1: 1})


@recipe(FLOAT32, FLOAT64, WIDE, SHORT)
def ln2(format: Format) -> Numbers:
    """log(2)."""
    return constant(mp.ln2, format, parts=2 if format.compensated else 1)


@recipe(FLOAT32, FLOAT64, WIDE)
def log10_of_2(format: Format) -> Numbers:
    """log10(2)."""
    return constant(mp.log10(2), format, parts=2 if format.compensated else 1)


ln10 = pair(mp.ln10, "log(10).", FLOAT32, FLOAT64)
