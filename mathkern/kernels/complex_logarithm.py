"""The logarithms and the square root of z = x + iy, which share the negative axis as their cut.

Each kernel takes the two parts and returns two.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.kernels.inverse_trigonometric import arctan2
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    copysign,
    fma,
    is_between,
    is_finite,
    is_infinite,
    maximum,
    minimum,
    power_between,
    power_of_two,
    select,
    special_log,
    split,
    sqrt,
)
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum
from mathkern.numerics.logarithm import DATA, SQRT_HALF, half_log1p, plus_multiple

Parts = tuple[Lanes, Lanes]


@kernel(registers=2)
def clog(x: Lanes, y: Lanes) -> Parts:
    """log(x**2 + y**2)/2 + i*arctan2(y, x), with x**2 + y**2 - 1 exact beside the unit circle.

    With |z|**2 = 2**k * m, log(m) errs by 0.6 ULP, and adding k*log(2) rounds twice more.
    """
    return _half_sum(*_log_of_square(x, y), DATA["ln2"]), arctan2(y, x)


@kernel(registers=2)
def clog2(x: Lanes, y: Lanes) -> Parts:
    """log(z) * log2(e). That doubles each part's error at most, and rounds once more."""
    k, log_m = _log_of_square(x, y)
    factor = DATA["log2_of_e"]
    return (k + _times(log_m, factor)) * 0.5, _times(arctan2(y, x), factor)


@kernel(registers=2)
def clog10(x: Lanes, y: Lanes) -> Parts:
    """log(z) * log10(e), in the same way as log2."""
    k, log_m = _log_of_square(x, y)
    factor = DATA["log10_of_e"]
    return _half_sum(k, _times(log_m, factor), DATA["log10_of_2"]), _times(arctan2(y, x), factor)


@kernel(registers=2)
def clog1p(x: Lanes, y: Lanes) -> Parts:
    """log1p(2x + x**2 + y**2)/2 + i*arctan2(y, 1 + x), with that sum exact where it cancels.

    The real part errs as log's does. Rounding 1 + x adds 1 ULP to the angle's.
    """
    shifted = exact_sum(x, 1.0)
    square = sum_of_squares(shifted.hi, y, 2 * shifted.hi * shifted.lo)
    real = _half_sum(*_split_log(square, _squares_plus(x, y, 2 * x)), DATA["ln2"])
    is_tiny = abs(x) + abs(y) < x.format.epsilon**2 / 16  # the squares' low parts may underflow

    def extreme() -> Lanes:
        near = fma(y, y * 0.5, x)
        far = _half_sum(*_log_of_square(shifted.hi, y), DATA["ln2"])  # 1 + x is exact, or is x
        return select(is_tiny, copysign(fma(x, x * 0.5, near), near), far)

    return amend(real, is_tiny | is_extreme(shifted.hi, y), extreme), arctan2(y, shifted.hi)


@kernel(registers=4)
def csqrt(x: Lanes, y: Lanes) -> Parts:
    """The larger part is w/2 and the smaller |y|/w, where w = sqrt(2*(|x| + |z|)).

    Nothing cancels. In ULP of a result, |z| errs by 1.75 and the sum by 2.75, so w by 2.4.
    The quotient's rounding adds 0.5.
    """

    def twice_root(x: Lanes, y: Lanes) -> Lanes:
        larger, smaller = maximum(abs(x), abs(y)), minimum(abs(y), abs(x))
        return sqrt(2 * (abs(x) + sqrt(fma(larger, larger, smaller * smaller))))

    def extreme() -> Parts:
        n, *moderate = rescale(x, y)
        w = twice_root(*moderate) * power_of_two(n * 0.5)
        return w, abs(y) / w

    def general() -> Parts:
        w = select(is_infinite(x) | is_infinite(y), math.inf, abs(x) + abs(y))
        limit = w, select(is_infinite(x) & ~is_infinite(y), abs(y) * 0.0, w)
        return amend(limit, unusual & is_finite(x) & is_finite(y) & (w > 0), extreme)

    w, unusual = twice_root(x, y), is_extreme(x, y)
    w, smaller = amend((w, abs(y) / w), unusual, general)
    return select(x < 0, smaller, w * 0.5), copysign(select(x < 0, w * 0.5, smaller), y)


def is_extreme(x: Lanes, y: Lanes) -> Mask:
    """Whether |z|**2 or its low part leaves the normal range, or nearly."""
    format = x.format
    return ~is_between(fma(x, x, y * y), format.min_normal / format.epsilon**2, format.max / 8)


def rescale(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """An even n and the parts of z/2**n: three quarters of the way back from an extreme z to 1."""
    distance = x.format.max_exponent * 3 // 8 * 2
    n = select(abs(x) + abs(y) < 1, x.like(-distance), distance)
    return n, x * power_of_two(-n), y * power_of_two(-n)


def _log_of_square(x: Lanes, y: Lanes) -> Parts:
    """k and log(m), with |z|**2 = 2**k * m. Where log|z| is infinite or NaN, so is k."""

    def moderate() -> tuple[Lanes, Lanes, Lanes]:
        n, u, v = rescale(x, y)
        size = select(is_infinite(x) | is_infinite(y), math.inf, abs(u) + abs(v))
        is_number = is_finite(size) & (size > 0)
        n = select(is_number, n, special_log(size))
        return n, select(is_number, u, 1.0), select(is_number, v, 0.0)

    n, u, v = amend((x.like(0.0), x, y), is_extreme(x, y), moderate)
    k, log_m = _split_log(sum_of_squares(u, v, u.nothing()), _squares_plus(u, v, u.like(-1.0)))
    return fma(n, 2.0, k), log_m


def _split_log(square: HiLo, excess: HiLo) -> Parts:
    """k and log(m), with square = 2**k * m. Beside 1, it is `excess` = square - 1 that counts."""
    k, m = split(square.hi, SQRT_HALF)
    f = select(k == 0, excess.hi, m - 1)
    f_lo = select(k == 0, excess.lo, square.lo * power_between(square.hi, m))
    s, tail = half_log1p(f, f_lo)
    return k, fma(s, 2.0, tail)


def sum_of_squares(x: Lanes, y: Lanes, small: Lanes) -> HiLo:
    p, q = exact_product(x, x), exact_product(y, y)
    return exact_sum(p.hi, q.hi).plus_small(p.lo + q.lo + small)


def _squares_plus(x: Lanes, y: Lanes, term: Lanes) -> HiLo:
    """x**2 + y**2 + term, to twice the precision however much cancels.

    The high parts sum exactly to one pair and the low parts to another, and adding pairs part by
    part with exact sums keeps the relative error small (Joldes, Muller and Popescu).
    """
    p, q = exact_product(x, x), exact_product(y, y)
    squares = exact_sum(p.hi, q.hi)
    head = exact_sum(squares.hi, term)  # its low part is zero wherever the two cancel
    highs, lows = ordered_sum(head.hi, squares.lo), exact_sum(p.lo, q.lo)
    first, second = exact_sum(highs.hi, lows.hi), exact_sum(highs.lo, lows.lo)
    total = ordered_sum(first.hi, first.lo + second.hi)
    return total.plus_small(second.lo + head.lo).normalize()


def _half_sum(k: Lanes, log_m: Lanes, log_of_2: Entry) -> Lanes:
    return plus_multiple(log_m, k, log_of_2, k.nothing(), 1.0) * 0.5


def _times(x: Lanes, constant: Entry) -> Lanes:
    hi, lo = constant[x.format]
    return copysign(fma(x, hi, x * lo), x)
