"""One step of Newton's method, from a root that is within 1 ULP.

The step is below 2u of the root. Its own five roundings, and the term that it leaves out, cost
less than 20u², or 2**-101.6. The second looks are exact: their products have at most 162 bits.
"""

from mathkern.kernels import roots
from mathkern.lanes import Lanes, decompose, floor, fma, is_between, maximum, minimum, scale
from mathkern.numerics.hilo import HiLo, exact_product, ordered_sum
from mathkern.numerics.multiword import Multiword
from mathkern.precision.nearest import Estimate, Midpoint, Tamed, method

ERROR = 2.0**-99


def _estimate(value: HiLo, size: Lanes) -> Estimate:
    """Within these sizes, no low part that matters can underflow."""
    return Estimate(value, ERROR, ~is_between(size, 2.0**-300, 2.0**300))


def _near_one(x: Lanes, degree: int) -> Tamed:
    """For the root of this degree."""
    n = floor((decompose(x)[0] + 0.5) * (1 / degree))
    return (scale(x, n * -degree),), n


def _tame_sides(x: Lanes, y: Lanes) -> Tamed:
    n, _ = decompose(maximum(x, abs(y)))
    return (scale(x, -n), scale(y, -n)), n


def _cbrt_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    m = midpoint.over()
    return -(m * m * m - x)


def _rsqrt_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    m = midpoint.over()
    return -(m * m * x - x.like(1.0))


def _hypot_excess(midpoint: Midpoint, x: Lanes, y: Lanes) -> Multiword:
    m = midpoint.over()
    return Multiword.of(x) * x + Multiword.of(y) * y - m * m


@method(_cbrt_excess, tame=lambda x: _near_one(x, 3))
def cbrt(x: Lanes) -> Estimate:
    y = roots.cbrt(x)
    square = exact_product(y, y)
    residual = fma(-square.lo, y, fma(-square.hi, y, x))
    return _estimate(HiLo(y, residual / (square.hi * 3)), x)


@method(_rsqrt_excess, tame=lambda x: _near_one(x, -2))
def rsqrt(x: Lanes) -> Estimate:
    y = roots.rsqrt(x)
    square = exact_product(y, y)
    residual = fma(-square.lo, x, fma(-square.hi, x, 1.0))
    return _estimate(HiLo(y, residual * (y * 0.5)), x)


@method(_hypot_excess, tame=_tame_sides, has_ties=True)
def hypot(x: Lanes, y: Lanes) -> Estimate:
    larger, smaller = maximum(x, abs(y)), minimum(abs(y), x)  # a NaN is in one of them
    a, b = exact_product(larger, larger), exact_product(smaller, smaller)
    total = ordered_sum(a.hi, b.hi)
    return _estimate(HiLo(total.hi, total.lo + (a.lo + b.lo)).sqrt(), larger)
