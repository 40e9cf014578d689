"""Logarithms of pairs that are within 2**-101 where they are near 1.

From `LINEAR` up that adds 4 units at most, and the logarithm's bound has 8 to spare.
"""

from functools import partial

from mathkern.lanes import Lanes, is_between, minimum, scale, select
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum, select_pair
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import Exponential
from mathkern.precision.methods.hyperbolic import COSH, SINH
from mathkern.precision.methods.logarithm import LOG_ERROR, log_of
from mathkern.precision.nearest import Estimate, Midpoint, method

LINEAR = 2.0**-30
"""Below this, two terms of the series are good to 2**-120."""
HUGE = 2.0**60
"""From here on, sqrt(x**2 ± 1) is x to 2**-120."""


def _excess(which: int, midpoint: Midpoint, x: Lanes) -> Multiword:
    power = Exponential.of(midpoint.over())
    return -(power.sinh_and_cosh()[which] - scale(x, 1 - power.n))


def _arctanh_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    sinh, cosh = Exponential.of(midpoint.over()).sinh_and_cosh()
    return cosh * x - sinh


def _log_of_sum(x: Lanes, one: float) -> HiLo:
    """log(x + sqrt(x**2 + one)). The sum is halved, so that it cannot overflow."""
    held = minimum(x, HUGE)
    square = exact_product(held, held)
    other = exact_sum(square.hi, one).plus_small(square.lo).sqrt()
    half = exact_sum(x * 0.5, select(x > HUGE, x, other.hi) * 0.5)
    return log_of(HiLo(half.hi, half.lo + other.lo * 0.5), doublings=1)


def _unless_small(value: HiLo, x: Lanes, cubic: float) -> HiLo:
    return select_pair(x < LINEAR, HiLo(x, x * x * (x * cubic)), value)


@method(partial(_excess, SINH))
def arcsinh(x: Lanes) -> Estimate:
    """Infinity gives NaN in the exact sum."""
    return Estimate(_unless_small(_log_of_sum(x, 1.0), x, -1 / 6), LOG_ERROR)


@method(partial(_excess, COSH))
def arccosh(x: Lanes) -> Estimate:
    return Estimate(_log_of_sum(x, -1.0), LOG_ERROR, ~is_between(x, 1.0, x.format.max))


@method(_arctanh_excess)
def arctanh(x: Lanes) -> Estimate:
    """log((1 + x)/(1 - x))/2."""
    value = log_of(ordered_sum(1.0, x) / ordered_sum(1.0, -x)).scaled(0.5)
    return Estimate(_unless_small(value, x, 1 / 3), LOG_ERROR, x >= 1)
