"""Finding the poles and zeros that leave a problem without an answer."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_poly

from mathkern.remez.errors import FitError
from mathkern.remez.exchange import peaks
from mathkern.remez.grid import Grid, Sample

_FLAT = Decimal("1.01")
_MAX_PEAKS = 8
_GROWTH_LEVELS = 12
_ROOT_BITS = 128


def require_bounded(grid: Grid) -> None:
    """Refuse a problem whose error is infinite somewhere, whatever the coefficients."""
    problem = grid.problem
    lowest = min(problem.powers)

    def weighted_term(sample: Sample) -> Decimal:
        return sample.weight * sample.t**lowest if lowest else sample.weight

    def weighted_rest(sample: Sample) -> Decimal:
        return sample.weight * (sample.value - sample.fixed)

    if not grid.weight.any():
        raise FitError("the weight is 0 everywhere")
    if not problem.weight and (where := _blow_up(grid, lambda sample: sample.value)):
        raise FitError(f"the function has a pole at or very near x = {where}")
    if where := _blow_up(grid, weighted_term) or _blow_up(grid, weighted_rest):
        if problem.weight:
            raise FitError(f"the function or its weight has a pole at or very near x = {where}")
        raise FitError(
            f"the function has a zero at or very near x = {where}, where the relative error is "
            "unbounded; use the absolute error, or put the centre there"
        )


def _blow_up(grid: Grid, measure: Callable[[Sample], Decimal]) -> str | None:
    """Where |measure| is unbounded: it keeps growing as the bracket of a peak is halved."""

    @cache
    def height(position: int) -> Decimal:
        return abs(measure(grid.sample(position)))

    def is_steep(top: int, sides: set[int]) -> bool:
        return min(map(height, sides)) * _FLAT < height(top)

    heights = np.array([height(position) for position in grid.positions], dtype=object)
    for peak in sorted(peaks(heights), key=lambda i: -heights[i])[:_MAX_PEAKS]:
        top = grid.positions[peak]
        sides = set(grid.positions[max(peak - 1, 0) : peak + 2]) - {top}
        while is_steep(top, sides) and (halves := _midpoints(top, sides)):
            points = sorted({top, *sides, *halves})
            top = max(top, *halves, key=height)
            at = points.index(top)
            sides = set(points[max(at - 1, 0) : at + 2]) - {top}
        if is_steep(top, sides):
            # A jump is not flat either, but its sides stop growing.
            side = max(sides, key=height)
            afar = min(max(top + ((side - top) << _GROWTH_LEVELS), 0), grid.steps)
            if height(side) > height(afar) * _FLAT:
                x, step = grid.sample(top).x, abs(grid.sample(side).x - grid.sample(top).x)
                is_zero = abs(x) <= 4 * step and grid.low <= 0 <= grid.high
                return "0" if is_zero else f"{float(x):.8g}"
    return None


def _midpoints(top: int, sides: set[int]) -> list[int]:
    return [(top + side) // 2 for side in sorted(sides) if abs(top - side) > 1]


def root_between(terms: Mapping[int, Fraction], low: Fraction, high: Fraction) -> float | None:
    """The last root of a polynomial in [low, high]. None is a proof that there is no root."""

    def exact(x: Fraction) -> fmpq:
        return fmpq(*x.as_integer_ratio())

    polynomial = fmpq_poly([exact(terms.get(k, Fraction())) for k in range(max(terms) + 1)])
    with ctx.workprec(_ROOT_BITS):
        found: Any = polynomial.complex_roots()  # its stub leaves out the multiplicities
        roots = (root.real for root, _ in found if root.imag == 0)
        # A ball that overlaps an end is neither below it nor above it.
        inside = (x for x in roots if not (x < arb(exact(low)) or x > arb(exact(high))))
        return max(map(float, inside), default=None)
