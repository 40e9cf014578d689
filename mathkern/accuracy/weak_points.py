"""Where each function is likeliest to go wrong. The search looks at and around these."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np

from mathkern.accuracy import reference
from mathkern.accuracy.floats import Array, from_bits, locate
from mathkern.catalogue import Function
from mathkern.formats import Format

_RADIAN_FUNCTIONS = ("sin", "cos", "tan", "sincos")
_INVERSES: dict[str, Callable[[Array], Array]] = {
    "arcsinh": np.sinh,
    "arccosh": np.cosh,
    "arctanh": lambda t: np.tanh(t / 2),
    "log1p": np.expm1,
    "logit": lambda t: 1 / (1 + np.exp(t)),
}
"""From the logarithm that a function takes to the function's argument."""


@cache
def weak_points(function: Function, format: Format) -> tuple[Array, ...]:
    """Groups of first arguments. Each group gets the same share of a search."""
    exponents = np.arange(format.min_exponent - format.fraction_bits, format.max_exponent + 1)
    groups = [
        np.ldexp(np.c_[[1, math.sqrt(2), 1.5]], exponents).ravel(),
        np.array([format.max, format.min_normal, 1, 2, 0.5, 0.25, math.sqrt(0.5), math.sqrt(2)]),
        np.arange(513) / 64,  # the edges of pieces and of table entries
        np.ldexp(np.linspace(1, 2, 33)[:, None], np.arange(-12, 12)).ravel(),
        np.arange(2200) / 2,
    ]
    if function.inputs == "f":
        groups.append(_thresholds(function, format))
    with np.errstate(all="ignore"):
        groups += _reduction_edges(function, format)
    return tuple(_signed(group, format) for group in groups if len(group))


def _signed(sizes: Array, format: Format) -> Array:
    return locate(np.concatenate([sizes, -sizes]).astype(np.float64), format).nearest


def _reduction_edges(function: Function, format: Format) -> Iterator[Array]:
    """Also the arguments whose results are exact, or cross a power of two."""
    name, family, count = function.name, function.family, np.arange(1.0, 2200)
    powers_of_two = np.ldexp(1.0, np.arange(-12, 12))
    if name in _RADIAN_FUNCTIONS:
        yield multiples_of_half_pi()
        yield nearest_to_half_pi(format)
        yield count * (np.pi / 32)
        yield np.concatenate([np.arcsin(powers_of_two[:13]), np.arctan(powers_of_two)])
    elif family == "trigonometric":
        yield np.add.outer(np.ldexp(1.0, np.arange(format.precision)), np.arange(8) / 4).ravel()
    elif family == "inverse_trigonometric":
        angles = np.concatenate([count[:31] * (np.pi / 64), powers_of_two[:13]])
        yield np.concatenate([np.sin(angles), np.cos(angles), np.tan(angles)])
    elif family in ("exponential", "hyperbolic", "logspace"):
        unit = {"exp2": 1, "exp10": math.log10(2)}.get(name, math.log(2))
        yield count * (unit / 2)
        yield count[:256] * (unit / 64)
    if family in ("logarithm", "inverse_hyperbolic", "powers") or name == "logit":
        edges = np.ldexp(np.c_[[1, math.sqrt(2), 1.5, 4 / 3]], np.arange(-8, 24)).ravel()
        edges = np.concatenate([edges, 1 + count[:64] / 64, np.exp(powers_of_two[:18])])
        yield _INVERSES.get(name, np.exp)(np.concatenate([np.log(edges), -np.log(edges)]))
    if name == "log10":
        yield np.array([float(10**k) for k in range(309)])
    if family == "roots":
        yield np.concatenate([count**3, count**2, (count / 8) ** 3])
    if family == "angles":
        yield np.concatenate([count * 15, count * (np.pi / 12)])
    if name in ("erfinv", "logit", "arctanh"):
        yield 1 - np.ldexp(1.0, -np.arange(format.precision))
    if family == "gamma":  # the minimum, and the first zeros of lgamma below 0
        yield np.array([1.4616321449683622, 2.4570247382208006, 2.7476826467274127, 3.14358088835])
        yield count[:200]


def _thresholds(function: Function, format: Format) -> Array:
    """Where the result overflows, underflows, saturates, changes sign or becomes the argument."""

    def regime(places: Array) -> Array:
        x = from_bits(places, format)
        y = reference.estimate(function, format, [x])[0].nearest
        size = np.abs(y).astype(np.float64)
        facts = [np.isnan(y), np.isinf(y), y == 0, size < format.min_normal, y == x, np.signbit(y)]
        return np.packbits([*facts, size == 1, np.isin(size, [0.5, 2])], axis=0)[0]

    starts = np.arange(0, format.exponent_mask, 1 << format.fraction_bits, dtype=np.uint64)
    low = np.concatenate([starts, starts + np.uint64(format.sign_mask)])
    high = low + np.uint64(1 << format.fraction_bits)
    with np.errstate(invalid="ignore"):
        changing = regime(low) != regime(high)
        low, high = low[changing], high[changing]
        before = regime(low)
        for _ in range(format.fraction_bits):
            middle = low + (high - low) // 2
            unchanged = regime(middle) == before
            low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
    return from_bits(low, format).astype(np.float64)


@cache
def multiples_of_half_pi() -> Array:
    """The float nearest k·π/2, for every k to 100000."""
    numerator, denominator = _half_pi().limit_denominator(1 << 100).as_integer_ratio()
    return np.array([k * numerator / denominator for k in range(1, 100_001)])


@cache
def nearest_to_half_pi(format: Format) -> Array:
    """For each binade, the floats that come closest to a multiple of π/2."""
    found, limit = [], 1 << format.precision
    for exponent in range(-format.fraction_bits, format.max_exponent - format.fraction_bits + 1):
        # m·2**exponent is nearest a multiple when m is a denominator of this ratio's convergents.
        rest, whole = (Fraction(2) ** exponent / _half_pi() % 1).as_integer_ratio()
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


@cache
def _half_pi() -> Fraction:
    bits = 1300
    with mpmath.workprec(bits + 10):
        return Fraction(int(mpmath.ldexp(mpmath.pi, bits - 1)), 1 << bits)
