import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, POWERS_OF_TWO, Guide, pi
from mathkern.formats import Format
from mathkern.remez.arithmetic import to_fraction

_HALF_PI = to_fraction(mpmath.pi(prec=1300)) / 2


def _sinpi(x: Array) -> Array:
    turn = x - 2 * np.rint(x / 2)
    sine = np.sin(pi(x) * np.minimum(np.abs(turn), 1 - np.abs(turn)))
    return np.copysign(sine, np.where(sine == 0, x, turn))


def _cospi(x: Array) -> Array:
    return np.sin(pi(x) * (0.5 - np.abs(x - 2 * np.rint(x / 2))))


def _radian_edges(format: Format) -> Iterator[Array]:
    yield multiples_of_half_pi()
    yield nearest_to_half_pi(format)
    yield COUNTING * (np.pi / 32)
    yield np.concatenate([np.arcsin(POWERS_OF_TWO[:13]), np.arctan(POWERS_OF_TWO)])


def _half_turn_edges(format: Format) -> Iterator[Array]:
    yield np.add.outer(np.ldexp(1.0, np.arange(format.precision)), np.arange(8) / 4).ravel()


@cache
def multiples_of_half_pi() -> Array:
    """The float nearest k·π/2, for every k to 100000."""
    numerator, denominator = _HALF_PI.limit_denominator(1 << 100).as_integer_ratio()
    return np.array([k * numerator / denominator for k in range(1, 100_001)])


@cache
def nearest_to_half_pi(format: Format, factor: Fraction | int = 1) -> Array:
    """For each binade, the floats that, times a factor, come closest to a multiple of π/2."""
    found, limit = [], 1 << format.precision
    for exponent in range(-format.fraction_bits, format.max_exponent - format.fraction_bits + 1):
        # m·2**exponent is nearest a multiple when m is a denominator of this ratio's convergents.
        rest, whole = (Fraction(2) ** exponent * factor / _HALF_PI % 1).as_integer_ratio()
        older, old = 0, 1
        while rest and (new := whole // rest * old + older) < limit:
            older, old, whole, rest = old, new, rest, whole % rest
        # One below the binade is closest in a lower one. Then a small combination stands in.
        near = {a * old + b * older for a in range(-3, 4) for b in range(4)}
        near |= {-(-limit // 2 // old) * old, (limit - 1 - older) // old * old + older}
        found += [
            math.ldexp(m, exponent) for m in {old, *near} if m == old or limit <= 2 * m < 2 * limit
        ]
    return np.array(sorted(found))


GUIDES = {
    "sin": Guide(None, _radian_edges, combine_turns=lambda sine, cosine: [sine]),
    "cos": Guide(None, _radian_edges, combine_turns=lambda sine, cosine: [cosine]),
    "tan": Guide(None, _radian_edges, combine_turns=lambda sine, cosine: [sine / cosine]),
    "sincos": Guide(
        lambda x: (np.sin(x), np.cos(x)), _radian_edges, combine_turns=lambda *both: both
    ),
    "sinpi": Guide(_sinpi, _half_turn_edges),
    "cospi": Guide(_cospi, _half_turn_edges),
    "tanpi": Guide(lambda x: _sinpi(x) / _cospi(x), _half_turn_edges),
}
