"""Floats as points on a line, where neighbours are one apart.

An error is a distance on that line, so it is below 1 just when the result is one of the two floats
around the exact value, at a power of two as well. Infinity is the point after the largest float.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mathkern.formats import Format

Array: TypeAlias = NDArray[Any] | Any  # many of NumPy's functions are typed as returning Any


def from_bits(bits: Array, format: Format) -> Array:
    return bits.astype(f"u{format.bits // 8}").view(format.dtype)


def ordinal(x: Array) -> Array:
    """The place of each float on the line. Both zeros are at 0."""
    bits = x.view(f"i{x.itemsize}")
    magnitude = (bits & np.iinfo(bits.dtype).max).astype(np.int64)
    return np.where(bits < 0, -magnitude, magnitude)


def step(x: Array, steps: Array | int, format: Format) -> Array:
    """The floats so many places further from zero, stopping at zero and at infinity."""
    places = np.clip(np.abs(ordinal(x)) + steps, 0, format.exponent_mask).astype(np.uint64)
    return from_bits(places | (np.signbit(x) * np.uint64(format.sign_mask)), format)


def distance(a: Array, b: Array) -> Array:
    """`ordinal(a) - ordinal(b)` as a float, with no overflow, and exact where it is small."""
    a, b = ordinal(a), ordinal(b)
    return np.where((a < 0) == (b < 0), a - b, a.astype(np.float64) - b)


def spacing_exponent(x: Array, format: Format) -> Array:
    """The base-2 logarithm of the format's ULP at each nonzero x."""
    return np.maximum(np.frexp(x)[1] - 1, format.min_exponent) - format.fraction_bits


@dataclass
class Exact:
    """Real numbers, each as its nearest float and the distance from there."""

    nearest: Array
    offset: Array


def locate(wide: Array, format: Format) -> Exact:
    """Round once from any wider type. (A cast may round twice on its way to 16 bits.)"""
    with np.errstate(all="ignore"):
        exponent = spacing_exponent(wide, format)
        scaled = np.ldexp(wide, -exponent)
        whole = np.rint(scaled)
        nearest = np.ldexp(whole, exponent).astype(np.float64).astype(format.dtype)
        in_range = np.isfinite(wide) & (exponent <= format.max_exponent - format.fraction_bits)
        return Exact(nearest, np.where(in_range, (scaled - whole).astype(np.float64), 0.0))
