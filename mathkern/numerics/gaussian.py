"""Integrals of a Gaussian in float64 lanes, from the nearest of 1024 tabulated points.

From x = n*step to x + d, the integral changes by its slope at x times

    d * mean over 0 <= s <= 1 of exp(-decay*(2*x*d*s + d**2 * s**2)).

The mean is one polynomial in n*d and d**2, whatever the point. So a lane loads two or three
numbers, where a piecewise polynomial would need fourteen.

The scaled integral erfcx is here too, for the functions that are expanded about it.
"""

from dataclasses import dataclass

from mathkern.lanes import Lanes, amend, fma, minimum
from mathkern.lanes.tables import lookup_row
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.hilo import HiLo, rounded_quotient
from mathkern.numerics.piecewise import Pieces, reach
from mathkern.numerics.polynomial import horner, padded_square

DATA = load("error")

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


def positive_erfcx(x: Lanes) -> Lanes:
    """erfcx(x) for finite x >= 0, to 0.85 ULP."""
    end = reach(DATA["erfcx"], x.format)
    near = minimum(x, end)
    ordinary = Pieces.of(DATA["erfcx"], near).expand(near).rounded()
    return amend(ordinary, x > end, lambda: far_erfcx(x))


def far_erfcx(x: Lanes) -> Lanes:
    """(1/sqrt(π) + z*P(z))/x, with z = 1/x**2, for finite x beyond the reach of the pieces.

    z*P is below 1% of the numerator, so it adds 0.05 ULP to the last rounding's 0.5. Where the
    quotient's correction is subnormal, its rounding adds 0.25, which makes 0.8.
    """
    z = padded_square(1 / x)
    limit = HiLo.constant(x, DATA["erfcx_limit"][x.format])
    numerator = limit.plus_small(z * horner(z, DATA["erfcx_series"][x.format]))
    return rounded_quotient(numerator, HiLo.of(x), x)
