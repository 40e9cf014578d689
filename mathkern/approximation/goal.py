"""The function to be fitted: its values, the zeros that pieces must start at, and its target."""

import math
from decimal import Context, localcontext
from functools import cache, cached_property

import numpy as np
from mpmath import mp

from mathkern.approximation.record import Target
from mathkern.formats import Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.errors import FitError
from mathkern.remez.fitting import resolution
from mathkern.remez.grid import Grid
from mathkern.remez.problem import Function, Problem
from mathkern.remez.singularities import require_bounded
from mathkern.remez.values import order_at_origin, order_of_zero, precise_value

_NUDGE_BITS = 1100
"""A limit is taken closer than any float."""


class Goal:
    def __init__(self, function: Function, interval: tuple[float, float], target: Target) -> None:
        self.function, self.interval, self.target = function, interval, target
        self.value = cache(self._value)

    def _value(self, x: Real) -> Real:
        """The function, or its limit where it is like sin(x)/x at 0."""
        value = precise_value(self.function, mp.convert(x))
        if value is None:
            nudge = mp.ldexp(1 if x < self.interval[1] else -1, -_NUDGE_BITS)
            value = precise_value(self.function, mp.fadd(x, nudge, exact=True), _NUDGE_BITS)
        if value is None:
            raise FitError(f"the function has no real value at x = {float(x):.8g}")
        return value

    def ends(self, format: Format) -> list[float]:
        """The first and the last input. np.float32(np.pi) is above pi, but counts as that end."""
        real, ends = format.dtype.type, []
        for end, inward in zip(self.interval, (math.inf, -math.inf), strict=True):
            nearest = float(real(end))
            is_outside = (nearest - end) * inward < 0
            is_near = abs(nearest - end) <= abs(end) * format.epsilon
            if is_outside and not (is_near and precise_value(self.function, nearest) is not None):
                nearest = float(np.nextafter(real(nearest), real(inward)))
            ends.append(nearest)
        return ends

    def allowance(self, value: Real, format: Format) -> Real:
        """What a result may err by before its last rounding.

        That adds half an ULP, or half as much again if the error carries it into the next binade.
        """
        ulp = max(abs(value) * format.epsilon / 2, mp.mpf(format.min_subnormal))  # at the least
        return (self.target.allowed(abs(value), ulp) - ulp / 2) / 1.5

    @cached_property
    def landmarks(self) -> list[float]:
        """Points all over the interval, and more where the function is rough. It has no pole."""
        problem = Problem(
            self.function,
            self.interval,
            [0],
            error="absolute",
            resolution=resolution(self.interval),
        )
        with localcontext(Context(prec=64)):
            grid = Grid(problem, 48, thorough=True)
            require_bounded(grid)
        return sorted(set(map(float, grid.x)))

    def order(self, x: float, side: float, format: Format) -> int:
        """Of the zero that this float is the nearest to, seen from one side. 0 if it is none."""
        if not x:
            order = order_at_origin(self.function, side)
        else:
            order = order_of_zero(self.function, x, math.copysign(1024 * x * format.epsilon, side))
        return max(round(order), 0)

    def zeros(self, format: Format) -> list[float]:
        """The floats nearest to each zero, but for 0. An absolute target has no need of them."""
        low, high = self.ends(format)
        points = [low, *(x for x in self.landmarks if low < x < high), high]
        sizes = [abs(self.value(x)) for x in points]
        if self.target.absolute > max(sizes) * format.epsilon / 32:
            return []
        found = set()
        for i, size in enumerate(sizes):
            before, after = max(i - 1, 0), min(i + 1, len(points) - 1)
            lesser, greater = sorted((sizes[before], sizes[after]))
            if size <= lesser and size < 0.6 * greater and not points[before] <= 0 <= points[after]:
                found.add(self._least(points[before], points[after], format))
        return sorted(x for x in found if self.order(x, self._inward(x), format))

    def _inward(self, x: float) -> float:
        low, high = self.interval
        return 1 if x - low < high - x else -1

    def _least(self, low: float, high: float, format: Format) -> float:
        """The float where the function is least in size, if it first falls and then rises."""
        first, last = format.dtype.type(low), format.dtype.type(high)
        while first < last:
            middle = min(first + (last - first) / 2, np.nextafter(last, first))
            following = np.nextafter(middle, last)
            if abs(self.value(float(following))) > abs(self.value(float(middle))):
                last = middle
            else:
                first = following
        return float(first)
