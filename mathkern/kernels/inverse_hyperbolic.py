"""arcsinh, arccosh and arctanh.

Each is a logarithm, y = log(w) = k*log(2) + 2*atanh(s), with s = tanh((y - k*log(2))/2). The
addition theorems give s as a quotient whose numerator is exact, so w is needed only roughly, to
choose k. An equation for s that is free of roots then undoes the quotient's rounding errors.

The last rounding costs 0.5 ULP. The series is 2% of the result at most, and with its roundings
costs 0.15. s may be off by 2 ULP, and its correction by an eighth, for 0.25. That makes 0.9.
"""

import math
from collections.abc import Callable

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    amend,
    binade,
    exponent,
    fma,
    give_sign,
    is_between,
    mantissa,
    rough_quotient,
    rough_reciprocal,
    select,
    sqrt,
)
from mathkern.numerics import logarithm
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import horner

_RATIO_SERIES = load("inverse_hyperbolic")["ratio_series"]


@kernel(registers=8, screened=True)
def arcsinh(x: Lanes) -> Lanes:
    """k*log(2) + 2*atanh(s), with s = (|x| - sinh(k*log(2))) / (sqrt(x² + 1) + cosh(k*log(2)))."""
    size = abs(x)
    unusual = ~is_between(size, _tiny(x), _huge(x))
    y = _inverse(amend(size, unusual, lambda: _stand_in(size)), of_sinh=True)
    y = amend(y, unusual, lambda: select(size < 1, size, _restored(y, size)))
    return give_sign(y, x)


@kernel(registers=8, screened=True)
def arccosh(x: Lanes) -> Lanes:
    """k*log(2) + 2*atanh(s), with s = (x - cosh(k*log(2))) / (sqrt(x² - 1) + sinh(k*log(2)))."""
    unusual = ~is_between(x, 1 + x.format.epsilon, _huge(x))
    y = _inverse(amend(x, unusual, lambda: _stand_in(x)), of_sinh=False)

    def general() -> Lanes:
        return select(x > 1, _restored(y, x), select(x == 1, x.like(0.0), math.nan))

    return amend(y, unusual, general)


@kernel(screened=True)
def arctanh(x: Lanes) -> Lanes:
    """k*log(2)/2 + atanh(s), with s = (|x| - c)/(1 - c|x|) and c = tanh(k*log(2)/2)."""
    size = abs(x)
    unusual = ~is_between(size, _tiny(x), 1)
    a = amend(size, unusual, lambda: x.like(0.0))
    y = log_of_ratio(a, 1 - a, lambda weight: fma(weight, a, 1 - weight), factor=0.5)

    def general() -> Lanes:
        return select(size < 1, size, select(size == 1, x.like(math.inf), math.nan))

    return give_sign(amend(y, unusual, general), x)


def _inverse(x: Lanes, of_sinh: bool) -> Lanes:
    """The y >= 0 with sinh(y) = x, or with cosh(y) = x. The root is the other of the two."""
    root = sqrt(fma(x, x, 1 if of_sinh else -1))
    power = binade(rough_quotient(x + root, x.like(logarithm.SQRT_HALF)))  # the 2**k nearest to w
    inverse = rough_quotient(x.like(1.0), power)
    twice_sinh, twice_cosh = power - inverse, power + inverse  # exact, until k outweighs it
    same, other = (twice_sinh, twice_cosh) if of_sinh else (twice_cosh, twice_sinh)
    numerator = fma(same, -0.5, x)

    def correction(s: Lanes) -> tuple[Lanes, Lanes]:
        # Newton's step for (same + numerator)*s² + other*s = numerator. The slope is 2*root.
        rest = fma(-s, other, numerator)
        if of_sinh:
            return fma(-(same + numerator), s * s, rest), rough_reciprocal(root)
        # Near x = 1 the square is the leading term, and must not be rounded.
        return fma(-numerator, s * s, fma(-(same * s), s, rest)), rough_reciprocal(root)

    quotient = numerator / fma(other, 0.5, root)
    return _rebuilt(exponent(power), quotient, correction, logarithm.DATA["series"])


def log_of_ratio(
    a: Lanes, below: Lanes, numerator_for: Callable[[Lanes], Lanes], factor: float = 1.0
) -> Lanes:
    """factor * log((1 + a)/below), for a in [0, 1) and below = 1 - a.

    With weight = (2**k + 1)/2, s = (1 - weight*below) / (1 + (weight - 1)*below). The caller forms
    that numerator from whichever of a and `below` it holds exactly.
    """
    # This estimate makes k = 1 for a in [1/4, 1/2), where the numerator is exact, and keeps s in
    # [-1/5, 1/4].
    power = binade(rough_quotient(a + 0.5, below, factor=2.0))
    weight = fma(power, 0.5, 0.5)
    numerator, denominator = numerator_for(weight), fma(-(1 - weight), below, 1)

    def correction(s: Lanes) -> tuple[Lanes, Lanes]:
        return fma(-s, denominator, numerator), rough_reciprocal(denominator, 2 * factor)

    return _rebuilt(exponent(power), numerator / denominator, correction, _RATIO_SERIES, factor)


def _rebuilt(
    k: Lanes,
    s: Lanes,
    correction: Callable[[Lanes], tuple[Lanes, Lanes]],
    series: Entry,
    factor: float = 1.0,
) -> Lanes:
    """factor * (k*log(2) + 2*atanh(s)), for a power of two as the factor.

    `correction(s)` gives two numbers whose product is what the result lacks through the error in
    s. So s may be moved to where the leading sum is exact, and that too is made good.
    """
    ln2 = HiLo.constant(k, logarithm.DATA["ln2"][k.format])
    coefficients = [factor * c for c in series[k.format]]
    head = fma(k, ln2.hi * 0.5, s)
    if k.format.compensated:
        s = fma(k, ln2.hi * -0.5, head)
    z = s * s
    tail = fma(s * z, horner(z, coefficients), k * (ln2.lo * factor))
    if k.format.compensated:
        tail = fma(*correction(s), tail)
    return fma(head, 2 * factor, tail)


def _tiny(x: Lanes) -> float:
    """Below this the functions are x itself, and x**3 would soon be subnormal."""
    return x.format.epsilon


def _huge(x: Lanes) -> float:
    """From here x² nears overflow."""
    return 2.0 ** (x.format.max_exponent // 2)


def _logarithmic_binade(x: Lanes) -> int:
    """From this power of two, arcsinh(x) and arccosh(x) are log(2x) to well within an ULP."""
    return x.format.precision // 2 + 1


def _stand_in(x: Lanes) -> Lanes:
    """A huge x, scaled down by a power of two. Any other float becomes something harmless."""
    return mantissa(x) * 2.0 ** _logarithmic_binade(x)


def _restored(y: Lanes, x: Lanes) -> Lanes:
    """The result for a huge x, from that for its stand-in."""
    shift = exponent(x) - _logarithmic_binade(x)
    return select(x < math.inf, plus_log_of_power(y, shift), x)


def plus_log_of_power(y: Lanes, k: Lanes) -> Lanes:
    """y + log(2**k), where y is at most a quarter of the sum, and so are its errors."""
    return logarithm.plus_multiple(y, k, logarithm.DATA["ln2"], k.nothing(), 1.0)
