"""Fixed-point numbers with 240 bits after the point, for the second look at a result.

The digits are whole floats in base 2**48, so sums are exact and FMAs split products exactly.
Errors are counted in units of the last digit, 2**-240. Every value must be below 2**47.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from mathkern.formats import FLOAT64
from mathkern.lanes import Bits, Lanes, Mask, fma, lookup, rint, scale, select
from mathkern.lanes.rare import out_of_line
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import HiLo, ordered_sum

DIGITS, DIGIT_BITS = 6, 48
BASE = 2.0**DIGIT_BITS
_SHIFTER = FLOAT64.shifter * BASE
"""Adding this rounds to a multiple of the base."""

Digits = Sequence[Lanes]


@dataclass(frozen=True)
class Multiword:
    digits: tuple[Lanes, ...]
    """The whole part first. Each has its own sign, and is hardly more than half the base."""

    @staticmethod
    def of(x: Lanes | HiLo) -> Multiword:
        """Exact, but for bits beyond the last digit."""
        if isinstance(x, HiLo):
            return Multiword.of(x.hi) + Multiword.of(x.lo)
        digits = []
        for _ in range(DIGITS):
            digits.append(rint(x))
            x = (x - digits[-1]) * BASE
        return Multiword(tuple(digits))

    @staticmethod
    def constant(like: Lanes, entry: Entry) -> Multiword:
        return Multiword(tuple(map(like.like, entry[FLOAT64])))

    @staticmethod
    def lookup(entry: Entry, index: Bits) -> Multiword:
        return Multiword(tuple(lookup(column, index) for column in entry.columns(FLOAT64)))

    @staticmethod
    def carried(sums: Digits) -> Multiword:
        """From digits of up to 2**52. Each passes its excess on once, and all do so at once."""
        carries = [(digit + _SHIFTER) - _SHIFTER for digit in sums[1:]]
        kept = [sums[0], *(digit - carry for digit, carry in zip(sums[1:], carries, strict=True))]
        pairs = zip(carries, kept[:-1], strict=True)
        return Multiword((*(fma(carry, 1 / BASE, digit) for carry, digit in pairs), kept[-1]))

    def __add__(self, other: Multiword | Lanes) -> Multiword:
        pairs = zip(self.digits, _as_multiword(other).digits, strict=True)
        return Multiword.carried([a + b for a, b in pairs])

    def __neg__(self) -> Multiword:
        return Multiword(tuple(-digit for digit in self.digits))

    def __sub__(self, other: Multiword | Lanes) -> Multiword:
        return self + -other

    def __mul__(self, other: Multiword | Lanes) -> Multiword:
        """Within 4 units. It is a call, which keeps the code short."""

        def product(*digits: Lanes) -> tuple[Lanes, ...]:
            return Multiword(digits[:DIGITS]).multiply_add(Multiword(digits[DIGITS:])).digits

        operands = *self.digits, *_as_multiword(other).digits
        return Multiword(out_of_line("multiword.product", product, *operands, outputs=DIGITS))

    def multiply_add(self, factor: Multiword, addend: Multiword | None = None) -> Multiword:
        """The product in line, for loops."""
        sums = convolve(self.digits, factor.digits, range(DIGITS))
        pairs = zip_longest(sums, addend.digits if addend else (), fillvalue=sums[0].nothing())
        return Multiword.carried([a + b for a, b in pairs])

    def scaled(self, n: Lanes) -> Multiword:
        """Times 2**n."""
        return self * scale(n.like(1.0), n)

    def where(self, mask: Mask, otherwise: Multiword) -> Multiword:
        pairs = zip(self.digits, otherwise.digits, strict=True)
        return Multiword(tuple(select(mask, a, b) for a, b in pairs))

    def pair(self) -> HiLo:
        """To 100 bits, and with the right sign: the later digits cannot cancel an earlier one."""
        total = HiLo.of(self.digits[0])
        for place, digit in enumerate(self.digits[1:], 1):
            head = ordered_sum(total.hi, digit * BASE**-place)
            total = HiLo(head.hi, head.lo + total.lo)
        return total


def _as_multiword(x: Multiword | Lanes) -> Multiword:
    return x if isinstance(x, Multiword) else Multiword.of(x)


def convolve(a: Digits, b: Digits, places: range) -> list[Lanes]:
    """These digits of a product, before they are carried.

    The five products of the next place are rounded, and the rest, under a unit in all, left out.
    """

    def column(place: int) -> tuple[Lanes, Lanes]:
        """The sum of a[i] * b[place - i], as a multiple of the base and a remainder."""
        total, remainder = a[0].like(_SHIFTER), a[0].nothing()
        for i, digit in enumerate(a):
            if 0 <= place - i < len(b):
                before, total = total, fma(digit, b[place - i], total)
                remainder = remainder + fma(digit, b[place - i], before - total)
        return total - _SHIFTER, remainder

    multiples, remainders = zip(*map(column, [*places, places.stop]), strict=True)
    return [fma(m, 1 / BASE, r) for m, r in zip(multiples[1:], remainders[:-1], strict=True)]
