"""Angles: x = k*pi/2 + r, and the series in r."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import (
    Numbers,
    columns,
    constant,
    even_series,
    odd_series,
    pair,
    polynomial,
    recipe,
    rounded,
    table,
)

# k comes from a rounded product, so r can pass pi/4 a little.
REDUCED = 0.7857
TERMS = {FLOAT32: 3, FLOAT64: 6, WIDE: 5}


@recipe(FLOAT32, FLOAT64, WIDE)
def half_pi(format: Format) -> Numbers:
    """pi/2. The middle part is short, so that its product with k is exact."""
    if format is WIDE:
        return constant(mp.pi / 2, format, parts=2)
    # Rounding down keeps every part positive, which carries the sign of a zero through.
    head = rounded(mp.pi / 2, format, direction="down")
    middle = rounded(mp.pi / 2 - head, format, {FLOAT32: 12, FLOAT64: 31}[format], "down")
    return table([head, middle, mp.pi / 2 - head - middle], format)


@recipe(FLOAT64)
def long_half_pi(format: Format) -> Numbers:
    """pi/2, in three full parts."""
    return constant(mp.pi / 2, format, parts=3)


pi = pair(mp.pi, "pi.", FLOAT32, FLOAT64)


@recipe(FLOAT64)
def windows(format: Format) -> Numbers:
    """For each 64 binades: a scale that leaves x whole, then five parts of 2/pi/scale mod 4."""
    return windows_of(lambda: 2 / mp.pi, format)


def windows_of(factor: Callable[[], Any], format: Format) -> Numbers:
    rows = []
    with mp.workprec(1400):
        for group in range(16):
            shift = max(0, 64 * group - format.fraction_bits)
            window = mp.fmod(mp.ldexp(factor(), shift), 4)
            rows.append([mp.ldexp(1, -shift), *constant(window, format, parts=5).values])
    return columns(zip(*rows, strict=True), format)


@recipe(FLOAT32, FLOAT64, WIDE)
def sin(format: Format) -> Numbers:
    """sin(r) = r + r**3 * P(r**2)."""
    return odd_series(mp.sin, REDUCED, TERMS[format], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def cos(format: Format) -> Numbers:
    """cos(r) = 1 - r**2/2 + r**4 * P(r**2)."""
    powers = range(4, 2 * TERMS[format] + 3, 2)
    return polynomial(mp.cos, (0, REDUCED), powers, format, fixed={0: 1, 2: -0.5})


@recipe(FLOAT32, FLOAT64, WIDE)
def sinpi(format: Format) -> Numbers:
    """sin(pi*t) = pi*t + t**3 * P(t**2)."""
    powers = range(3, 2 * TERMS[format] + 2, 2)
    return polynomial(mp.sinpi, (0, 0.25), powers, format, fixed={1: +mp.pi})


@recipe(FLOAT32, FLOAT64, WIDE)
def cospi(format: Format) -> Numbers:
    """cos(pi*t) = 1 + t**2 * P(t**2)."""
    return even_series(mp.cospi, 0.25, TERMS[format] + 1, format)


@recipe(FLOAT32, FLOAT64, WIDE)
def cot(format: Format) -> Numbers:
    """r*cot(r) = 1 + r**2 * P(r**2)."""
    terms = {FLOAT32: 2, FLOAT64: 5, WIDE: 4}[format]
    return even_series(lambda r: r * mp.cot(r), 0.1966, terms, format)


@recipe(FLOAT32, FLOAT64)
def directions(format: Format) -> Numbers:
    """Short whole numbers, rise and run, whose ratio is nearly tan(j*pi/8)."""
    eighth = Fraction(str(mp.tan(mp.pi / 8))).limit_denominator(
        2 ** {FLOAT32: 14, FLOAT64: 31}[format]
    )
    p, q = eighth.as_integer_ratio()
    return columns([(0, p, 1, q, 1, -q, -1, -p), (1, q, 1, p, 0, p, 1, q)], format)
