"""A formula on arrays, quickly enough to rank every float32, for judging a user's function."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from mpmath import mp
from numpy.polynomial.chebyshev import chebval

from mathkern.accuracy.floats import Array
from mathkern.remez.arithmetic import Real, polynomial_at
from mathkern.remez.problem import RealFunction
from mathkern.remez.values import BITS, cut, order_of_zero, precise_value

NODES = 24

_FEW = 2 * NODES
"""So many values are quicker to compute than to interpolate."""
_STEP = 2.0**-300
"""The order of a zero at the origin is measured this close to it."""


def chebyshev_nodes(low: Real, high: Real) -> list[Real]:
    low, high = mp.mpf(low), mp.mpf(high)
    return [(high + low) / 2 + (high - low) / 2 * cosine for cosine in _cosines()[1]]


@cache
def _cosines() -> list[list[Real]]:
    with mp.workprec(BITS):
        angles = [mp.mpf(2 * j + 1) / (2 * NODES) for j in range(NODES)]
        return [[mp.cospi(k * angle) for angle in angles] for k in range(NODES)]


class Interpolant:
    """A function on arrays, to a few ULP of their type, which may be longdouble.

    The interval is halved into cells, for as long as these hold many of the inputs and are not
    smooth. Values are NaN outside the interval, and where the function has none.
    """

    def __init__(self, function: RealFunction, interval: tuple[float, float]) -> None:
        self._function, self._interval = function, interval
        self._series, self._value = cache(self._interpolate), cache(self._evaluate)

    def __call__(self, x: Array) -> Array:
        flat, (low, high) = x.ravel(), self._interval
        values = np.full_like(flat, np.nan)
        cells = [(low, high, np.flatnonzero((flat >= low) & (flat <= high)))]
        while cells:
            low, high, members = cells.pop()
            points, middle = flat[members], cut(low, high)
            if len(members) <= _FEW or middle in (low, high):
                rows = np.reshape([self._value(float(point)) for point in points], (-1, 3))
                mantissas = rows[:, :2].astype(x.dtype).sum(axis=1)
                values[members] = np.ldexp(mantissas, rows[:, 2].astype(np.int32))
            elif not low < 0 < high and (series := self._series(low, high)):
                values[members] = series(points)
            else:
                below = points < middle
                cells += [(low, middle, members[below]), (middle, high, members[~below])]
        at_origin = (flat == 0) & ~np.isnan(values)  # which no series was checked at
        if at_origin.any() and math.isnan(self._value(0.0)[0]):
            values[at_origin] = np.nan
        return values.reshape(x.shape)

    def _evaluate(self, x: float) -> tuple[float, float, int]:
        value = precise_value(self._function, mp.mpf(x))
        if not value:
            return math.nan if value is None else 0.0, 0.0, 0
        return *_parts(value, mp.mag(value)), mp.mag(value)

    def _interpolate(self, low: float, high: float) -> Callable[[Array], Array] | None:
        """x**order * 2**exponent * (a Chebyshev series), if that is good enough on this cell."""
        with mp.workprec(BITS):
            order = 0
            if 0 in (low, high) and not precise_value(self._function, mp.zero):
                order = round(order_of_zero(self._function, 0, math.copysign(_STEP, low + high)))
            ends = {mp.mpf(end): side for end, side in ((low, -1), (high, 1)) if end}
            values = []
            for x in (*ends, *chebyshev_nodes(low, high)):
                value = precise_value(self._function, x)
                if value is None:
                    return None
                values.append(value / x**order)
                if max(map(abs, values)) > 4 * min(map(abs, values)):
                    return None  # the least would lose its last bits
            series = [mp.fdot(row, values[len(ends) :]) * 2 / NODES for row in _cosines()]
            series[0] /= 2
            misses = [
                polynomial_at(series, side) - value  # T_k(±1) = (±1)**k
                for side, value in zip(ends.values(), values, strict=False)
            ]
            if max(map(abs, [*misses, *series[-3:]])) > mp.ldexp(abs(values[0]), -65):
                return None
            exponent = mp.mag(values[0]) if values[0] else 0
            parts = np.array([_parts(c, exponent) for c in series])

        def evaluate(x: Array) -> Array:
            scaled = 2 * (x - low) / (x.dtype.type(high) - low) - 1
            total = chebval(scaled, parts.astype(x.dtype).sum(axis=1))
            mantissas, exponents = np.frexp(x)
            return np.ldexp(total * mantissas**order, exponent + order * exponents)

        return evaluate


def _parts(value: Real, exponent: int) -> tuple[float, float]:
    """value / 2**exponent, as the sum of two floats."""
    scaled = mp.ldexp(value, -exponent)
    return float(scaled), float(scaled - float(scaled))
