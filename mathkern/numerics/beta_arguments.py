"""The arguments of the incomplete beta function, with nothing rounded away and nothing extreme."""

from __future__ import annotations

from dataclasses import dataclass, replace

from mathkern.lanes import Lanes, Mask, amend, clamp, maximum, minimum, power_of_two, scale, select
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum, select_pair

LARGEST_SHAPE = 2.0**400
"""Beyond this, a shape only scales the odds: the distribution is a gamma's, or a step."""

_TINY, _LIFT = 2.0**-870, 200.0
"""Below this a pair's low part nears underflow. So many binades bring every float back."""

_SMALL, _HUGE = 2.0**-600, 2.0**500
"""Two shapes below the one count by their ratio alone. Two above the other scale a logarithm."""

_WEIGHT = 2.0**100
"""Divided by this, the shapes have a sum, and a product with a logarithm, that are finite."""

_LEAST_ODDS = -700
"""Below 2 to this power, x times `LARGEST_SHAPE` is negligible, and a tail is a power of x."""


@dataclass(frozen=True)
class Shapes:
    """a and b, moved by powers of two to where no sum overflows and no low part underflows."""

    a: Lanes
    b: Lanes
    lift: Lanes
    """One shape is tiny and 2**lift too large. So is the lesser tail, which is in proportion."""
    weight: Lanes
    """Both are huge and this many times too small. So is the logarithm of the lesser tail."""

    @staticmethod
    def of(a: Lanes, b: Lanes, factor: float = 1.0) -> Shapes:
        """From positive finite numbers, times a power of two."""
        ordinary = Shapes(a * factor, b * factor, a.like(0.0), a.like(1.0))
        if not a.format.compensated:  # no float32 is extreme
            return ordinary
        least = minimum(a, b)
        are_small, are_huge = maximum(a, b) < _SMALL, least > _HUGE
        is_tiny = (least < _TINY) & ~are_small

        def moved() -> Shapes:
            lift, weight = (
                select(is_tiny, a.like(_LIFT), 0.0),
                select(are_huge, a.like(_WEIGHT), 1.0),
            )
            both = select(are_small, _HUGE * factor, factor / weight)
            factors = [both * power_of_two(select(shape == least, lift, 0.0)) for shape in (a, b)]
            return Shapes(a * factors[0], b * factors[1], lift, weight)

        return amend(ordinary, are_small | are_huge | is_tiny, moved, warns=False)

    def swapped(self, where: Mask) -> Shapes:
        return replace(self, a=select(where, self.b, self.a), b=select(where, self.a, self.b))

    def harmonic(self) -> Lanes:
        """h = a*b/(a + b). For large shapes, log(x/y) has the variance 1/h."""
        return minimum(self.a, self.b) * (maximum(self.a, self.b) / (self.a + self.b))


@dataclass(frozen=True)
class Point:
    """x strictly between 0 and 1, and y = 1 - x. The pairs are normalized."""

    x: HiLo
    y: HiLo
    offset: HiLo
    """a*y - b*x, which is a + b times the distance below the mean."""
    lift: Lanes
    """The lesser of x and y is tiny, and 2**lift too large."""

    @staticmethod
    def at(shapes: Shapes, x: Lanes) -> Point:
        a, b, y = shapes.a, shapes.b, ordered_sum(1.0, -x)
        ax, bx = exact_product(a, x), exact_product(b, x)
        first = exact_sum(a, -bx.hi)
        second = exact_sum(first.hi, -ax.hi)
        if not x.format.compensated:
            return Point(HiLo.of(x), y, second, x.like(0.0))
        # Beside the mean of huge shapes, even the low parts cancel.
        offset = exact_sum(first.lo, second.lo) - exact_sum(ax.lo, bx.lo) + second.hi
        lift = select(x * maximum(a + b, _HUGE) < _TINY * _HUGE, x.like(_LIFT), 0.0)
        return Point(HiLo.of(x * power_of_two(lift)), y, offset.normalize(), lift)

    @staticmethod
    def of_odds(shapes: Shapes, top: HiLo, bottom: Lanes, k: Lanes) -> Point:
        """Where x/y = 2**k * top/bottom, for top and bottom near 1 and up to `LARGEST_SHAPE`."""
        held = clamp(k, _LEAST_ODDS, -_LEAST_ODDS)
        top = top.scaled(power_of_two(minimum(held, 0.0)))
        bottom = scale(bottom, -maximum(held, 0.0))
        unit = HiLo.of(bottom.like(1.0)) / (top + bottom)
        x, y = top * unit, unit * bottom
        return Point(x, y, (y * shapes.a - x * shapes.b).normalize(), abs(k - held))

    def mirrored(self, where: Mask) -> Point:
        """The same point for swapped shapes."""
        x, y = select_pair(where, self.y, self.x), select_pair(where, self.x, self.y)
        return Point(x, y, select_pair(where, -self.offset, self.offset), self.lift)
