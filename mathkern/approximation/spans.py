"""Choosing the pieces and the degree.

The interval is cut at 0 and at each zero of the function. Then the span that needs the highest
degree is halved, again and again. A span's Chebyshev series tells that degree before any fit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from mpmath import mp
from numpy.polynomial import Polynomial
from numpy.polynomial.chebyshev import cheb2poly

from mathkern.approximation.goal import Goal
from mathkern.formats import Format
from mathkern.remez.arithmetic import Real, polynomial_at
from mathkern.remez.errors import FitError
from mathkern.remez.values import chebyshev_nodes, chebyshev_series, cut

COUNTS = (16, 32, 64, 128, 256)
"""Of pieces. One AVX-512 permute chooses from 16, and each doubling slows the look-ups."""
MAX_DEGREE = 16

_PAIR_COST = 6
"""What a coefficient costs as a pair, in degrees."""


@dataclass(frozen=True, eq=False)
class Span:
    """The floats from `first` to `last`, which have one sign."""

    goal: Goal
    format: Format
    first: float
    last: float
    anchors: tuple[float, ...]
    """0 and the function's zeros, where they are at its ends. Such a point must be the centre."""
    _degrees: dict[int, float] = field(default_factory=dict)

    @cached_property
    def centre(self) -> float:
        middle = float(self.format.dtype.type(self.first + (self.last - self.first) / 2))
        return self.anchors[0] if self.anchors else middle

    @property
    def interval(self) -> tuple[Real, Real]:
        """What is fitted. It stops short of an anchor, where the error may be 0/0."""
        low, high = mp.mpf(self.first), mp.mpf(self.last)
        gap = abs(self.centre) * self.format.epsilon / 4 or (high - low) * 2**-40
        if self.anchors:
            return (low + gap, high) if self.centre == low else (low, mp.mpf(self.centre) - gap)
        return low, high

    @cached_property
    def order(self) -> int:
        """Of the function's zero at the centre."""
        side = -1 if self.centre > self.first else 1
        return self.goal.order(self.centre, side, self.format) if self.anchors else 0

    @cached_property
    def known(self) -> list[Real]:
        """The coefficients that are not fitted: the value, and the others that nearly vanish."""
        value = self.goal.value(self.centre)
        if self.order and abs(value) < self.format.min_subnormal:
            return [mp.zero] * self.order
        if self.order <= 1:
            return [value]
        return [value, *mp.taylor(self.goal.function, self.centre, self.order - 1, chop=False)[1:]]

    def allowance(self, x: Real) -> Real:
        """As if a zero were just at the centre. Between two floats, it would make a spike."""
        value = self._fitted_part(x) if self.order else self.goal.value(x)
        return self.goal.allowance(value, self.format)

    def rounding_error(self, coefficients: Sequence[Real], pairs: int) -> Real:
        """A bound on what the kernel loses before its last rounding, as a share of the allowance.

        Each plain step of Horner's rule rounds once. Its last sum then passes through a low part,
        which rounds once for each pair.
        """
        worst = 0
        for x, allowance in self._nodes:
            t, total, lost, size = x - self.centre, 0, 0, 0.0
            for coefficient in reversed(coefficients[pairs:]):
                total = total * t + coefficient
                size = max(abs(total), self.format.min_normal)
                lost = lost * abs(t) + size
            worst = max(worst, (lost + pairs * size) * abs(t) ** pairs / allowance)
        return worst * self.format.epsilon / 2

    def degree(self, pairs: int) -> float:
        """The least that should do with so many coefficients as pairs, or infinity."""
        if pairs not in self._degrees:
            self._degrees[pairs] = self._least_degree(pairs)
        return self._degrees[pairs]

    def _least_degree(self, pairs: int) -> float:
        if self.first == self.last:
            return 0
        if not self._subtracts_exactly or pairs <= self.order or not self._coefficients:
            return math.inf
        # A fit makes up for most of the rounding of its coefficients.
        left = 0.95 - 1.2 * self.rounding_error(self._coefficients, pairs)
        return next((d for d, error in self._errors.items() if error <= left), math.inf)

    @cached_property
    def halves(self) -> tuple["Span", "Span"]:
        real = self.format.dtype.type
        start = max(
            real(cut(self.first, max((self.last, *self.anchors)))),
            np.nextafter(real(self.first), real(np.inf)),
        )
        end = float(np.nextafter(start, real(-np.inf)))
        below = tuple(x for x in self.anchors if x <= self.first)
        above = tuple(x for x in self.anchors if x > self.first)
        return (
            Span(self.goal, self.format, self.first, end, below),
            Span(self.goal, self.format, float(start), self.last, above),
        )

    @property
    def _subtracts_exactly(self) -> bool:
        """Whether x - centre is exact, by Sterbenz's lemma."""
        near, far = sorted((abs(self.first), abs(self.last)))
        is_near = not self.centre or far / 2 <= abs(self.centre) <= 2 * near
        return is_near and len(self.anchors) <= 1

    def _fitted_part(self, x: Real) -> Real:
        return self.goal.value(x) - polynomial_at(self.known, x - self.centre)

    @cached_property
    def _nodes(self) -> list[tuple[Real, Real]]:
        return [(x, self.allowance(x)) for x in chebyshev_nodes(*self.interval)]

    @cached_property
    def _series(self) -> list[Real]:
        """Of the fitted part, divided by its lowest power."""
        lowest = len(self.known)
        return chebyshev_series(
            [self._fitted_part(x) / (x - self.centre) ** lowest for x, _ in self._nodes]
        )

    @cached_property
    def _errors(self) -> dict[int, Real]:
        """By degree, about the error of the best fit, as a share of the allowance."""
        lowest, sizes = len(self.known), [abs(term) for term in self._series]
        gain = max(abs(x - self.centre) ** lowest / allowance for x, allowance in self._nodes)
        degrees = range(lowest - 1, MAX_DEGREE + 1)
        return {degree: gain * mp.fsum(sizes[degree + 1 - lowest :]) for degree in degrees}

    @cached_property
    def _coefficients(self) -> list[Real]:
        """Of the shortest part of the series that is accurate enough, if there is one."""
        degree = next((d for d, error in self._errors.items() if error < 1), None)
        if degree is None or degree < len(self.known):
            return [] if degree is None else self.known
        low, high = (end - self.centre for end in self.interval)
        powers = cheb2poly(np.array(self._series[: degree + 1 - len(self.known)], object))
        scaled = Polynomial(np.array([-(low + high), mp.mpf(2)], object) / (high - low))
        return [*self.known, *Polynomial(powers)(scaled).coef]


@dataclass(frozen=True)
class Plan:
    spans: list[Span]
    pairs: int
    """How many coefficients are pairs. They follow a result that falls far below its terms."""

    @property
    def worst(self) -> Span:
        """The span that needs the highest degree, and of those the widest that can be halved."""
        return max(self.spans, key=lambda span: (span.degree(self.pairs), span.last - span.first))

    @property
    def degree(self) -> float:
        return max(self.worst.degree(self.pairs), self.pairs)

    def refined(self, count: int) -> "Plan":
        plan = Plan(list(self.spans), self.pairs)
        while len(plan.spans) < count and (worst := plan.worst).first < worst.last:
            at = plan.spans.index(worst)
            plan.spans[at : at + 1] = worst.halves
        return plan


def plan(goal: Goal, format: Format) -> Plan:
    """The fewest pieces that need no more than `MAX_DEGREE`, and then the least work on each."""
    spans = _between_zeros(goal, format)
    fewest = 1 + max(span.order for span in spans)
    plans = [Plan(spans, pairs) for pairs in range(fewest, fewest + 3)]
    for count in (count for count in COUNTS if count >= len(spans)):
        plans = [each.refined(count) for each in plans]
        if possible := [each for each in plans if each.degree <= MAX_DEGREE]:
            return min(possible, key=lambda each: each.degree + _PAIR_COST * each.pairs)
    raise too_many_pieces(plans[-1].worst)


def too_many_pieces(span: Span) -> FitError:
    low, high = span.goal.interval
    if span.last - span.first < (high - low) * 2**-20:
        where = f"x = {span.centre if abs(span.centre) > (high - low) * 2**-40 else 0:.8g}"
        cause = f"the function is not smooth near {where}, or spans too many binades there"
    else:
        cause = "the function turns or grows too much"
    return FitError(
        f"{COUNTS[-1]} pieces do not reach the target in {span.format.name}: {cause}; narrow the "
        "interval, or give a looser or an absolute target"
    )


def _between_zeros(goal: Goal, format: Format) -> list[Span]:
    low, high = goal.ends(format)
    if low > high:
        raise FitError(f"there is no {format.name} in the interval")
    anchors = [x for x in sorted({0.0, *goal.zeros(format)}) if low <= x <= high]
    real, spans = format.dtype.type, []
    for first, following in pairwise([low, *(x for x in anchors if low < x < high), high]):
        last = high if following == high else float(np.nextafter(real(following), real(first)))
        ends = tuple(x for x in anchors if x in (first, following))
        spans.append(Span(goal, format, first, last, ends))
    return spans
