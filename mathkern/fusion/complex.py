"""Complex arithmetic on pairs of lanes, rounded as NumPy rounds it on processors with FMA.

`formula.agrees_with_numpy` checks that before a formula relies on it.
"""

import math

from mathkern.kernels.declaration import Body
from mathkern.lanes import Lanes, fma, is_nan, select, sqrt

Parts = tuple[Lanes, Lanes]


def _multiply(x: Parts, y: Parts) -> Parts:
    (a, b), (c, d) = x, y
    return fma(a, c, -(b * d)), fma(a, d, b * c)


def _divide(x: Parts, y: Parts) -> Parts:
    """Smith's method, which divides by the larger part of y."""
    (a, b), (c, d) = x, y
    is_wide = abs(c) >= abs(d)
    larger, smaller = select(is_wide, c, d), select(is_wide, d, c)
    ratio = smaller / larger
    scale = 1 / (larger + smaller * ratio)
    real = select(is_wide, a + b * ratio, a * ratio + b) * scale
    imaginary = select(is_wide, b - a * ratio, b * ratio - a) * scale
    is_zero = (c == 0) & (d == 0)
    return select(is_zero, a * math.inf, real), select(is_zero, b * math.inf, imaginary)


def _absolute(x: Parts) -> Lanes:
    a, b = map(abs, x)
    larger, smaller = select(a > b, a, b), select(a > b, b, a)
    ratio = select(larger == 0, 0.0, smaller / larger)
    size = select(is_nan(a) | is_nan(b), math.nan, sqrt(fma(ratio, ratio, 1.0)) * larger)
    return select((a == math.inf) | (b == math.inf), math.inf, size)


BODIES: dict[str, Body] = {
    "add": lambda x, y: (x[0] + y[0], x[1] + y[1]),
    "subtract": lambda x, y: (x[0] - y[0], x[1] - y[1]),
    "multiply": _multiply,
    "square": lambda x: _multiply(x, x),
    "divide": _divide,
    "negative": lambda x: (-x[0], -x[1]),
    "positive": lambda x: x,
    "conjugate": lambda x: (x[0], -x[1]),
    "absolute": _absolute,
}
