"""The constants of Hurwitz's zeta function and of polygamma."""

from mpmath import mp

from mathkern.formats import FLOAT64, Format
from recipes import Numbers, constant, recipe, table


@recipe(FLOAT64)
def bernoulli(format: Format) -> Numbers:
    """B(2k)/(2k)!, from k = 1."""
    return table((mp.bernoulli(2 * k) / mp.factorial(2 * k) for k in range(1, 17)), format)


@recipe(FLOAT64)
def e(format: Format) -> Numbers:
    """exp(1)."""
    return constant(+mp.e, format, parts=2)
