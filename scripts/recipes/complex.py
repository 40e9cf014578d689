"""The sine and cosine for tanh, which needs more bits of them than one float holds."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, Format
from recipes import Numbers, odd_series, polynomial, recipe
from recipes.trigonometric import REDUCED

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
