"""The mathematics. Every sum is exact, in fixed point, so the order of its terms cannot matter.

Errors are relative and in units of ε, the format's epsilon. One ε is at most 2 ULP.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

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
    split,
    to_float,
)
from mathkern.numerics.exponential import Exponential, exp_parts, nearest_step
from mathkern.numerics.hilo import HiLo, exact_sum, ordered_fma, select_pair
from mathkern.numerics.logarithm import extended_log, half_log1p, log_pair
from mathkern.operation import Operation, always

if TYPE_CHECKING:
    from mathkern.axes.rows import RowGroup

_NEGLIGIBLE = 80.0
"""exp(-80) is normal in float32, and 2**38 such terms are still far below an ULP of 1."""

_LOG_OF_MOST_TERMS = math.log(2.0**64)
_LN2 = math.log(2)

WARNINGS = {
    "softmax": Operation("", underflows=always),
    "log_softmax": Operation("", underflows=always),
    "logsumexp": Operation("", underflows=lambda top, second: top == 0),
    "weighted_logsumexp": Operation("", pole=always, underflows=lambda _, lead: lead > _NEGLIGIBLE),
}


def softmax(rows: RowGroup) -> None:
    """exp(x) / sum(exp(x)), with both scaled so that the largest term is about 1.

    The exponentials and so their sum err by 0.56 ε each. With the last rounding that is 2.8 ULP.
    """
    top = rows.fold(rows.constant(-math.inf), lambda x: x, _larger) + 0.0  # of two zeros, +0
    powers = _Powers.below(top)

    def term(x: Lanes, powers: _Powers) -> HiLo:
        power = powers.rounded(x)
        if rows.can_keep:
            rows.keep(power)
        return HiLo.of(power)

    def result(x: Lanes, powers: _Powers, hi: Lanes, lo: Lanes) -> Lanes:
        power = rows.kept() if rows.can_keep else powers.rounded(x)
        return fma(power, hi, power * lo)

    total = _sum(rows, term, powers)
    share = HiLo.of(total.hi.like(1.0)) / total
    hi = convert(share.hi, top.format)
    lo = convert((share.hi - convert(hi, FLOAT64)) + share.lo, top.format)
    rows.write_each(result, (powers, select(is_finite(top), hi, math.nan), lo), top)


def log_softmax(rows: RowGroup) -> None:
    """(x - top) - log(sum(exp(x - top))), in which nothing cancels.

    The logarithm errs by 1.2 ULP, and each of three roundings by 0.5.
    """
    top, second = _two_largest(rows)
    excess = convert(_log_of_sum(rows, top, second).rounded(), top.format)
    rows.write_each(lambda x, top, excess: (x - top) - excess, (top, excess), top, second)


def logsumexp(rows: RowGroup) -> None:
    """top + log(sum(exp(x - top))).

    The logarithm errs by 1.2 ULP, and is at most twice the bound's scale. Rounding adds 0.5.
    """
    top, second = _two_largest(rows)
    excess = _log_of_sum(rows, top, second)
    total = exact_sum(convert(top, FLOAT64), excess.hi).plus_small(excess.lo).rounded()
    sign = select(is_nan(top), top, select(top == -math.inf, top.like(0.0), 1.0))
    rows.write([select(is_finite(top), convert(total, top.format), top), sign], top, second)


def weighted_logsumexp(rows: RowGroup) -> None:
    """X + log|B + sum(b * exp(x - X))|, where B * exp(X) is the largest term and the sum the rest.

    A weight's exponent joins that of its power, so no product leaves the range. The rest are scaled
    by the second largest and stay unrounded, so they err by 0.2 ε however small they are.
    """
    top, unbounded = _survey_weights(rows)
    leader = _Leader.among(rows, top)
    # Below this a term is nothing, even beside a result that is subnormal.
    second = maximum(leader.second, leader.size - (_reach(top) + _LOG_OF_MOST_TERMS))
    unit = floor((second - (leader.x - top)) / _LN2 + 1.1)  # so the rest are below 2**unit

    def term(x: Lanes, b: Lanes, top: Lanes, leader: _Leader, second: Lanes, unit: Lanes) -> HiLo:
        size, (k, m) = _rough_size(x, b, top), decompose(b)
        counts = (size <= leader.second) & (size > second - _NEGLIGIBLE)
        power = exp_parts(exact_sum(select(counts, x, leader.x), -leader.x))
        product, exponent = power.mantissa * copysign(m, b), floor(power.step.n) + (k - unit)
        hi, lo = (select(counts, scale(v, exponent), 0.0) for v in (product.hi, product.lo))
        return HiLo(convert(hi, FLOAT64), convert(lo, FLOAT64))

    rest = _sum(rows, term, top, leader, second, unit)
    lead = leader.size - leader.second
    x, b, unit = (convert(v, FLOAT64) for v in (leader.x, leader.b, unit))
    is_tied = ~(convert(lead, FLOAT64) > 0)  # then the largest terms are all among the rest
    k, m = decompose(b)
    k, own = select(is_tied, unit, k), select(is_tied, 0.0, copysign(m, b))
    total = _plus(HiLo.of(own), HiLo(scale(rest.hi, unit - k), scale(rest.lo, unit - k)))
    exponent, mantissa = split(abs(total.hi), 0.75)
    size = extended_log(k + exponent, mantissa).normalize().plus_small(total.lo / total.hi)
    result = _plus(HiLo.of(x), size).hi

    infinite = convert(unbounded, FLOAT64)
    finite = select(convert(top, FLOAT64) == -math.inf, 0.0, total.hi)
    value = select(infinite == 0, finite, infinite)
    result = select(value == 0, -math.inf, select(is_finite(value), result, abs(value)))
    sign = select(abs(value) > 0, copysign(1.0, value), value)
    if rows.variant.outputs == 1:  # there is none for the sign
        result = select(value < 0, math.nan, result)
    rows.write([result, sign], top, select(unbounded == 0, lead, math.inf))


def _survey_weights(rows: RowGroup) -> tuple[Lanes, Lanes]:
    """The largest x that has a weight, and the sum of the terms that are infinite or NaN."""

    def lift(x: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
        power = select(x == -math.inf, 0.0, select(is_finite(x), 1.0, x))
        is_bounded = (b == 0) | (is_finite(x) & is_finite(b))
        counted = select(is_nan(b), b, select(b == 0, -math.inf, x))
        return counted, select(is_bounded, 0.0, b * power + 0.0)

    start = rows.constant(-math.inf), rows.constant(0.0)
    top, unbounded = rows.fold(start, lift, lambda a, b: (_larger(a[0], b[0]), a[1] + b[1]))
    return top + 0.0, unbounded


def _rough_size(x: Lanes, b: Lanes, top: Lanes) -> Lanes:
    """log|b * exp(x - top)|, up to 0.06 too small."""
    k, m = decompose(b)
    return select((b != 0) & (x > -math.inf), fma(k + (m - 1), _LN2, x - top), -math.inf)


@dataclass(frozen=True)
class _Leader:
    """The term of the largest rough size, and the next size. Of tied terms it has the largest x."""

    size: Lanes
    x: Lanes
    b: Lanes
    second: Lanes

    @staticmethod
    def among(rows: RowGroup, top: Lanes) -> _Leader:
        def lift(x: Lanes, b: Lanes, top: Lanes) -> _Leader:
            return _Leader(_rough_size(x, b, top), x + 0.0, b, x.like(-math.inf))

        nothing = rows.constant(-math.inf)
        return rows.fold(_Leader(nothing, nothing, nothing, nothing), lift, _Leader.merge, (top,))

    def merge(self, other: _Leader) -> _Leader:
        wins = (other.size > self.size) | ((other.size == self.size) & (other.x > self.x))
        size, second = _merge_two((self.size, self.second), (other.size, other.second))
        return _Leader(size, select(wins, other.x, self.x), select(wins, other.b, self.b), second)


def _two_largest(rows: RowGroup) -> tuple[Lanes, Lanes]:
    lowest = rows.constant(-math.inf)
    top, second = rows.fold((lowest, lowest), lambda x: (x, x.like(-math.inf)), _merge_two)
    return top + 0.0, second + 0.0  # of two zeros, +0


def _merge_two(a: tuple[Lanes, Lanes], b: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    """The two largest of two ordered pairs."""
    return _larger(a[0], b[0]), maximum(maximum(a[1], b[1]), minimum(a[0], b[0]))


def _larger(a: Lanes, b: Lanes) -> Lanes:
    """It passes on a NaN from either side. A select would make the next step wait for its mask."""
    return (maximum(a, b).bits | select(is_nan(b), b.bits, 0)).as_float()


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


def _log_of_sum(rows: RowGroup, top: Lanes, second: Lanes) -> HiLo:
    """log1p(rest) in float64, where rest is the sum of exp(x - top) over all but the largest x.

    The terms are scaled by the second largest, so they keep their digits however small they are.
    The largest is summed as a copy of the second, and that copy is then subtracted. The terms err
    by 0.56 ε in float32. In float64 they stay unrounded, and err by 0.3 ε with their factor.
    """
    powers = _Powers.below(second)
    total = _sum(rows, lambda x, powers, limit: powers.unrounded(minimum(x, limit)), powers, second)
    copy = powers.unrounded(second)
    copy = HiLo(convert(copy.hi, FLOAT64), total.lo.nothing() if copy.lo.absent else copy.lo)
    top, second, shift, k = (convert(x, FLOAT64) for x in (top, second, powers.shift, powers.k))
    is_near = second - top > -_reach(top) - _LOG_OF_MOST_TERMS
    factor = exp_parts(select_pair(is_near, exact_sum(shift, -top), HiLo.of(top.like(0.0))))
    rest, exponent = factor.mantissa * _plus(total, -copy), floor(factor.step.n) + k
    hi, lo = (select(is_near, scale(x, exponent), 0.0) for x in (rest.hi, rest.lo))
    s, tail = half_log1p(hi, lo)
    large = log_pair(exact_sum(hi, 1.0).plus_small(lo))
    return select_pair(hi < 0.25, HiLo(s + s, tail, normalized=False), large)


def _sum(rows: RowGroup, term: Callable[..., HiLo], *known: Any) -> HiLo:
    """The sum of terms within ±1, in float64. Each is dealt out to integers on ever finer grids."""
    step = rows.grid_bits() << FLOAT64.fraction_bits  # in the exponent's field
    one, levels = step.as_float().like(1.0), range(rows.variant.levels)
    units = [(one.bits - step * (level + 1)).as_float() for level in levels]

    def deal(*arguments: Any) -> tuple[Bits, ...]:
        *arguments, shifters = arguments  # type: ignore[assignment]
        value = term(*arguments)
        rest, lo, pieces = convert(value.hi, FLOAT64), value.lo, []
        for shifter in shifters:
            shifted = rest + shifter
            pieces.append(shifted.bits - shifter.bits)
            rest = rest - (shifted - shifter)
            rest, lo = (rest if lo.absent else rest + lo), lo.nothing()
        return tuple(pieces)

    def worth(whole: Bits, unit: Lanes) -> HiLo:
        high, low = to_float(whole.shift_signed(32)), to_float(whole & 0xFFFFFFFF)
        return exact_sum(high * 2.0**32, low).scaled(unit)

    zeros, shifters = (step.like(0),) * len(units), tuple(u * FLOAT64.shifter for u in units)
    sums = rows.fold(zeros, deal, lambda a, b: tuple(map(Bits.__add__, a, b)), (*known, shifters))
    return reduce(_plus, map(worth, sums, units))


def _plus(a: HiLo, b: HiLo) -> HiLo:
    """A sum whose high part is its nearest float, whatever cancels."""
    total = exact_sum(a.hi, b.hi)
    return exact_sum(total.hi, total.lo + (a.lo + b.lo))
