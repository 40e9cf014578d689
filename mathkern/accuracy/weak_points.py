"""Where each function is likeliest to go wrong. The search looks at and around these."""

import math
from functools import cache

import numpy as np

from mathkern.accuracy import reference
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, from_bits, locate
from mathkern.catalogue import Function
from mathkern.formats import Format


@cache
def weak_points(function: Function, format: Format) -> tuple[Array, ...]:
    """Groups of first arguments. Each group gets the same share of a search."""
    exponents = np.arange(format.min_exponent - format.fraction_bits, format.max_exponent + 1)
    groups = [
        np.ldexp(np.c_[[1, math.sqrt(2), 1.5]], exponents).ravel(),
        np.array([format.max, format.min_normal, 1, 2, 0.5, 0.25, math.sqrt(0.5), math.sqrt(2)]),
        np.arange(513) / 64,  # the edges of pieces and of table entries
        np.ldexp(np.linspace(1, 2, 33)[:, None], np.arange(-12, 12)).ravel(),
        np.arange(2200) / 2,
    ]
    if function.inputs == "f":
        groups.append(_thresholds(function, format))
    with np.errstate(all="ignore"):
        groups += guide(function).weak_points(format)
    return tuple(_signed(group, format) for group in groups if len(group))


def _signed(sizes: Array, format: Format) -> Array:
    return locate(np.concatenate([sizes, -sizes]).astype(np.float64), format).nearest


def _thresholds(function: Function, format: Format) -> Array:
    """Where the result overflows, underflows, saturates, changes sign or becomes the argument."""

    def regime(places: Array) -> Array:
        x = from_bits(places, format)
        y = reference.estimate(function, format, [x])[0].nearest
        size = np.abs(y).astype(np.float64)
        facts = [np.isnan(y), np.isinf(y), y == 0, size < format.min_normal, y == x, np.signbit(y)]
        return np.packbits([*facts, size == 1, np.isin(size, [0.5, 2])], axis=0)[0]

    starts = np.arange(0, format.exponent_mask, 1 << format.fraction_bits, dtype=np.uint64)
    low = np.concatenate([starts, starts + np.uint64(format.sign_mask)])
    high = low + np.uint64(1 << format.fraction_bits)
    with np.errstate(invalid="ignore"):
        changing = regime(low) != regime(high)
        low, high = low[changing], high[changing]
        before = regime(low)
        for _ in range(format.fraction_bits):
            middle = low + (high - low) // 2
            unchanged = regime(middle) == before
            low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
    return from_bits(low, format).astype(np.float64)
