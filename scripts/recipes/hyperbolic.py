"""The series of sinh, for where its two exponentials cancel, and of tanh."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, polynomial, recipe


@recipe(FLOAT32, FLOAT64, WIDE)
def sinh(format: Format) -> Numbers:
    """sinh(x) = x + x**3 * P(x**2)."""
    terms = {FLOAT32: 4, FLOAT64: 7, WIDE: 5}[format]
    return polynomial(mp.sinh, (0, 0.9), range(3, 2 * terms + 2, 2), format, fixed={1: 1})


@recipe(FLOAT32, FLOAT64, WIDE)
def tanh(format: Format) -> Numbers:
    """tanh(r) = r + r**3 * P(r**2)."""
    terms = {FLOAT32: 3, FLOAT64: 6, WIDE: 4}[format]
    return polynomial(mp.tanh, (0, 0.1733), range(3, 2 * terms + 2, 2), format, fixed={1: 1})
