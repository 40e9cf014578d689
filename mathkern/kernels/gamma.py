"""The gamma function, its logarithm, and the logarithm's derivative.

On the positive axis, each comes from a logarithm and one piecewise polynomial p:

                lgamma(x)                                       digamma(x)
    small x     -log(x) + p(x)                                  (x - root) * p(x)/x
    middle x    (x - 1)*(x - 2) * p(x)                          the same
    large x     (x - 1/2)*(log(x) - 1) + p(1/(x + offset))      log(x) + p(1/(x + offset))

Each lane selects its form, so there is no branch and no recurrence. Negative x is reflected.
"""

import math

from mathkern.formats import Format
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    floor,
    fma,
    is_between,
    is_nan,
    power_of_two,
    rint,
    scale,
    select,
    split_any,
    to_integer,
)
from mathkern.lanes.tables import lookup_row
from mathkern.numerics import logarithm
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum, select_pair
from mathkern.numerics.logarithm import (
    extended_log,
    half_log1p,
    log_pair,
    plus_exponent,
    split_one_plus,
)
from mathkern.numerics.piecewise import Pieces
from mathkern.numerics.polynomial import compensated_horner
from mathkern.numerics.stirling import gamma_piece, log_gamma_pair, logarithmic_part

DATA = load("gamma")

BESIDE_ROOT = 0.625
"""Below this size, lgamma of a negative x is expanded about the nearest root."""

PAIRED_TERMS = 6
"""That expansion holds so many of its first coefficients as hi/lo pairs."""


@kernel(registers=8, screened=True)
def gamma(x: Lanes) -> Lanes:
    """gamma(x) = exp(lgamma(x)), with the logarithm in hi/lo form. Negative x is reflected.

    The logarithm's error costs 0.15 ULP, exp's 0.15 and the reflection 0.05. That is under half an
    ULP, so factorials come out exact, and with the last rounding it makes 0.85.
    """
    tiny = _tiny(x.format)
    huge = x.format.max_exponent / 2  # gamma has overflowed, and underflowed even beside a pole

    def reflected() -> Lanes:
        y = exp_parts(-log_gamma_pair(abs(x)))
        return scale((y.mantissa / _reflector(abs(x))).rounded(), floor(y.step.n))

    def general() -> Lanes:
        is_pole = _is_pole(x)
        size = amend(x.like(0.0), is_between(-x, tiny, huge) & ~is_pole, reflected)
        half = floor(x) * 0.5
        negative = select(floor(half) == half, size, -size)
        result = select(x < 0, select(is_pole, math.nan, negative), x * math.inf)
        return select(abs(x) < tiny, 1 / x, result)

    is_ordinary = is_between(x, tiny, huge)
    ordinary = exp_parts(log_gamma_pair(select(is_ordinary, x, 1.0))).rounded()
    return amend(ordinary, ~is_ordinary, general)


@kernel(screened=True)
def lgamma(x: Lanes) -> Lanes:
    """Stirling's form for large x, -log(x) + p(x) for small x, and (x - 1)*(x - 2)*p(x) between.

    p is a piecewise polynomial. Its fit costs 0.2 ULP, the roundings in it and in the logarithm
    0.2, and the last rounding 0.5, which makes 0.9. Negative x is reflected.
    """
    p, is_small, is_large = gamma_piece("relative", x)
    is_middle = ~(is_small | is_large)
    polynomial = ordered_sum(p.value.hi, p.rest())
    factor, log = logarithmic_part(x, log_pair(x), is_large)
    a = select_pair(is_middle, ordered_sum(-2.0, x) * (x - 1), HiLo.of(factor))
    b = select_pair(is_middle, polynomial, log)
    rest = fma(a.hi, b.lo, fma(a.lo, b.hi, select(is_middle, 0.0, polynomial.hi)))
    is_ordinary = is_between(x, x.format.min_normal, _stirling_limit(x.format))
    return amend(fma(a.hi, b.hi, rest), ~is_ordinary, lambda: _general_lgamma(x))


def _general_lgamma(x: Lanes) -> Lanes:
    size = abs(x)

    def extreme() -> Lanes:
        """Huge x, where p is lost in the rounding, and tiny x of either sign."""
        log = extended_log(*split_any(size, 0.75))
        stirling = fma(x, log.hi - 1, fma(x, log.lo, fma(log.rounded(), -0.5, 1.0)))
        return select(x > 1, stirling, -log.rounded())

    def reflected() -> Lanes:
        # The two terms are within epsilon/7, which is 0.3 ULP unless they cancel.
        first, second = log_gamma_pair(size), log_pair(_reflector(size))
        total = -exact_sum(first.hi, second.hi).plus_small(first.lo + second.lo).rounded()
        return amend(total, is_reflected & (abs(total) < BESIDE_ROOT), lambda: _beside_root(size))

    is_negative = x <= -_tiny(x.format)
    is_reflected = is_negative & ~_is_pole(x)
    is_tiny = ~is_negative & (x < x.format.min_normal) & (x != 0)
    is_huge = is_between(x, _stirling_limit(x.format), x.format.max / 2)
    result = amend(select(is_nan(x), x, math.inf), is_tiny | is_huge, extreme)
    return amend(result, is_reflected, reflected)


def _beside_root(y: Lanes) -> Lanes:
    """lgamma(-y) = -log1p(u), where u = 1/|gamma(-y)| - 1 is a polynomial in t = y - centre.

    From y = 2 on, each half of a unit has one root, and the centre is the float nearest to it. So t
    is exact, and u's constant term cancels at most half of the others. The fit and the plain terms
    cost 0.15 ULP, log1p 0.1 and the last rounding 0.5, which makes 0.75.
    """
    centres, *columns = DATA["roots"].columns(y.format)
    row = lookup_row([centres, *reversed(columns)], to_integer(floor(y + y)))
    t, plain = y - next(row), next(row)
    for _ in columns[2 * PAIRED_TERMS + 1 :]:
        plain = fma(plain, t, next(row))
    u = compensated_horner(t, plain, (HiLo(hi, lo) for lo, hi in zip(row, row, strict=True)))
    k, f = split_one_plus(u.hi, u.hi + 1)
    s, tail = half_log1p(f, u.lo * power_of_two(-k), logarithm.DATA["log1p_series"])
    return -plus_exponent(k, s, tail).rounded()


@kernel(screened=True)
def digamma(x: Lanes) -> Lanes:
    """log(x) + p(1/x) for large x, and else (x - root)*p(x)/x, with p a piecewise polynomial.

    The last rounding costs 0.5 ULP and the fit 0.1. The roundings in p and its argument add 0.3,
    which makes 0.9. Negative x is reflected.
    """
    y, tiny = abs(x), _tiny(x.format)
    p, _, is_large = gamma_piece("digamma", y)
    small = _from_root(y) * p.total() / y
    positive = select_pair(is_large, log_pair(y).plus_small(p.rounded()), small)

    def reflected() -> Lanes:
        """digamma(-y) = digamma(y) + 1/y + π*cot(πy).

        In ULP of max(|result|, 1), the first term costs 0.5, the third 0.3 and the sum 0.7,
        which makes 1.5.
        """
        offset = y - rint(y)
        cotangent = Pieces.of(DATA["cot"], abs(offset)).expand(abs(offset)).total() / offset
        reciprocal = HiLo.of(y.like(1.0)) / y
        partial = exact_sum(positive.hi, reciprocal.hi)
        total = exact_sum(partial.hi, cotangent.hi)
        return total.plus_small(partial.lo + reciprocal.lo + cotangent.lo + positive.lo).rounded()

    def general() -> Lanes:
        special = select(y < tiny, -1 / x, select(x > 0, x, math.nan))
        return amend(special, (x <= -tiny) & ~_is_pole(x), reflected)

    return amend(positive.rounded(), ~is_between(x, tiny, math.inf), general)


def _from_root(x: Lanes) -> HiLo:
    """x less digamma's positive root, for x below 4. The root's first part suits all such x."""
    first, *others = DATA["digamma_root"][x.format]
    rough, rest = ordered_sum(-first, x), -HiLo.constant(x, tuple(others))
    closer = ordered_sum(rough.hi, rest.hi)
    return HiLo(closer.hi, closer.lo + rough.lo + rest.lo)


def _reflector(y: Lanes) -> HiLo:
    """y*|sin(πy)|/π, which is 1/|gamma(y)*gamma(-y)|."""
    distance = abs(y - rint(y))
    sinc = Pieces.of(DATA["sinc"], distance).expand(distance).total()
    return exact_product(y, distance) * sinc


def _is_pole(x: Lanes) -> Mask:
    """For negative x. Minus infinity counts as one."""
    return floor(x) == x


def _stirling_limit(format: Format) -> float:
    """Below this, x - 1/2 is exact."""
    return 1 / format.epsilon


def _tiny(format: Format) -> float:
    """Below this, gamma(x) and -digamma(x) are 1/x to a fiftieth of an ULP."""
    return format.epsilon / 64
