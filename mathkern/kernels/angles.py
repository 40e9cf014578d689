"""Between degrees and radians."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, copysign, fma, is_between, select
from mathkern.numerics.coefficients import load

_FACTORS = load("angles")


@kernel()
def degrees(x: Lanes) -> Lanes:
    """x times 180/π, which is held in two floats."""
    return _times(x, *_FACTORS["degrees"][x.format])


@kernel()
def radians(x: Lanes) -> Lanes:
    """x times π/180, which is held in two floats."""
    return _times(x, *_FACTORS["radians"][x.format])


def _times(x: Lanes, hi: float, lo: float) -> Lanes:
    """x*(hi + lo), rounded once.

    That costs 0.5 ULP. The low product is left out where it would be infinite, and where it would
    be subnormal, which adds 0.32 and makes 0.82.
    """
    if not x.format.compensated:
        return x * hi
    has_tail = is_between(abs(x), x.format.min_normal / abs(lo), math.inf)
    return copysign(fma(x, hi, select(has_tail, x, 0.0) * lo), x)
