"""A problem sampled on points of its interval, which grow denser where the error peaks."""

from collections.abc import Iterable
from decimal import Context, Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
from mpmath import mp

from mathkern.remez.arithmetic import Array, Real, largest, to_decimal, to_mpf
from mathkern.remez.exchange import peaks
from mathkern.remez.problem import FitError, Function, Problem

STEPS = 1 << 56
"""A point is named by its position, from 0 to STEPS."""
_MAX_REFINEMENTS = 60
_NUDGE_BITS = 80


class Sample(NamedTuple):
    x: Decimal
    value: Decimal
    weight: Decimal
    fixed: Decimal
    numerator: list[Decimal]
    denominator: list[Decimal]


@cache
def chebyshev_positions(count: int) -> list[int]:
    with mp.workprec(96):
        return [
            int(mp.nint(STEPS * mp.sinpi(mp.mpf(i) / (2 * count)) ** 2)) for i in range(count + 1)
        ]


def real_value(function: Function, x: Real) -> Real | None:
    """function(x), or None where that is not a finite real number."""
    try:
        value = to_mpf(function(x))
    except FitError:
        raise
    except (ZeroDivisionError, ValueError):  # how mpmath reports a pole
        return None
    return value.real if mp.isfinite(value) and not value.imag else None


class Grid:
    """Coefficient vectors hold the numerator's free coefficients, then the denominator's."""

    def __init__(self, problem: Problem, digits: int, points: int) -> None:
        self.problem = problem
        # mpmath's last bits depend on its backend. Far fewer digits are kept than are computed.
        self._kept = Context(prec=digits)
        self._bits = 4 * digits + 64
        with mp.workprec(self._bits):
            self.low, self.high = map(to_mpf, problem.interval)
            self._fixed = {power: to_decimal(c) for power, c in problem.fixed.items()}
        self._samples: dict[int, Sample] = {}
        self.add(chebyshev_positions(points))

    def add(self, positions: Iterable[int]) -> None:
        self._samples |= {p: self._sample(p) for p in positions if p not in self._samples}
        self.positions = sorted(self._samples)
        columns = zip(*(self._samples[p] for p in self.positions), strict=True)
        self.x, self.value, self.weight, self.fixed, self.numerator, self.denominator = (
            np.array(column, dtype=object) for column in columns
        )

    def fraction(self, coefficients: Array) -> tuple[Array, Array]:
        """The numerator and the denominator at each point."""
        n = len(self.problem.powers)
        return (
            self.fixed + self.numerator @ coefficients[:n],
            self.denominator @ np.append(1, coefficients[n:]),
        )

    def errors(self, coefficients: Array) -> Array:
        p, q = self.fraction(coefficients)
        return np.asarray(self.weight * (p / q - self.value))

    def jacobian(self, coefficients: Array, quotient: Array | None = None) -> Array:
        """The errors' derivatives, with `quotient` standing in for the approximation if given."""
        p, q = self.fraction(coefficients)
        quotient = p / q if quotient is None else quotient
        terms = np.hstack([self.numerator, -quotient[:, None] * self.denominator[:, 1:]])
        return np.asarray(terms * (self.weight / q)[:, None])

    def refine(self, coefficients: Array, tolerance: Decimal) -> Decimal:
        """The largest error, after sampling each high peak to within `tolerance` of its top."""
        for _ in range(_MAX_REFINEMENTS):
            errors = self.errors(coefficients)
            worst = largest(errors)
            if worst <= self.noise:
                break
            tall = (i for i in peaks(errors) if 2 * abs(errors[i]) > worst)
            wanted = {p for i in tall for p in self._probes(errors, i, worst * tolerance)}
            if wanted <= self._samples.keys():
                break
            self.add(wanted)
        return worst

    @property
    def noise(self) -> Decimal:
        """Errors below this are lost in the digits that were dropped."""
        return largest(self.weight * self.value).scaleb(12 - self._kept.prec)

    def _probes(self, errors: Array, peak: int, slack: Decimal) -> list[int]:
        """Where to look next: the vertex of the parabola through the points around a peak."""
        middle = min(max(peak, 1), len(errors) - 2)
        a, b, c = self.positions[middle - 1 : middle + 2]
        ya, yb, yc = errors[middle - 1 : middle + 2] * (1 if errors[peak] > 0 else -1)
        slope = (yb - ya) / (b - a)
        bend = (slope - (yc - yb) / (c - b)) / (c - a)
        if bend <= 0:
            return []
        vertex = int((a + b + slope / bend) / 2)
        if not a < vertex < c or bend * (c - a) ** 2 <= slack:
            return []
        # Close neighbours make the next parabola a local one.
        reach = max(abs(vertex - b) // 8, int((slack / bend).sqrt() / 4), 1)
        return [p for p in (vertex - reach, vertex, vertex + reach) if a < p < c]

    def _sample(self, position: int) -> Sample:
        with mp.workprec(self._bits):
            width = self.high - self.low
            x = (self.low * (STEPS - position) + self.high * position) / STEPS
            # Formulas such as (exp(x) - 1 - x) / x**2 cancel near 0.
            cancelled = min(mp.mag(width) - mp.mag(x), _NUDGE_BITS) // 16 * 64 if x else 0
        with mp.workprec(self._bits + max(cancelled, 0)):
            found = self._evaluate(x)
        if found is None:  # Take the limit, from inside the interval.
            with mp.workprec(self._bits + 12 * _NUDGE_BITS):
                x += mp.ldexp(width, -_NUDGE_BITS) * (-1 if position == STEPS else 1)
                found = self._evaluate(x)
        if found is None:
            raise FitError(f"the function or its weight has no real value at x = {mp.nstr(x, 8)}")
        at, value, weight = found
        powers = {k: at**k if k else Decimal(1) for k in self._powers}
        return Sample(
            at,
            value,
            weight,
            sum((c * powers[k] for k, c in self._fixed.items()), Decimal(0)),
            [powers[k] for k in self.problem.powers],
            [powers[k] for k in self.problem.denominator],
        )

    @property
    def _powers(self) -> set[int]:
        return {*self.problem.powers, *self.problem.fixed, *self.problem.denominator}

    def _evaluate(self, x: Real) -> tuple[Decimal, Decimal, Decimal] | None:
        """x, the function and the weight, if all are defined."""
        problem = self.problem
        value = real_value(problem.function, x)
        if value is None or (not x and min(problem.denominator) > 0):
            return None
        if problem.weight:
            weight = real_value(problem.weight, x)
        else:
            weight = 1 if problem.error == "absolute" else 1 / value if value else None
        if weight is None:
            return None
        keep = self._kept.plus
        return to_decimal(x), keep(to_decimal(value)), keep(to_decimal(weight))
