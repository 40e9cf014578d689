import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import (
    Draw,
    Guide,
    logarithm_edges,
)


def _power(x: Array, y: Array) -> Array:
    """Not NumPy's, which may take a square root for a lone y of 1/2."""
    # glibc's powl(-inf, -2**63) is infinite. Twice that y has the same results in float64.
    return libm.call("pow", x, np.where(y == -(2.0**63), 2 * y, y))


def _toward_an_exponent(draw: Draw) -> list[Array]:
    count = len(draw.coin)
    near_one = draw.nudge(np.ones(count, draw.format.dtype)).astype(np.float64)
    bases = [draw.arguments[0], near_one, draw.random.uniform(0.5, 2, count)]
    x = np.choose(draw.random.integers(3, size=count), bases)
    y = draw.exponent / np.log2(np.abs(x))
    return [x, np.where(x < 0, np.rint(y), y)]


GUIDES = {"power": Guide(_power, logarithm_edges(np.exp), related=_toward_an_exponent)}
