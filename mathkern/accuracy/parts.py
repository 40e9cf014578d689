"""A complex function, seen as a function from two floats to two."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array

InParts = Callable[[Array, Array], tuple[Array, Array]]


def in_parts(function: Callable[[Array], Any]) -> InParts:
    def call(x: Array, y: Array) -> tuple[Array, Array]:
        z = np.empty(len(x), np.result_type(x, np.complex64))
        z.real, z.imag = x, y  # x + 1j*y would spoil infinities and signed zeros
        result = function(z)
        return result.real.copy(), result.imag.copy()

    return call
