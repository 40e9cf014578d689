"""One tail of a distribution, in a form that cannot underflow, and the results that it gives."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from mathkern.lanes import Lanes, Mask, floor, fma, scale, select
from mathkern.lanes.trees import map_leaves
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, select_pair
from mathkern.numerics.logarithm import log_pair


@dataclass(frozen=True)
class Tail:
    """exp(exponent) * factor. It is below 0.7, so 1 less it loses little."""

    exponent: HiLo
    """Its high part may be -inf."""
    factor: HiLo
    """Normal and below 2**32, or NaN."""
    density: Lanes
    """exp(exponent) times this is the size of the tail's derivative."""
    is_upper: Mask

    def where(self, mask: Mask, other: Tail) -> Tail:
        return map_leaves(partial(select, mask), self, other)  # type: ignore[no-any-return]

    def value(self) -> Lanes:
        """The exponential costs 0.15 ULP, and the product is rounded once."""
        format = self.density.format
        least = (format.min_exponent - format.precision - 32) * math.log(2)
        vanishes = self.exponent.hi < least  # computing an underflow is slower than choosing it
        y = exp_parts(select_pair(vanishes, HiLo.of(self.density.like(0.0)), self.exponent))
        head, factor = select(vanishes, 0.0, y.step.head), self.factor.normalize()
        product = fma(head, factor.hi, head * fma(factor.hi, y.excess, factor.lo))
        return scale(product, floor(y.step.n))

    def probability(self, upper: bool) -> Lanes:
        """The upper tail or the lower one."""
        value = self.value()
        return select(self._is(upper), value, 1 - value)

    def log_probability(self, upper: bool) -> Lanes:
        """Its logarithm, which has a small relative error beside 0 too."""
        value, is_this = self.value(), self._is(upper)
        rest = 1 - value
        complement = HiLo(rest, (1 - rest) - value)  # a true pair, even in WIDE lanes
        log = log_pair(select_pair(is_this, self.factor.normalize(), complement))
        exponent = select_pair(is_this, self.exponent, HiLo.of(value.like(0.0)))
        is_infinite = exponent.hi == -math.inf
        total = select(is_infinite, exponent.hi, (exponent + log).rounded())
        return select(value == value, -abs(total), value)

    def _is(self, upper: bool) -> Mask:
        return self.is_upper if upper else ~self.is_upper
