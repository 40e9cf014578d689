"""a*b + c, rounded once, for processors that have no such instruction.

Not every C library gets this right, so none is asked. The method is Boldo and Melquiond's: a sum
that is rounded to odd, with two bits to spare, can be rounded again as if for the first time.
"""

from functools import reduce
from operator import and_

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes.arithmetic import clamp, convert, copysign, has_sign_bit, select
from mathkern.lanes.control import amend
from mathkern.lanes.fields import decompose, is_between, is_finite, is_regular, scale
from mathkern.lanes.rare import out_of_line
from mathkern.lanes.values import Lanes

_SPLITTER = 2.0**27 + 1
"""Veltkamp's, which cuts 53 bits into two halves of 26."""

_LARGE = 2.0**990
"""Below this, neither a product with the splitter nor a sum overflows."""

_SMALL = 2.0**-960
"""From here on, all 106 bits of a product lie above the least subnormal."""

_FAR = 128.0
"""A term that is so many binades below another is past the last of its 106 bits."""


def emulated_fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """It is some fifty instructions, so it is compiled once and called."""
    format, body = (FLOAT32, _single) if a.format.bits == 32 else (FLOAT64, _double)
    plain = (convert(x, format) for x in (a, b, c))
    (result,) = out_of_line(f"fma{format.bits}", lambda *x: (body(*x),), *plain)
    return convert(result, a.format)


def _single(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """The product of two float32 is exact in float64."""
    a, b, c = (convert(x, FLOAT64) for x in (a, b, c))
    return convert(_sum_to_odd(a * b, c), FLOAT32)


def _double(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    are_moderate = reduce(and_, (abs(x) < _LARGE for x in (a, b, c)))
    is_usual = are_moderate & is_between(abs(a * b), _SMALL, _LARGE)
    head, tail = _terms(a, b, c)
    return amend(head + tail, ~is_usual, lambda: _unusual(a, b, c))


def _unusual(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """With a zero, an infinity or a NaN, two roundings do no harm, unless the product overflows."""
    has_product = is_regular(a) & is_regular(b)
    plain = select(has_product, c, a * b + c)
    return amend(plain, has_product & is_finite(c), lambda: _rescaled(a, b, c))


def _rescaled(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Work on the mantissas, and bring back the exponent at the end."""
    (i, first), (j, second), (k, third) = map(decompose, (a, b, c))
    exponent = i + j
    addend = select(c == 0, 0.0, scale(third, clamp(k - exponent, -_FAR, _FAR)))
    terms = _terms(copysign(first, a), copysign(second, b), copysign(addend, c))
    total, error = _two_sum(*terms)
    # A subnormal result is rounded a second time. That errs only on a tie that the first one made.
    rounded_away = total - scale(scale(total, exponent), -exponent)
    half_step = scale(total.like(0.5), FLOAT64.min_exponent - FLOAT64.fraction_bits - exponent)
    is_false_tie = (abs(rounded_away) == half_step) & (rounded_away != 0) & (error != 0)
    result = scale(select(is_false_tie, _next_toward(total, error), total), exponent)
    return select((c != 0) & (k - exponent > _FAR), c, result)


def _terms(a: Lanes, b: Lanes, c: Lanes) -> tuple[Lanes, Lanes]:
    """Two floats whose sum rounds as a*b + c does."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    head, sum_error = _two_sum(product, c)
    return head, _sum_to_odd(sum_error, product_error)


def _halves(x: Lanes) -> tuple[Lanes, Lanes]:
    spread = x * _SPLITTER
    high = spread - (spread - x)
    return high, x - high


def _two_sum(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    total = x + y
    from_y = total - x
    return total, (x - (total - from_y)) + (y - from_y)


def _sum_to_odd(x: Lanes, y: Lanes) -> Lanes:
    """The sum if it is exact, or else that one of its two neighbours whose last bit is set."""
    total, error = _two_sum(x, y)
    is_inexact = abs(error) > 0  # which a NaN, from an infinite sum, is not
    return select(is_inexact & (total.bits & 1 == 0), _next_toward(total, error), total)


def _next_toward(x: Lanes, direction: Lanes) -> Lanes:
    """The neighbour of a nonzero x on the side of this sign."""
    shrinks = has_sign_bit((x.bits ^ direction.bits).as_float())
    return select(shrinks, x.bits - 1, x.bits + 1).as_float()
