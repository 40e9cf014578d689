"""A complex function, seen as a function from floats to two floats."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array

InParts = Callable[..., tuple[Array, Array]]


def in_parts(function: Callable[..., Any], complex_signature: str = "c->c") -> InParts:
    def call(*floats: Array) -> tuple[Array, Array]:
        parts, (kinds, _) = iter(floats), complex_signature.split("->")
        pairs = zip(kinds, parts, strict=True)
        result = function(*(_joined(x, next(parts)) if kind == "c" else x for kind, x in pairs))
        return result.real.copy(), result.imag.copy()

    return call


def _joined(x: Array, y: Array) -> Array:
    z = np.empty(len(x), np.result_type(x, np.complex64))
    z.real, z.imag = x, y  # x + 1j*y would spoil infinities and signed zeros
    return z
