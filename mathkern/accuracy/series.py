"""Sums for the references of special functions, in the type of their argument."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array


def hypergeometric(z: Array, ratio: Callable[[Any], Any], terms: int) -> Array:
    """1 + r(1)*z*(1 + r(2)*z*(1 + ...)), where r is the `ratio`."""
    total = np.ones_like(z)
    for k in np.arange(terms, 0, -1, dtype=z.dtype):
        total *= z
        total *= ratio(k)
        total += 1
    return total


def euler(x: Array) -> Any:
    """Euler's constant, in the type of x."""
    return x.dtype.type("0.57721566490153286060651209008240243104")
