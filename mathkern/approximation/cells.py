"""A stretch of the interval, with the polynomial through the function's values at its nodes."""

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, arb_poly
from mpmath import mp

from mathkern.approximation.record import Target
from mathkern.approximation.sampling import Samples
from mathkern.formats import FLOAT64
from mathkern.remez.arithmetic import Floats

ARB_BITS = 512
"""The powers of x cancel by 80 bits on a cell, and by 53 more for each order of a zero."""
DEGREE = 30
MAX_ORDER = 13
"""A piece cannot follow a zero of a higher order."""
LEAST = FLOAT64.min_subnormal

SHARE = 32
"""A cell may use one part in so many of the allowed error."""
DIP = 8
"""Beside a double zero, the least node is over 25 times smaller than the next but one."""


@cache
def _shares(degree: int) -> tuple[Floats, Floats]:
    """Chebyshev's points on [0, 1], and a few between them, where an interpolant errs the most."""
    shares = np.array([float(mp.sinpi(k / mp.mpf(4 * degree)) ** 2) for k in range(2 * degree + 1)])
    return shares[::2], shares[1::2][np.linspace(0, degree - 1, 5).astype(int)]


class Noise(NamedTuple):
    """How far a function strays from any polynomial: by the larger of these."""

    relative: float = 0
    absolute: float = 0


class Cell:
    """The floats from `first` to `last`, which have one sign."""

    noise = Noise()

    def __init__(
        self, samples: Samples, target: Target, first: float, last: float, degree: int = DEGREE
    ) -> None:
        self.samples, self.target, self.first, self.last = samples, target, first, last
        self.touches_origin = min(abs(first), abs(last)) <= LEAST < last - first
        self.base = 0.0 if self.touches_origin else first
        nodes, checks = ((first + (last - first) * each).tolist() for each in _shares(degree))
        self.nodes: list[float] = sorted({*nodes[:-1], last} if degree else {first})
        self._checks: list[float] = checks
        samples([*self.nodes[1:-1], *checks])
        samples.verify(x for x in (first, last) if abs(x) != LEAST)
        self.values = [self._end(first, 1), *samples(self.nodes[1:-1]), self._end(last, -1)]
        self.values = self.values[: len(self.nodes)]
        self.sizes = abs(np.array(self.values, float))
        self.orders = (
            (self._order(0, 1), self._order(-1, -1)) if len(self.nodes) > degree else (0, 0)
        )
        """Of the zeros at the two ends."""
        # Floats seldom keep their digits up to a zero, so no value counts as less than a node's.
        self._floor: float = 0 if samples.is_precise else min(self.sizes[1:-1], default=0)

    @cached_property
    def polynomial(self) -> arb_poly:
        """In x - base. It meets a zero of order m at m adjacent floats, or has the factor x**m."""
        points, power = dict(zip(self.nodes, self.values, strict=True)), 0
        for end, side, order in zip((self.first, self.last), (1, -1), self.orders, strict=True):
            if order and abs(end) <= LEAST:
                power = order
                del points[end]
            elif order > 1:
                beside = [end + side * k * math.ulp(end) for k in range(1, order)]
                self.samples.verify(beside)
                points |= zip(beside, self.samples(beside), strict=True)
        offsets = [arb(x) - self.base for x in points]
        values = [y / t**power for t, y in zip(offsets, points.values(), strict=True)]
        return arb_poly.interpolate(offsets, values, "newton").left_shift(power)

    def worst(self) -> tuple[float, float]:
        """The sample that the polynomial misses the most, and by how many times its share.

        Every sample is a witness, so what an earlier look has seen cannot be lost.
        """
        x, excess = self._worst_of(self._checks)
        if excess > 1 and self.samples.is_precise:
            return x, excess
        return self._worst_of(self.samples.between(self.first, self.last) or [x])

    def miss(self, x: float) -> float:
        return abs(float(self.polynomial(arb(x) - self.base) - self.samples([x])[0]))

    @cached_property
    def largest_miss(self) -> float:
        return max(map(self.miss, self._checks))

    def size_at(self, x: float) -> float:
        return max(abs(float(self.samples([x])[0])), self._floor)

    def record_noise(self, worst: float) -> None:
        """A relative error for the large values, and an absolute one for the small ones."""
        share = min(2 * self._floor / (self.size_at(worst) or LEAST), 1)
        relative = self.largest_miss / (max(self.sizes) or LEAST)
        self.noise = Noise(relative, absolute=self.miss(worst) * share)

    def dip(self) -> int | None:
        """A node beside which the function may come much nearer to 0 than the nodes show."""
        if len(self.nodes) <= DEGREE:
            return None
        sizes, shares, (below, above) = self.sizes.copy(), _shares(DEGREE)[0], self.orders
        allowed = self.target.least(sizes)
        zeros_at_ends = [shares[1:-1]] * below + [1 - shares[1:-1]] * above
        sizes[1:-1] /= math.prod(zeros_at_ends)  # those are known, and no dips
        start, stop = bool(below), len(sizes) - bool(above)
        for i in range(start, stop):
            near = slice(max(i - 2, start), min(i + 3, stop))
            is_least = sizes[i] == min(sizes[near]) < max(sizes[near]) / DIP
            if is_least and allowed[i] < max(allowed[near]) / DIP:
                return i
        return None

    def _worst_of(self, points: list[float]) -> tuple[float, float]:
        values = self.samples(points)
        allowed = self.target.least(np.maximum(abs(np.array(values, float)), self._floor)).tolist()
        misses = [
            abs(float((self.polynomial(arb(x) - self.base) - y) / each))
            for x, y, each in zip(points, values, allowed, strict=True)
        ]
        return points[int(np.argmax(misses))], max(misses) * SHARE

    def _end(self, x: float, side: int) -> arb:
        return self.samples.limit(0.0, side) if abs(x) == LEAST else self.samples([x])[0]

    def _order(self, end: int, side: int) -> int:
        x = self.nodes[end] if abs(self.nodes[end]) > LEAST else 0.0
        is_zero = self.sizes[end] < self.sizes[end + side] / 1024 if x else self.values[end] == 0
        order = self.samples.order(x, side) if is_zero and self.last > self.first else 0
        return int(order) if order in range(MAX_ORDER + 1) else 0
