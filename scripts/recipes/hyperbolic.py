"""The series of sinh, for where its two exponentials cancel."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, polynomial, recipe


@recipe(FLOAT32, FLOAT64, WIDE)
def sinh(format: Format) -> Numbers:
    """sinh(x) = x + x**3 * P(x**2)."""
    terms = {FLOAT32: 3, FLOAT64: 6, WIDE: 4}[format]
    return polynomial(mp.sinh, (0, 0.7), range(3, 2 * terms + 2, 2), format, fixed={1: 1})
