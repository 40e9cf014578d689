"""What the complex functions need in more bits than one float holds."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, columns, constant, odd_series, pair, polynomial, recipe, rounded
from recipes.trigonometric import REDUCED, windows_of

TERMS = {FLOAT32: 4, FLOAT64: 7}


@recipe(FLOAT32, FLOAT64)
def sin(format: Format) -> Numbers:
    """sin(r) = r + r**3 * P(r**2)."""
    return odd_series(mp.sin, REDUCED, TERMS[format], format)


@recipe(FLOAT32, FLOAT64)
def cos(format: Format) -> Numbers:
    """cos(r) = 1 - r**2/2 + r**4 * P(r**2)."""
    powers = range(4, 2 * TERMS[format] + 1, 2)
    return polynomial(mp.cos, (0, REDUCED), powers, format, fixed={0: 1, 2: -0.5})


@recipe(FLOAT64, WIDE)
def long_sin(format: Format) -> Numbers:
    """For expm1: sin(r) = r + r**3 * P(r**2), with two hi/lo coefficients."""
    powers = range(3, 17 if format is FLOAT64 else 13, 2)
    return polynomial(mp.sin, (0, REDUCED), powers, FLOAT64, fixed={1: 1}, split=2)


@recipe(FLOAT64, WIDE)
def long_versine(format: Format) -> Numbers:
    """1 - cos(r) = r**2/2 + r**4 * P(r**2), in the same way."""
    powers = range(4, 18 if format is FLOAT64 else 14, 2)
    return polynomial(
        lambda r: 2 * mp.sin(r / 2) ** 2, (0, REDUCED), powers, FLOAT64, fixed={2: 0.5}, split=2
    )


@recipe(FLOAT64, WIDE)
def long_expm1(format: Format) -> Numbers:
    """expm1(r) = r + r**2/2 + r**3 * P(r), for |r| up to log(2)/16."""
    powers = range(3, 10 if format is FLOAT64 else 7)
    return polynomial(mp.expm1, (-0.0434, 0.0434), powers, format, fixed={1: 1, 2: 0.5})


@recipe(FLOAT32, FLOAT64)
def quarter_period(format: Format) -> Numbers:
    """For exp2: pi/(2*log(2)), in three full parts."""
    return constant(mp.pi / (2 * mp.ln2), format, parts=3)


@recipe(FLOAT64)
def windows(format: Format) -> Numbers:
    """The bits of its reciprocal, laid out as those of 2/pi are."""
    return windows_of(lambda: 2 * mp.ln2 / mp.pi, format)


inverse_half_pi = pair(2 / mp.pi, "2/pi.", FLOAT64)


@recipe(FLOAT64)
def slopes(format: Format) -> Numbers:
    """For power: 16 slopes from 0 to 1, and each one's angle in quadrants as hi + lo."""
    slopes = [rounded(mp.mpf(k) / 15, format) for k in range(16)]
    angles = [constant(mp.atan(slope) * 2 / mp.pi, format, parts=2).values for slope in slopes]
    return columns([slopes, *zip(*angles, strict=True)], format)


@recipe(FLOAT64, WIDE)
def arctan(format: Format) -> Numbers:
    """arctan(t) = t + t**3 * P(t**2), up to halfway to the next slope."""
    return odd_series(mp.atan, 0.034, 4 if format is FLOAT64 else 2, format)
