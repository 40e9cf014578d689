"""A problem sampled on points of its interval, which grow denser where the error peaks."""

from bisect import bisect_left
from collections.abc import Iterable
from decimal import Context, Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
from mpmath import mp

from mathkern.remez.arithmetic import Array, Real, largest, to_decimal, to_mpf
from mathkern.remez.errors import FitError
from mathkern.remez.exchange import peaks
from mathkern.remez.problem import Problem, real_value

_POINTS_PER_UNKNOWN = 8
_DENSE_POINTS = 1000
_ROUGH_SPOTS = 3
_ORDER = 8
_MAX_REFINEMENTS = 60
_MAX_POINTS = 8000
_NUDGE_BITS = 24
"""A limit is taken this many bits closer than a step."""


class Sample(NamedTuple):
    x: Decimal
    t: Decimal
    """x - centre."""
    value: Decimal
    """The function, less the fixed terms if the fit is a polynomial."""
    weight: Decimal
    fixed: Decimal
    """The fixed terms if the fit is rational."""
    numerator: list[Decimal]
    denominator: list[Decimal]


@cache
def _chebyshev_positions(count: int, steps: int) -> list[int]:
    with mp.workprec(96):
        return [
            int(mp.nint(steps * mp.sinpi(mp.mpf(i) / (2 * count)) ** 2)) for i in range(count + 1)
        ]


class Grid:
    """Coefficient vectors hold the numerator's free coefficients, then the denominator's."""

    def __init__(self, problem: Problem, digits: int, thorough: bool) -> None:
        self.problem, self._thorough = problem, thorough
        # mpmath's last bits depend on its backend. Far fewer digits are kept than are computed.
        self._kept = Context(prec=digits)
        self._resolution = Decimal(10) ** (12 - digits)
        self._bits = 4 * digits + 8 + problem.resolution
        self.steps = 1 << problem.resolution
        """A point is named by its position, from 0 to this."""
        with mp.workprec(self._bits):
            self.low, self.high = map(to_mpf, problem.interval)
            self._fixed = {power: to_mpf(c) for power, c in problem.fixed.items()}
        self._samples: dict[int, Sample] = {}
        self.coarse = _chebyshev_positions(_POINTS_PER_UNKNOWN * (problem.unknowns + 2), self.steps)
        self.add(self.coarse)
        if thorough:
            self._densify()

    def add(self, positions: Iterable[int]) -> None:
        self._samples |= {p: self.sample(p) for p in positions}
        if len(self._samples) > _MAX_POINTS:
            raise FitError(
                "the fit does not converge: the function oscillates or jumps too often; narrow "
                "the interval"
            )
        self.positions = sorted(self._samples)
        columns = zip(*(self._samples[p] for p in self.positions), strict=True)
        self.x, self.t, self.value, self.weight, self.fixed, self.numerator, self.denominator = (
            np.array(column, dtype=object) for column in columns
        )

    def rows(self, positions: Iterable[int]) -> list[int]:
        return [bisect_left(self.positions, position) for position in positions]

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
            tall = [i for i in peaks(errors) if 2 * abs(errors[i]) > worst]
            wanted = {p for i in tall for p in self._probes(errors, i, worst * tolerance)}
            if self._thorough:  # A parabola is no guide beside a jump or a cusp.
                wanted |= {
                    (self.positions[i] + self.positions[j]) // 2
                    for i in tall
                    for j in (i - 1, i + 1)
                    if 0 <= j < len(errors) and abs(errors[i] - errors[j]) > worst * tolerance
                }
            if wanted <= self._samples.keys():
                break
            self.add(wanted)
        return worst

    @property
    def noise(self) -> Decimal:
        """Errors below this are lost in the digits that were dropped."""
        return largest(self.weight * self.value) * self._resolution

    def _densify(self) -> None:
        """Add many points, and more wherever the function may do something between them."""
        dense = _chebyshev_positions(_DENSE_POINTS, self.steps)
        # sqrt makes the error swing fast at an end.
        near = [self.steps >> k for k in range(12, self.problem.resolution)]
        self.add([*dense, *near, *(self.steps - position for position in near)])
        roughness = self._roughness(dense)
        for peak in sorted(peaks(roughness), key=lambda i: -roughness[i])[:_ROUGH_SPOTS]:
            self.add(self._zoom(dense[peak], dense[peak + _ORDER]))

    def _roughness(self, positions: list[int]) -> Array:
        """High differences hide what is smooth, so that even a faint pole or kink stands out."""
        values = np.array([self.sample(p).value for p in positions], dtype=object)
        noise = largest(values) * self._resolution
        return np.array([d if d > noise else 0 for d in abs(np.diff(values, _ORDER))], dtype=object)

    def _zoom(self, first: int, last: int) -> list[int]:
        """Points around the roughest spot of a window, as close as it takes to look smooth."""
        before = Decimal(0)
        while True:
            step = max((last - first) // (4 * _ORDER), 1)
            window = list(range(first, last + 1, step))
            roughness = self._roughness(window)
            # Each zoom divides a smooth function's differences by 4**_ORDER.
            if step == 1 or largest(roughness) * 2**_ORDER <= before:
                return window if before else []
            at, before = int(roughness.argmax()), largest(roughness)
            first, last = window[at], window[at + _ORDER]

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

    def sample(self, position: int) -> Sample:
        if position in self._samples:
            return self._samples[position]
        nudge = self.problem.resolution + _NUDGE_BITS
        with mp.workprec(self._bits):
            width = self.high - self.low
            x = (self.low * (self.steps - position) + self.high * position) / self.steps
            binades_down = min(mp.mag(width) - mp.mag(x), nudge) if x else 0
        # Formulas such as (exp(x) - 1 - x) / x**2 cancel near 0, so each binade gets four more
        # bits. They come in 64s, since mpmath computes its constants again for each precision.
        with mp.workprec(self._bits + max(binades_down // 16, 0) * 64):
            found = self._evaluate(x)
        if found is None:  # Take the limit, from inside the interval.
            with mp.workprec(self._bits + 12 * nudge):
                x += mp.ldexp(width, -nudge) * (-1 if position == self.steps else 1)
                found = self._evaluate(x)
        if found is None:
            raise self._undefined(x)
        return found

    def _undefined(self, x: Real) -> FitError:
        where = f"x = {mp.nstr(mp.chop(x, (self.high - self.low) / self.steps), 8)}"
        if real_value(self.problem.function, x) is None:
            return FitError(f"the function has no real value at {where}; narrow the interval")
        if self.problem.weight:
            return FitError(f"the weight has no real value at {where}")
        return FitError(f"the function is 0 or underflows at {where}, so use the absolute error")

    def _evaluate(self, x: Real) -> Sample | None:
        problem = self.problem
        if not (point := problem.value_and_weight(x)):
            return None
        t = x - problem.centre if problem.centre else x
        value, weight = point
        fixed = mp.fsum(c * t**k for k, c in self._fixed.items())
        if not problem.is_rational:  # Subtract before digits are dropped.
            cancels = abs(value - fixed) < mp.ldexp(abs(value), 16 - mp.prec)
            value, fixed = 0 if cancels else value - fixed, 0
        at = to_decimal(t)
        return Sample(
            to_decimal(x) if problem.centre else at,
            at,
            self._kept.plus(to_decimal(value)),
            self._kept.plus(to_decimal(weight)),
            to_decimal(fixed),
            [at**k if k else Decimal(1) for k in problem.powers],
            [at**k if k else Decimal(1) for k in problem.denominator],
        )
