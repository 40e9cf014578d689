from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import (
    Guide,
    below_one,
    pi,
)


def _erf_slope(x: Array) -> Any:
    return 2 / np.sqrt(pi(x)) * np.exp(-x * x)


def _erfinv(y: Array) -> Array:
    """Halley's iteration, from Winitzki's estimate, which is good to 0.2%."""
    size = np.abs(y)
    log = np.log1p(-size * size)
    shift = 2 / (np.pi * 0.147) + log / 2
    x = np.sqrt(-log / 0.147 / (np.sqrt(shift * shift - log / 0.147) + shift))
    x = np.where(size < 1e-3, size * np.sqrt(pi(y)) / 2, x)
    for _ in range(3):
        excess = np.where(size < 0.5, libm.call("erf", x) - size, 1 - size - libm.call("erfc", x))
        newton = excess / _erf_slope(x)
        x = x - newton / (1 + x * newton)
    return np.copysign(np.where(size == 1, np.inf, x), y)


def _ndtr(x: Array) -> Any:
    """erfc would magnify the rounding of x/sqrt(2) by x², so that is put back."""
    head = 181 / 256  # of 1/sqrt(2); short, so that its product with x is exact
    tail = (0.5 - head * head) / (np.sqrt(x.dtype.type(0.5)) + head)
    x = -np.clip(x, -100, 100)
    scaled = x * head + x * tail
    lost = (x * head - scaled) + x * tail
    return (libm.call("erfc", scaled) - lost * _erf_slope(scaled)) / 2


GUIDES = {
    "erf": Guide(partial(libm.call, "erf")),
    "erfc": Guide(partial(libm.call, "erfc")),
    "erfinv": Guide(_erfinv, lambda format: [below_one(format)]),
    "ndtr": Guide(_ndtr),
}
