"""A function's values, whatever cancels in it."""

import math

from mpmath import mp

from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction, real_value

BITS = 192
"""What the values are computed with. At least 144 are right."""

_MOST_EXTRA_BITS = 1280
"""More than lie between 1 and the least float."""


def precise_value(function: RealFunction, x: Real, extra: int = 0) -> Real | None:
    """`real_value`, with more bits until 1 - erf(x) or (exp(x) - 1)/x is right too."""
    extra += max(-mp.mag(x), 0) // 32 * 64 if x else 0  # x**2 must show beside 1
    while True:
        with mp.workprec(BITS // 2 + extra):
            rough = real_value(function, x)
        with mp.workprec(BITS + extra):
            fine = real_value(function, x)
            agree = rough and fine and abs(fine - rough) <= mp.ldexp(abs(fine), -BITS // 4)
        if agree or extra >= _MOST_EXTRA_BITS:
            return fine
        extra = 3 * extra + 128


def order_of_zero(function: RealFunction, x: Real, step: Real) -> float:
    """The m for which the function at x + t grows like t**m, for t from 1 to 256 steps."""
    near, far = (precise_value(function, mp.fadd(x, k * step, exact=True)) for k in (1, 256))
    return float(mp.log(abs(far / near), 256)) if near and far else 0.0


def cut(low: float, high: float) -> float:
    """Where to halve a stretch: at 0, at the middle of its binades, or at its middle."""
    near, far = sorted((abs(low), abs(high)))
    if low < 0 < high:
        return 0.0
    if 0 < 4 * near < far:
        return math.copysign(math.sqrt(near) * math.sqrt(far), low)
    return low + (high - low) / 2
