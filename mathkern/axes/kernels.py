"""The mathematics. Every sum is exact, in fixed point, so the order of its terms cannot matter.

Errors are relative and in units of ε, the format's epsilon. One ε is at most 2 ULP.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, cast

from mathkern.formats import FLOAT64
from mathkern.lanes import (
    Bits,
    Lanes,
    Mask,
    convert,
    copysign,
    decompose,
    floor,
    fma,
    is_finite,
    is_nan,
    maximum,
    minimum,
    scale,
    select,
    to_float,
)
from mathkern.numerics.exponential import Exponential, exp_parts, nearest_step
from mathkern.numerics.hilo import HiLo, exact_sum, ordered_fma, select_pair
from mathkern.numerics.logarithm import DATA, half_log1p, log_pair
from mathkern.operation import Operation, always

if TYPE_CHECKING:
    from mathkern.axes.rows import Row, State

_NEGLIGIBLE = 80.0
"""exp(-80) is normal in float32, and 2**38 such terms are still far below an ULP of 1."""

_ANY = Operation("")
WARNINGS = {
    "softmax": replace(_ANY, underflows=always),
    "log_softmax": replace(_ANY, underflows=always),
    "logsumexp": replace(_ANY, underflows=lambda top, second: top == 0),
    "weighted_logsumexp": replace(_ANY, pole=always),
}


def softmax(row: Row) -> None:
    """exp(x) / sum(exp(x)), with both scaled so that the largest term is about 1.

    The exponentials and so their sum err by 0.56 ε each. With the last rounding that is 2.8 ULP.
    """
    top = _largest(row)
    powers = _Powers.below(top).spread(row)

    def term(x: Lanes) -> HiLo:
        power = powers.rounded(x)
        if row.can_keep:
            row.keep(power)
        return HiLo.of(power)

    total = _sum(row, term)
    share = HiLo.of(total.hi.like(1.0)) / total
    hi = convert(share.hi, top.format)
    lo = convert((share.hi - convert(hi, FLOAT64)) + share.lo, top.format)
    hi, lo = row.spread(select(is_finite(top), hi, math.nan)), row.spread(lo)

    def result(x: Lanes) -> Lanes:
        power = row.kept() if row.can_keep else powers.rounded(x)
        return fma(power, hi, power * lo)

    row.write_each(result, top)


def log_softmax(row: Row) -> None:
    """(x - top) - log(sum(exp(x - top))), in which nothing cancels.

    The logarithm errs by 1.2 ULP, and each of three roundings by 0.5.
    """
    top, second = _two_largest(row)
    excess = convert(_log_of_sum(row, top, second).rounded(), top.format)
    shift, excess = row.spread(top), row.spread(excess)
    row.write_each(lambda x: (x - shift) - excess, top, second)


def logsumexp(row: Row) -> None:
    """top + log(sum(exp(x - top))).

    The logarithm errs by 1.2 ULP, and is at most twice the bound's scale. Rounding adds 0.5.
    """
    top, second = _two_largest(row)
    excess = _log_of_sum(row, top, second)
    total = exact_sum(convert(top, FLOAT64), excess.hi).plus_small(excess.lo).rounded()
    sign = select(is_nan(top), top, select(top == -math.inf, top.like(0.0), 1.0))
    row.write([select(is_finite(top), convert(total, top.format), top), sign], top, second)


def weighted_logsumexp(row: Row) -> None:
    """top + k*log(2) + log|sum(b * exp(x - top) / 2**k)|, with k from the largest term.

    A term errs by 1.1 ε, and so does a sum in which nothing cancels: 2.2 ULP of 1, and 0.5 more.
    """

    def counted(x: Lanes, b: Lanes) -> Lanes:
        return select(is_nan(b), b, select(b == 0, -math.inf, x))

    top = _largest(row, counted)
    shift = row.spread(top)

    def term(x: Lanes, b: Lanes) -> Lanes:
        """At an infinite top, only the sign of its own terms is of use."""
        gap = exact_sum(counted(x, b), -shift)
        power = select(x == shift, 1.0, select(is_finite(gap.hi), exp_parts(gap).rounded(), 0.0))
        return select(x > -math.inf, b, 0.0) * power

    def signed_extremes(x: Lanes, b: Lanes) -> State:
        return (value := term(x, b)), -value

    zero = row.constant(0.0)
    above, below = row.fold((zero, zero), signed_extremes, lambda a, b: tuple(map(maximum, a, b)))
    largest = maximum(above, below)
    k = select(is_finite(largest) & (largest > 0), decompose(largest)[0] + 1, 0.0)
    down = row.spread(-k)
    total = _sum(row, lambda x, b: HiLo.of(scale(term(x, b), down)))

    # Infinities of both signs leave no sum.
    is_infinite = (top == math.inf) | (largest == math.inf)
    gain, loss = (select((top == math.inf) & (x > 0), math.inf, x) for x in (above, below))
    value = select(is_infinite, convert(gain - loss, FLOAT64), total.hi)
    value = select(is_nan(top), math.nan, value)
    size = log_pair(select_pair(total.hi < 0, -total, total))
    size = _plus(size, HiLo.constant(size.hi, DATA["ln2"][FLOAT64]) * convert(k, FLOAT64))
    result = _plus(size, HiLo.of(convert(top, FLOAT64))).rounded()
    result = select(value == 0, -math.inf, select(is_finite(value), result, abs(value)))
    sign = select(abs(value) > 0, copysign(1.0, value), value)
    if row.variant.outputs == 1:
        result = select(value < 0, math.nan, result)
    row.write([result, sign], top, largest)


def _largest(row: Row, key: Callable[..., Lanes] = lambda x: x) -> Lanes:
    start = (row.constant(-math.inf),)
    (top,) = row.fold(start, lambda *inputs: (key(*inputs),), lambda a, b: (_larger(*a, *b),))
    return cast(Lanes, top + 0.0)  # either zero may have come first


def _two_largest(row: Row) -> tuple[Lanes, Lanes]:
    def merge(a: State, b: State) -> State:
        return _larger(a[0], b[0]), maximum(maximum(a[1], b[1]), minimum(a[0], b[0]))

    lowest = row.constant(-math.inf)
    top, second = row.fold((lowest, lowest), lambda x: (x, lowest), merge)
    return top + 0.0, second + 0.0


def _larger(a: Lanes, b: Lanes) -> Lanes:
    """It passes on a NaN from either side."""
    return select(is_nan(b), b, maximum(a, b))


@dataclass(frozen=True)
class _Powers:
    """exp(x - shift) / 2**k for x up to some top, where it is between 0.47 and 0.96.

    A rounded x - top would need a low part. So the shift is zero, unless the top is so large that
    its difference from every x that matters is exact.
    """

    shift: Lanes
    k: Lanes
    top: Lanes

    @staticmethod
    def below(top: Lanes) -> _Powers:
        shift = select(abs(top) < 2 * _reach(top), 0.0, top)
        return _Powers(shift, floor(nearest_step(top - shift).n) + 1, top - shift)

    def spread(self, row: Row) -> _Powers:
        return _Powers(row.spread(self.shift), row.spread(self.k), row.spread(self.top))

    def rounded(self, x: Lanes) -> Lanes:
        parts, is_near = self._parts(x, _reach(x))
        return select(is_near, parts.rounded(), 0.0)

    def unrounded(self, x: Lanes) -> HiLo:
        """A term that no sum would notice is zero. In float32, the low part is left out."""
        parts, is_near = self._parts(x, _NEGLIGIBLE)
        head = select(is_near, parts.step.scaled_head(), 0.0)
        power = ordered_fma(head, parts.excess, head)
        return power if x.format is FLOAT64 else HiLo.of(power.hi)

    def _parts(self, x: Lanes, reach: float) -> tuple[Exponential, Mask]:
        """A lane that is out of reach, such as a masked one, takes no rare path."""
        is_near = x - self.shift > self.top - reach
        return exp_parts(select(is_near, x - self.shift, self.top)).over(self.k), is_near


def _reach(x: Lanes) -> float:
    """exp(-reach) rounds to zero."""
    return 1 - math.log(x.format.min_subnormal)


def _log_of_sum(row: Row, top: Lanes, second: Lanes) -> HiLo:
    """log1p(sum(exp(x - top)) - 1), in float64.

    The terms are scaled by the second largest, and the top is held down to that and taken out
    again. So the rest keep their digits however small they are. They err by 0.56 ε in float32. In
    float64 they stay unrounded, and err by 0.3 ε with their factor.
    """
    powers = _Powers.below(second)
    limit, spread = row.spread(second), powers.spread(row)
    total = _sum(row, lambda x: spread.unrounded(minimum(x, limit)))
    own = powers.unrounded(second)
    own = HiLo(convert(own.hi, FLOAT64), total.lo.nothing() if own.lo.absent else own.lo)
    top, second, shift, k = (convert(x, FLOAT64) for x in (top, second, powers.shift, powers.k))
    is_near = second - top > -_reach(top) - math.log(2.0**64)
    factor = exp_parts(select_pair(is_near, exact_sum(shift, -top), HiLo.of(top.like(0.0))))
    rest, exponent = factor.mantissa * _plus(total, -own), floor(factor.step.n) + k
    hi, lo = (select(is_near, scale(x, exponent), 0.0) for x in (rest.hi, rest.lo))
    s, tail = half_log1p(hi, lo)
    large = log_pair(exact_sum(hi, 1.0).plus_small(lo))
    return select_pair(hi < 0.25, HiLo(s + s, tail, normalized=False), large)


def _sum(row: Row, term: Callable[..., HiLo]) -> HiLo:
    """The sum of terms within ±1, in float64. Each is dealt out to integers on ever finer grids."""
    step = row.grid_bits(row.constant(0.0)) << FLOAT64.fraction_bits  # in the exponent's field
    coarsest = step.as_float().like(FLOAT64.shifter).bits
    shifters = [(coarsest - step * (k + 1)).as_float() for k in range(row.variant.levels)]

    def deal(*inputs: Lanes) -> State:
        value = term(*inputs)
        rest, lo, pieces = convert(value.hi, FLOAT64), value.lo, []
        for shifter in shifters:
            shifted = rest + shifter
            pieces.append(shifted.bits - shifter.bits)
            rest = rest - (shifted - shifter)
            rest, lo = (rest if lo.absent else rest + lo), lo.nothing()
        return tuple(pieces)

    zeros = (coarsest.like(0),) * len(shifters)
    sums = row.fold(zeros, deal, lambda a, b: tuple(map(Bits.__add__, a, b)))
    step = row.grid_bits(sums[0]) << FLOAT64.fraction_bits

    def worth(level: int, whole: Bits) -> HiLo:
        unit = (whole.as_float().like(1.0).bits - step * (level + 1)).as_float()
        high, low = to_float(whole.shift_signed(32)), to_float(whole & 0xFFFFFFFF)
        return exact_sum(high * 2.0**32, low).scaled(unit)

    return reduce(_plus, map(worth, range(len(sums)), sums))


def _plus(a: HiLo, b: HiLo) -> HiLo:
    total = exact_sum(a.hi, b.hi)
    return exact_sum(total.hi, total.lo + (a.lo + b.lo))
