"""The series of sinh, for where its two exponentials cancel, and of coth."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, even_series, odd_series, recipe


@recipe(FLOAT32, FLOAT64, WIDE)
def sinh(format: Format) -> Numbers:
    """sinh(x) = x + x**3 * P(x**2)."""
    terms = {FLOAT32: 4, FLOAT64: 7, WIDE: 5}[format]
    return odd_series(mp.sinh, 0.9, terms, format)


@recipe(FLOAT32, FLOAT64, WIDE)
def coth(format: Format) -> Numbers:
    """r*coth(r) = 1 + r**2 * P(r**2)."""
    terms = {FLOAT32: 2, FLOAT64: 5, WIDE: 3}[format]
    return even_series(lambda r: r * mp.coth(r), 0.1733, terms, format)
