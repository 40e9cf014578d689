"""Integrals of a Gaussian in float64 lanes, from the nearest of 1024 tabulated points.

From x = n*step to x + d, the integral changes by its slope at x times

    d * mean over 0 <= s <= 1 of exp(-decay*(2*x*d*s + d**2 * s**2)).

The mean is one polynomial in n*d and d**2, whatever the point. So a lane loads two or three
numbers, where a piecewise polynomial would need fourteen.
"""

from dataclasses import dataclass

from mathkern.lanes import Lanes, fma
from mathkern.lanes.tables import lookup_row
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import horner, padded_square

POINTS = 1024

KNEE = 160
"""erf's table holds erf(x) - x before this point, which is at 0.93, and then erf(x) - 1."""


@dataclass(frozen=True)
class Neighbourhood:
    """f(n*step + d) = value + slope * d * (1 + excess)."""

    n: Lanes
    d: Lanes
    value: HiLo
    slope: Lanes
    excess: Lanes

    def rounded(self) -> Lanes:
        return self.value.plus_product(self.slope, fma(self.d, self.excess, self.d))


def neighbourhood(points: Entry, mean: Entry, x: Lanes) -> Neighbourhood:
    """For x from 0 to the table's reach. The step is short, so d is exact."""
    format = x.format
    (step, _), values, slopes, *low_parts = points.columns(format)
    shifted = fma(x, 1 / step, format.shifter)
    n = shifted - format.shifter
    d = fma(-n, step, x)
    first, *others = mean.columns(format)
    product, square = n * d, padded_square(d)
    in_square = square * horner(square, [horner(product, row) for row in others])
    excess = fma(product, horner(product, first), in_square)
    row = lookup_row([values, slopes, *low_parts[: format.compensated]], shifted.bits)
    value, slope = next(row), next(row)
    return Neighbourhood(n, d, HiLo(value, next(row, x.nothing())), slope, excess)
