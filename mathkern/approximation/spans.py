"""From cells to pieces: choosing where they lie, their degree and their coefficients.

The span that needs the highest degree is halved, again and again. Its polynomial is its cell's,
shortened by dropping the last terms of its Chebyshev series, which is within a bit of minimax.
No BLAS or libm function is used, so that every machine makes the same choices.
"""

import heapq
import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, arb_poly
from mpmath import mp
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Chebyshev, Polynomial

from mathkern.approximation.cells import DEGREE, DIP, MAX_ORDER, Cell
from mathkern.approximation.record import Piece
from mathkern.approximation.survey import too_rough
from mathkern.formats import FLOAT64, Format
from mathkern.remez.arithmetic import Floats
from mathkern.remez.values import cut

MAX_DEGREE = 16

_FEWEST = 16
"""Of pieces. One AVX-512 permute chooses from so many, and each doubling slows the look-ups."""
_PAIR_COST = 6
"""What a coefficient costs as a pair, in degrees."""
_SLIGHT = 1 / 32
"""An error below this share of the allowance is not worth another term or another scale."""
_TERMS = DEGREE + 2 * MAX_ORDER
_POWERS = np.arange(MAX_DEGREE + 1)


class _Basis(NamedTuple):
    powers: Floats
    """Of a grid of points."""
    to_series: Floats
    """Row k holds the powers' shares of Chebyshev's polynomial k."""
    to_powers: Floats
    """Row k holds the powers of that polynomial."""


@cache
def _basis(low: int) -> _Basis:
    """For u from `low` to 1."""
    grid = [float(low + (1 - low) * mp.sinpi(k / mp.mpf(30)) ** 2) for k in range(16)]
    to_series, to_powers = np.zeros((2, _TERMS, _TERMS))
    for k in range(_TERMS):
        to_series[: k + 1, k] = Polynomial.basis(k).convert(kind=Chebyshev, domain=(low, 1)).coef
        to_powers[k, : k + 1] = Chebyshev.basis(k, (low, 1)).convert(kind=Polynomial).coef
    grid = [u or 2.0**-40 for u in grid]  # at a zero itself, no error is relative
    return _Basis(np.vander(grid, _TERMS, increasing=True), to_series, to_powers)


def _from_the_top(terms: Floats) -> Floats:
    """For each term, its sum with all that follow."""
    return np.cumsum(terms[..., ::-1], -1)[..., ::-1]


class Span:
    """The floats of one format from `first` to `last`, within a cell.

    Its polynomial is in u = (x - centre)/radius, and in units of the cell's largest value.
    """

    def __init__(
        self, cell: Cell, format: Format, first: float, last: float, orders: tuple[int, int]
    ) -> None:
        self.cell, self.format = cell, format
        self.first, self.last, self.orders = first, last, orders
        # Around a zero at an end, all terms have one sign, so the relative error stays small.
        anchors = [end for end, order in zip((first, last), orders, strict=True) if order]
        if cell.touches_origin and min(abs(first), abs(last)) <= format.min_subnormal:
            anchors = [0.0, *(end for end in anchors if abs(end) > format.min_subnormal)]
        middle = float(format.dtype.type(first + (last - first) / 2))
        self.centre = anchors[0] if anchors and first < last else middle
        self._radius = max(first - self.centre, last - self.centre, key=abs) or 1.0
        self._unit = max(cell.sizes) or format.min_normal
        self._exact = cell.polynomial(arb_poly([arb(self.centre) - cell.base, self._radius]))
        self._basis = _basis(0 if anchors else -1)
        self._kept = max(*orders, 1)
        """So many coefficients are Taylor's, and the rest are fitted."""
        self._scale, self._top = 1.0, 0
        self.degrees = np.full(MAX_DEGREE + 1, 0.0 if first == last else math.inf)
        """The least that will do, by the number of coefficients that are pairs."""
        if first < last and len(anchors) <= 1:
            self._find_degrees()

    @cached_property
    def halves(self) -> tuple["Span", "Span"]:
        real, (below, above) = self.format.dtype.type, self.orders
        middle = cut(self.first, self.last) if self.centre else (self.first + self.last) / 2
        start = max(real(middle), np.nextafter(real(self.first), real(np.inf)))
        end = float(np.nextafter(start, real(-np.inf)))
        return (
            Span(self.cell, self.format, self.first, end, (below, 0)),
            Span(self.cell, self.format, float(start), self.last, (0, above)),
        )

    def piece(self, pairs: int, degree: int) -> Piece:
        real, coefficients = self.format.dtype.type, []
        own, step = min(degree, self._top), arb(self._radius) * self._scale
        dropped = self._dropped(own).tolist() if own else [0.0]
        for k in range(degree + 1):
            exact = (self._exact[k] - arb(dropped[k]) * self._unit) / step**k if k <= own else 0.0
            hi = float(real(float(exact)))
            coefficients.append([hi, float(real(float(exact - hi)))] if k < pairs else [hi])
        return Piece(self.first, self.centre, coefficients, self._scale)

    def _find_degrees(self) -> None:
        powers, kept = self._basis.powers, self._kept
        terms = np.zeros(_TERMS + kept)
        terms[: len(self._exact)] = (self._exact * (1 / arb(self._unit))).coeffs()
        self._series = (self._basis.to_series * terms[kept:]).sum(1)
        allowance = self._allowance(self._least_sizes((powers * terms[:_TERMS]).sum(1)))
        gain = max(abs(powers[:, kept]) / allowance)
        # Noise makes the high powers huge on a wide span, and then these floats lose too much.
        lost = 32 * FLOAT64.epsilon * abs(terms[MAX_DEGREE:]).sum()
        tails = _from_the_top(abs(self._series)) + lost
        errors = np.append(np.full(kept - 1, math.inf), gain * tails)
        errors = errors[: MAX_DEGREE + 1]  # by degree, as shares of the allowance
        if not errors[-1] < 1:
            return
        self._top = min(int((errors > _SLIGHT).sum()), MAX_DEGREE)
        terms = (terms[: MAX_DEGREE + 1] - self._dropped(self._top)) * (self._top >= _POWERS)
        terms = powers[:, _POWERS] * terms
        out_of_range = self._range_error(terms, allowance)
        if out_of_range > _SLIGHT:
            self._scale = self._better_scale()
            out_of_range = self._range_error(terms, allowance)
        left = 0.95 - out_of_range - (self._rounding_errors(terms) / allowance[:, None]).max(0)
        meets = errors <= left[:, None]
        self.degrees = np.where(meets.any(1), meets.argmax(1), math.inf)

    def _dropped(self, degree: int) -> Floats:
        """By power, the terms of the series that a polynomial of this degree leaves out."""
        first = degree + 1 - self._kept
        dropped = (self._basis.to_powers[first:] * self._series[first:, None]).sum(0)
        return np.append(np.zeros(self._kept), dropped)[: MAX_DEGREE + 1]

    def _least_sizes(self, values: Floats) -> Floats:
        """The function's size at each point of the grid, or 0 where it may vanish close by.

        No cell ends at a zero that an absolute target covers in float64. But float32's ULP can be
        far above that target at the grid's points, and below it between them.
        """
        sizes, target = abs(values), self.cell.target
        if self.format is FLOAT64 or any(self.orders):
            return sizes
        near = sliding_window_view(np.pad(values, 2, "edge"), 5)
        may_vanish = (near.min(1) < 0) & (near.max(1) > 0) | (sizes < abs(near).max(1) / DIP)
        return np.where(may_vanish & target.is_absolute_at(sizes * self._unit), 0.0, sizes)

    def _allowance(self, sizes: Floats) -> Floats:
        """What a result may err by before its last rounding.

        That adds half an ULP, or half as much again if the error carries it into the next binade.
        A subnormal result also bears the rounding of the low parts, so it has less to spare.
        """
        target, noise = self.cell.target, self.cell.noise
        least = self.format.min_subnormal / self._unit
        ulp = np.maximum(sizes * self.format.epsilon / 2 - least, 0.3 * least)
        allowed = np.maximum(target.ulps * ulp, target.relative * sizes)
        allowance = (np.maximum(allowed, target.absolute / self._unit) - ulp / 2) / 1.5
        scatter = np.maximum(noise.relative * sizes, noise.absolute / self._unit)
        return np.asarray(np.maximum(allowance - scatter, scatter))

    def _rounding_errors(self, terms: Floats) -> Floats:
        """Bounds on what the kernel loses at each point of the grid, for each number of pairs.

        A plain step of Horner's rule rounds its coefficient and its sum. The last such sum then
        passes through a low part, which rounds once for each pair.
        """
        sums = abs(_from_the_top(terms))
        lost = _from_the_top(sums + abs(terms)) + _POWERS * sums
        near, far = sorted((abs(self.first), abs(self.last)))
        if self.centre and not far / 2 <= abs(self.centre) <= 2 * near:  # Sterbenz's lemma fails
            lost += abs((_POWERS * terms).sum(1, keepdims=True))
        return np.asarray(lost * self.format.epsilon / 2)

    def _range_error(self, terms: Floats, allowance: Floats) -> float:
        """The share of the allowance that coefficients and sums lose by underflow or overflow."""
        (step, exponent), (unit, shift) = map(math.frexp, (self._radius * self._scale, self._unit))
        steps = np.vander([step], MAX_DEGREE + 1, increasing=True)
        weights = abs(steps * self._basis.powers[:, _POWERS]) / unit

        def term_of(coefficient_exponent: int) -> Floats:
            """By point and power. The exponents are added apart, since they may be out of range."""
            return np.ldexp(weights, _POWERS * exponent - shift + coefficient_exponent)[:, 1:]

        least = term_of(self.format.min_exponent - self.format.fraction_bits)
        largest = term_of(self.format.max_exponent)
        sums = _from_the_top(abs(terms))[:, 1:]
        lost = np.where(sums > largest, math.inf, np.minimum(sums, least))
        return float(max(lost.sum(1) / allowance))

    def _better_scale(self) -> float:
        """One that keeps the coefficients near the function's size, or above it if that is tiny."""
        exponent = -math.frexp(self._radius)[1] - (5 if self._unit < 1 else -1)
        lowest = 0 if not self.centre and any(self.orders) else self.format.min_exponent
        return math.ldexp(1, min(max(exponent, lowest), self.format.max_exponent))


@dataclass
class Partition:
    spans: list[Span]
    pairs: int
    """How many coefficients are pairs. They follow a result that falls far below its terms."""

    def priority(self, span: Span) -> tuple[float, float, float, Span]:
        """First the span that needs the highest degree, and of those the widest."""
        return -span.degrees[self.pairs], span.first - span.last, span.first, span

    @property
    def degree(self) -> float:
        return max(self.pairs, *(span.degrees[self.pairs] for span in self.spans))

    def refine(self, count: int) -> None:
        queue = sorted(map(self.priority, self.spans))
        while len(queue) < count and (worst := queue[0][-1]).first < worst.last:
            heapq.heapreplace(queue, self.priority(worst.halves[0]))
            heapq.heappush(queue, self.priority(worst.halves[1]))
        self.spans = [span for *_, span in queue]


def pieces_of(
    cells: list[Cell], format: Format, most: int, varying: tuple[float, float]
) -> list[Piece]:
    """The fewest pieces that need no more than `MAX_DEGREE`, and then the least work on each."""
    spans = []
    for cell in cells:
        first, last = inner_floats(cell.first, cell.last, format)
        if first <= last:
            spans.append(Span(cell, format, first, last, cell.orders))
    order = max(max(span.orders) for span in spans)
    partitions = [Partition(spans, pairs) for pairs in sorted({1, order + 1, order + 2, order + 3})]
    count = max(_FEWEST, 1 << (len(spans) - 1).bit_length())
    while True:
        for partition in reversed(partitions):  # Fewer pairs cannot do what more cannot.
            partition.refine(count)
            if partition.degree > MAX_DEGREE:
                break
        best = min(partitions, key=lambda each: each.degree + _PAIR_COST * each.pairs)
        if best.degree <= MAX_DEGREE:
            spans = sorted(best.spans, key=lambda span: span.first)
            return [span.piece(best.pairs, int(best.degree)) for span in spans]
        if (count := 2 * count) > most:
            worst = partitions[-1].spans[0]
            raise too_rough(worst.first, worst.last, varying)


def inner_floats(low: float, high: float, format: Format) -> tuple[float, float]:
    """The first and the last float of a format in an interval."""
    real = format.dtype.type
    first, last = real(low), real(high)
    first = np.nextafter(first, real(np.inf)) if float(first) < low else first
    last = np.nextafter(last, real(-np.inf)) if float(last) > high else last
    return float(first), float(last)
