"""A user's function as its values at floats. Each is computed once, and kept for checking."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import IntEnum

from flint import arb
from mpmath import mp

from mathkern.approximation import callables
from mathkern.remez.arithmetic import Real
from mathkern.remez.errors import FitError
from mathkern.remez.expression import Expression
from mathkern.remez.problem import real_value
from mathkern.remez.values import precise_value

QUICK_BITS = 128
"""For mpmath. Beside a zero 53 of them cancel, and enough are left."""

_FLAT = 0.005
"""A zero or a pole of a lower order is none. log(x) beside 0 has one of -0.015."""


class Care(IntEnum):
    """How many bits mpmath gets. A value that agrees with its neighbours needs no more."""

    QUICK = 0
    WIDER = 1
    """Enough for x to show beside 1."""
    CERTAIN = 2
    """More and more, until the value stays the same."""


class Samples:
    def __init__(
        self,
        function: callables.AnyFunction,
        interval: tuple[float, float],
        report: Callable[[int], object],
    ) -> None:
        self._function, self._interval, self._report = function, interval, report
        low, high = interval
        self.scale = min(high - low, 1.0)
        """What "near 0" is measured by."""
        width = high - low if high - low < math.inf else 1.0
        start = low if low > -math.inf else min(high - width, 0)
        trial = [start + width * share for share in (1 / math.e, 0.5772, 0.9159)]
        self.is_precise = isinstance(function, Expression) or callables.is_precise(
            function, trial, width
        )
        """Whether the values have no noise."""
        self._takes_arrays = not self.is_precise and callables.takes_arrays(function, trial)
        self.points: list[float] = []
        """Where there are values, in order."""
        self._values: dict[float, arb] = {}
        self._faults: dict[float, Exception] = {}
        self._care: dict[float, Care] = {}
        if not self.is_precise and not self._takes_arrays:
            self(trial)  # what fails everywhere is refused at once

    def __call__(self, points: list[float]) -> list[arb]:
        """The values, with the limit where the function is like sin(x)/x at 0."""
        self.add(points)
        for x in points:
            if x not in self._values:
                self._keep(x, self.limit(x, 1 if x < self._interval[1] else -1))
                self._care[x] = Care.CERTAIN
        return [self._values[x] for x in points]

    def between(self, first: float, last: float) -> list[float]:
        return self.points[bisect_left(self.points, first) : bisect_right(self.points, last)]

    def add(self, points: list[float]) -> list[float]:
        """Sample these points, and return those where there is a value."""
        new = [x for x in dict.fromkeys(points) if x not in self._values and x not in self._faults]
        if new and self._takes_arrays:
            with suppress(Exception):  # Single calls then show where it fails.
                for x, y in zip(new, callables.on_array(self._function, new).tolist(), strict=True):
                    self._keep(x, y)
                self._report(len(new))
                new = []
        for x in new:
            self._sample(x)
        self.verify(x for x in new if x in self._faults)
        return [x for x in points if x in self._values]

    def verify(self, points: Iterable[float], care: Care = Care.CERTAIN) -> bool:
        """Compute these values again with more bits. Did that change any?"""
        changed = False
        for x in points if self.is_precise else ():
            if self._care.get(x, Care.QUICK) < care:
                self._care[x] = care
                before = self._values.get(x, arb(0))
                self._sample(x)
                after = self._values.get(x, before)
                changed |= abs(after - before) > abs(after) * 2.0**-64
        return changed

    def order(self, x: float, side: int) -> float:
        """The m for which the function grows like t**m at x + side*t: below 0 at a pole."""
        near, far = self._beside(x, side, 1 << 10, 1 << 18) or (arb(0), arb(0))
        if near == 0 or far == 0:
            return 0.0
        order = float(abs(far / near).log() / arb(256).log())
        return round(order) if abs(order - round(order)) < _FLAT else order

    def require_bounded(self, x: float, side: int) -> None:
        if self.order(x, side) < 0:
            raise FitError(
                f"the function has a pole at or very near x = {x:.8g}; keep it out of the interval"
            )

    def limit(self, x: float, side: int) -> arb:
        """The function's limit from one side, or its value if it does not jump there."""
        beside, value = self._beside(x, side, 1, 2), self._values.get(x)
        if value is not None and (not beside or _follows(value, *beside)):
            return value
        if not beside:
            fault = self._faults[x]
            raise FitError(f"{fault} at x = {x:.8g}") from fault.__cause__
        if value is None:
            self.require_bounded(x, side)
        return arb(0) if self.order(x, side) > 0 else 2 * beside[0] - beside[1]

    def jumps(self, x: float, side: int) -> bool:
        return self([x])[0] is not self.limit(x, side)

    def _beside(self, x: float, side: int, *steps: int) -> list[arb]:
        """The values so many tiny steps away, if all exist.

        Beside 0 the steps are longer where x**3/(exp(x) - 1) divides by zero in floats.
        """
        low, high = self._interval
        for step in [math.ulp(x)] if x else [self.scale * 2.0**-100, self.scale * 2.0**-50]:
            points = [x + side * count * step for count in steps]
            if low <= points[-1] <= high and self.add(points) == points:
                self.verify(points)
                return self(points)
        return []

    def _sample(self, x: float) -> None:
        try:
            if self.is_precise:
                care = self._care.get(x, Care.QUICK)
                evaluate = precise_value if care is Care.CERTAIN else real_value
                extra = 64 + max(-math.frexp(x)[1], 0) // 128 * 128 if care else 0
                with mp.workprec(QUICK_BITS + extra):
                    self._keep(x, evaluate(self._function, mp.mpf(x)))
            elif self._takes_arrays:
                self._keep(x, callables.on_array(self._function, [x]).item())
            else:
                self._keep(x, callables.on_float(self._function, x))
        except FitError as error:
            self._faults[x] = error
        except Exception as error:
            self._faults[x] = FitError(f"the function raises {type(error).__name__} ({error})")
            self._faults[x].__cause__ = error
        self._report(1)

    def _keep(self, x: float, y: Real) -> None:
        value = arb(math.nan if y is None else y).mid()
        if math.isfinite(value):
            if x not in self._values:
                insort(self.points, x)
            self._values[x] = value
        elif value.is_finite():
            self._faults[x] = FitError("the function is too large for float64")
        else:
            fault = "is infinite" if math.isinf(value) else "has no real value"
            self._faults[x] = FitError(f"the function {fault}")


def _follows(value: arb, nearest: arb, second: arb) -> bool:
    """Whether a value continues its two neighbours, as far as x**0.03 does at 0."""
    return bool(abs(value - nearest) <= 64 * abs(second - nearest) + abs(nearest) * 2.0**-50)
