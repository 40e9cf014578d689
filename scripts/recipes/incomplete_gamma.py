"""The exact series of the incomplete gamma functions."""

from fractions import Fraction
from math import factorial

from mathkern.formats import FLOAT64, Format
from recipes import Numbers, columns, recipe, table

UNIFORM_TERMS = 40


@recipe(FLOAT64)
def alternating(format: Format) -> Numbers:
    """(-1)**k / k!, from k = 2."""
    return table((Fraction((-1) ** k, factorial(k)) for k in range(2, 19)), format)


@recipe(FLOAT64)
def uniform(format: Format) -> Numbers:
    """d(1), d(3), ... and d(2), d(4), ... in eta/u = sum of d(n) * eta**n.

    u - log1p(u) = eta**2/2.
    """
    u = [Fraction(0), Fraction(1)]  # its series, from u * u' = eta * (1 + u)
    for n in range(2, UNIFORM_TERMS + 2):
        u.append((u[n - 1] - sum(j * u[j] * u[n + 1 - j] for j in range(2, n))) / (n + 1))
    d = [Fraction(1)]
    for n in range(1, UNIFORM_TERMS + 1):
        d.append(-sum((u[j + 1] * d[n - j] for j in range(1, n + 1)), Fraction(0)))
    return columns([d[1::2], d[2::2]], format)
