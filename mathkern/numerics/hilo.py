"""Numbers as unevaluated sums of two floats, and the exact steps that make them.

In WIDE and SHORT lanes the rounding errors are absent, so code written with these falls back to
plain arithmetic at no cost.
"""

from __future__ import annotations

from dataclasses import dataclass

from mathkern.formats import Format
from mathkern.lanes import (
    Lanes,
    Mask,
    Operand,
    amend,
    clamp,
    convert,
    flip_sign,
    fma,
    minimum,
    select,
    sqrt,
)


@dataclass(frozen=True)
class HiLo:
    hi: Lanes
    lo: Lanes
    normalized: bool = True
    """Whether `lo` is within a few ULP of `hi`. Products and quotients rely on it."""

    @staticmethod
    def of(x: Lanes) -> HiLo:
        return HiLo(x, x.nothing())

    @staticmethod
    def constant(like: Lanes, parts: tuple[float, ...]) -> HiLo:
        """A generated constant in every lane. If it has one part, its low part is absent."""
        has_lo = len(parts) > 1 and like.format.compensated
        return HiLo(like.like(parts[0]), like.like(parts[1]) if has_lo else like.nothing())

    def rounded(self) -> Lanes:
        return self.hi + self.lo

    def normalize(self) -> HiLo:
        """The same number with a small low part. Needs |hi| >= |lo|, or hi = 0."""
        return self if self.normalized else ordered_sum(self.hi, self.lo)

    def plus_small(self, small: Operand) -> HiLo:
        """Add to the low part alone."""
        return HiLo(self.hi, self.lo + small, normalized=False)

    def plus_product(self, a: Lanes, b: Operand) -> Lanes:
        """The sum with a small a*b, rounded. Without a low part it is rounded only once."""
        return fma(a, b, self.hi) if self.lo.absent else self.hi + fma(a, b, self.lo)

    def scaled(self, power_of_two: Operand) -> HiLo:
        return HiLo(self.hi * power_of_two, self.lo * power_of_two, self.normalized)

    def within(self, limit: Operand) -> HiLo:
        """Held to ±limit. The low part of a number beyond that may be anything, and NaN stays."""
        held = clamp(self.hi, -limit, limit)
        return select_pair(held == self.hi, self, HiLo.of(held))

    def converted(self, format: Format) -> HiLo:
        """Between FLOAT64 and WIDE lanes, with the low part kept."""
        return HiLo(convert(self.hi, format), convert(self.lo, format), self.normalized)

    def signed(self, by: Lanes) -> HiLo:
        """Negated where `by` has its sign bit set."""
        lo = self.lo if self.lo.absent else flip_sign(self.lo, by)
        return HiLo(flip_sign(self.hi, by), lo, self.normalized)

    def __neg__(self) -> HiLo:
        return HiLo(-self.hi, -self.lo, self.normalized)

    def __add__(self, other: HiLo | Operand) -> HiLo:
        """To twice the precision of the larger term, in any order.

        Where the terms cancel the low part is not small, so a product normalizes it first. That is
        exact even if the low part is the larger, since the high part is a multiple of its ULP.
        """
        a = self.normalize()
        b = other.normalize() if isinstance(other, HiLo) else HiLo.of(a.hi.like(other))
        return exact_sum(a.hi, b.hi).plus_small(a.lo + b.lo)

    __radd__ = __add__

    def __sub__(self, other: HiLo | Operand) -> HiLo:
        return self + -other

    def __rsub__(self, other: float) -> HiLo:
        return -self + other

    def plus_smaller(self, other: HiLo | Lanes) -> HiLo:
        """`+` at half the cost, for a term that is no larger than this one."""
        a, b = self.normalize(), as_pair(other).normalize()
        return ordered_sum(a.hi, b.hi).plus_small(a.lo + b.lo)

    def sqrt(self) -> HiLo:
        """Of zero, or of a number whose low part is far from underflow."""
        x = self.normalize()
        root = sqrt(x.hi)
        twice_root = fma(root, 2.0, root.format.min_normal)  # never zero
        return _pair(root, (fma(-root, root, x.hi) + x.lo) / twice_root)

    def __mul__(self, other: HiLo | Lanes) -> HiLo:
        a, b = self.normalize(), as_pair(other).normalize()
        product = exact_product(a.hi, b.hi)
        return HiLo(product.hi, fma(a.hi, b.lo, fma(a.lo, b.hi, product.lo)))

    def __truediv__(self, other: HiLo | Lanes) -> HiLo:
        """One division: the residual of a first quotient corrects it."""
        a, b = self.normalize(), as_pair(other).normalize()
        if not a.hi.format.compensated:
            return HiLo.of(a.rounded() / b.rounded())
        return _corrected_quotient(a, b, b.hi)


def as_pair(x: HiLo | Lanes) -> HiLo:
    return x if isinstance(x, HiLo) else HiLo.of(x)


def _pair(hi: Lanes, error: Lanes) -> HiLo:
    return HiLo(hi, error if hi.format.compensated else hi.nothing())


def reciprocal_root(x: Lanes) -> HiLo:
    """1/sqrt(x), for positive normal x and for infinity."""
    root = 1 / sqrt(x)
    product = exact_product(root, minimum(x, x.format.max))
    residual = fma(-root, product.lo, fma(-root, product.hi, 1.0))
    return _pair(root, root * 0.5 * residual)


def rounded_quotient(a: HiLo, b: HiLo, divisor: Lanes) -> Lanes:
    """a/b as one float. Low parts may reach a few percent, if `divisor` is b rounded."""
    if not divisor.format.compensated:
        return a.rounded() / divisor
    return _corrected_quotient(a, b, divisor).rounded()


def plain_multiple(x: HiLo, factor: HiLo) -> Lanes:
    """x*factor, rounded once, unless x is tiny. The low part of x may reach a tenth."""
    return fma(x.hi, factor.hi, fma(x.lo, factor.hi, x.hi * factor.lo))


def rounded_multiple(x: HiLo, factor: HiLo) -> Lanes:
    """The same for any finite x, and a factor near 1. A zero result may have either sign."""
    boost = 2.0 ** (2 * x.hi.format.precision)  # so that no low part underflows

    def tiny() -> Lanes:
        return plain_multiple(x.scaled(boost), factor) * (1 / boost)

    return amend(plain_multiple(x, factor), abs(x.hi) < x.hi.format.min_normal * boost, tiny)


def _corrected_quotient(a: HiLo, b: HiLo, divisor: Lanes) -> HiLo:
    reciprocal = 1 / divisor
    quotient = a.hi * reciprocal
    residual = fma(-quotient, b.lo, fma(-quotient, b.hi, a.hi) + a.lo)
    return HiLo(quotient, residual * reciprocal)


def ordered_sum(larger: Operand, smaller: Lanes) -> HiLo:
    """The exact sum, if the exponents are in this order or `larger` is zero."""
    total = larger + smaller
    return _pair(total, (larger - total) + smaller)


def exact_sum(a: Lanes, b: Operand) -> HiLo:
    """The exact sum of floats in any order, at twice the cost."""
    total = a + b
    b_share = total - a
    return _pair(total, (a - (total - b_share)) + (b - b_share))


def exact_product(a: Lanes, b: Operand) -> HiLo:
    """The exact product, unless its low part underflows."""
    product = a * b
    return _pair(product, fma(a, b, -product))


def nearest_product(a: HiLo, b: Lanes) -> HiLo:
    """a*b with a low part within half an ULP, for one more step than `*` takes."""
    small = a.lo * b
    hi = fma(a.hi, b, small)
    return _pair(hi, fma(a.hi, b, -hi) + small)


def exact_fma(a: Lanes, b: Operand, c: Lanes) -> HiLo:
    """a*b + c, to twice the precision of the larger term."""
    product = exact_product(a, b)
    return exact_sum(c, product.hi).plus_small(product.lo)


def ordered_fma(a: Lanes, b: Operand, larger: Operand) -> HiLo:
    """a*b + larger, to twice the precision.

    `larger - total` must be exact, as it is when the two are within a factor of 2, when the
    product is the smaller term, and when `larger` is zero.
    """
    total = fma(a, b, larger)
    return _pair(total, fma(a, b, larger - total))


def select_pair(mask: Mask, if_true: HiLo, if_false: HiLo) -> HiLo:
    return HiLo(
        select(mask, if_true.hi, if_false.hi),
        select(mask, if_true.lo, if_false.lo),
        if_true.normalized and if_false.normalized,
    )
