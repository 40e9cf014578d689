"""Roots, as corrections to estimates that are read off the bits of a float.

A float's bits are its base-2 logarithm, interpolated linearly between powers of two. The estimates
are therefore piecewise linear, and each interval below follows from their corners and tangents.
"""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, constant, polynomial, recipe


@recipe(FLOAT32, FLOAT64)
def cbrt_offset(format: Format) -> Numbers:
    """Lowers log2(x)/3 so that the estimate g is never too large. At x = 4 it would be 5/3."""
    return constant(mp.mpf(5) / 3 - mp.cbrt(4), format)


@recipe(FLOAT32, FLOAT64, WIDE)
def cbrt(format: Format) -> Numbers:
    """cbrt(x)/g = 1 + z*P(z), where z = 2(x - g**3)/(x + g**3)."""
    # The estimate is worst at the last x with g = 1. Cutting g short delays that by three of its
    # steps, and dividing only the upper half of the bits by less than two more.
    step = mp.ldexp(1, 1 - format.precision // 3)
    x = 1 + 3 * cbrt_offset(format).values[0] + 4.5 * step
    degree = {FLOAT32: 4, FLOAT64: 10, WIDE: 7}[format]
    return polynomial(
        lambda z: mp.cbrt((2 + z) / (2 - z)),
        (0, 2 * (x - 1) / (x + 1)),
        range(1, degree + 1),
        format,
        fixed={0: 1},
    )


@recipe(FLOAT32, FLOAT64)
def rsqrt_offset(format: Format) -> Numbers:
    """Lowers -log2(x)/2 by d, which centres x*g*g: it runs from 1 - d to 4(2 - d)**3/27."""
    return constant(mp.findroot(lambda d: 4 * (2 - d) ** 3 / 27 - 1 - d, 0.05), format)


@recipe(FLOAT32, FLOAT64, WIDE)
def rsqrt(format: Format) -> Numbers:
    """rsqrt(x)/g = 1 + e*P(e), where e = 1 - x*g*g."""
    offset = rsqrt_offset(format).values[0]
    step = mp.ldexp(1, 1 - format.precision // 2)  # g is cut short
    degree = {FLOAT32: 5, FLOAT64: 10, WIDE: 7}[format]
    return polynomial(
        lambda e: 1 / mp.sqrt(1 - e),
        (-offset, offset + 2 * step),
        range(1, degree + 1),
        format,
        fixed={0: 1},
    )
