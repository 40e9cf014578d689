"""The constants of Hurwitz's zeta function and of polygamma."""

from mpmath import mp

from mathkern.formats import FLOAT64, Format
from recipes import Numbers, pair, recipe, table


@recipe(FLOAT64)
def bernoulli(format: Format) -> Numbers:
    """B(2k)/(2k)!, from k = 1."""
    return table((mp.bernoulli(2 * k) / mp.factorial(2 * k) for k in range(1, 17)), format)


e = pair(+mp.e, "exp(1).", FLOAT64)
