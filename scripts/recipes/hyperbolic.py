"""The series of sinh, for where its two exponentials cancel, and of coth."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, polynomial, recipe


@recipe(FLOAT32, FLOAT64, WIDE)
def sinh(format: Format) -> Numbers:
    """sinh(x) = x + x**3 * P(x**2)."""
    terms = {FLOAT32: 4, FLOAT64: 7, WIDE: 5}[format]
    return polynomial(mp.sinh, (0, 0.9), range(3, 2 * terms + 2, 2), format, fixed={1: 1})


@recipe(FLOAT32, FLOAT64, WIDE)
def coth(format: Format) -> Numbers:
    """r*coth(r) = 1 + r**2 * P(r**2)."""
    powers = range(2, 2 * {FLOAT32: 2, FLOAT64: 5, WIDE: 3}[format] + 1, 2)
    return polynomial(
        lambda r: r * mp.coth(r) if r else mp.one, (0, 0.1733), powers, format, fixed={0: 1}
    )
