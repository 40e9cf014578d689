"""The elementary functions in multiword numbers, all from one pair of Taylor series.

Errors are absolute, and in units of 2**-240.
"""

import math
from dataclasses import dataclass

from mathkern.lanes import (
    Bits,
    Lanes,
    decompose,
    floor,
    has_bit,
    iterate,
    lookup,
    maximum,
    rint,
    scale,
    to_integer,
)
from mathkern.lanes.rare import out_of_line
from mathkern.numerics.coefficients import load
from mathkern.numerics.multiword import DIGIT_BITS, DIGITS, Multiword, convolve

DATA = load("multiword")

TERMS = 26
"""Of each series. At π/4 the next one is a tenth of a unit."""


def constant(name: str, like: Lanes) -> Multiword:
    return Multiword.constant(like, DATA[name])


def _even_and_odd(r: Multiword, square: Multiword) -> tuple[Multiword, Multiword]:
    """cosh(r) and sinh(r), or if the square is negated cos(r) and sin(r).

    For |r| <= π/4 each step shrinks the error so far to 0.62 of itself and adds 4.5 units. With
    the square's own error, that makes less than 16.
    """
    State = tuple[Bits, Multiword, Multiword]

    def horner(*digits: Lanes) -> tuple[Lanes, ...]:
        z, zero = Multiword(digits), Multiword((digits[0].like(0.0),) * DIGITS)

        def step(state: State) -> State:
            left, even, odd = state
            even = even.multiply_add(z, Multiword.lookup(DATA["even_terms"], left - 1))
            odd = odd.multiply_add(z, Multiword.lookup(DATA["odd_terms"], left - 1))
            return left - 1, even, odd

        start = digits[0].bits.like(TERMS), zero, zero
        _, even, odd = iterate(start, lambda state: state[0] > 0, step, TERMS)
        return *even.digits, *odd.digits

    digits = out_of_line("multiword.series", horner, *square.digits, outputs=2 * DIGITS)
    return Multiword(digits[:DIGITS]), Multiword(digits[DIGITS:]) * r


@dataclass(frozen=True)
class Exponential:
    """exp(t) = 2**n * rising, and exp(-t) = 2**-n * falling, within 34 + |n| units."""

    n: Lanes
    rising: Multiword
    falling: Multiword

    @staticmethod
    def of(t: Multiword) -> "Exponential":
        n = rint(t.pair().hi * (1 / math.log(2)))
        r = t - constant("ln2", n) * n
        even, odd = _even_and_odd(r, r * r)
        return Exponential(n, even + odd, even - odd)

    def sinh_and_cosh(self) -> tuple[Multiword, Multiword]:
        """Each over 2**(n - 1), for t >= 0."""
        lesser = self.falling.scaled(self.n * -2)
        return self.rising - lesser, self.rising + lesser


def sin_and_cos(turns: Multiword) -> tuple[Multiword, Multiword]:
    """Of the angle 2π * turns, within 21 units and 2π times the error in `turns`."""
    quarters = rint(turns.pair().hi * 4)
    r = (turns - quarters * 0.25) * constant("two_pi", quarters)
    cos, sin = _even_and_odd(r, -(r * r))
    is_odd, is_opposite = (has_bit(to_integer(quarters), position) for position in (0, 1))
    sin, cos = cos.where(is_odd, sin), (-sin).where(is_odd, cos)
    return (-sin).where(is_opposite, sin), (-cos).where(is_opposite, cos)


def turns_in(x: Lanes) -> Multiword:
    """x/2π less the nearest whole number, within 3 units, for any x from 2**-96 up.

    This is Payne and Hanek's method. x has three digits, so those of 1/2π that lie more than two
    places above its first one add only whole turns.
    """
    lowest = -2  # the table has zeros for the places above the point that this calls for
    place = maximum(floor((decompose(x)[0] + 0.5) * (1 / DIGIT_BITS)), lowest)
    digits = Multiword.of(scale(x, place * -DIGIT_BITS)).digits[:3]
    table, start = DATA["turns_per_radian_digits"][x.format], to_integer(place - lowest)
    window = [lookup(table, start + i) for i in range(DIGITS + 3)]
    _, *fraction = Multiword.carried(convolve(digits, window, range(2, DIGITS + 2))).digits
    return Multiword((x.like(0.0), *fraction))
