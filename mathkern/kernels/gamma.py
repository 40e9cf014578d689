"""The gamma function and its logarithm.

On the positive axis, lgamma is one product and one piecewise polynomial p. It has three forms:

    small x     -log(x) + p(x)
    middle x    (x - 1)*(x - 2) * p(x)
    large x     (x - 1/2)*(log(x) - 1) + p(1/(x + offset)), which is Stirling's

Each lane selects its factors, so there is no branch and no recurrence. Negative x is reflected.
"""

import math

from mathkern.formats import FLOAT64, Format
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    convert,
    floor,
    fma,
    is_between,
    is_nan,
    rint,
    scale,
    select,
    split,
)
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum, select_pair
from mathkern.numerics.logarithm import extended_log, log_pair, split_any
from mathkern.numerics.piecewise import Expansion, Pieces

DATA = load("gamma")


@kernel(registers=8, screened=True)
def gamma(x: Lanes) -> Lanes:
    """gamma(x) = exp(lgamma(x)), with the logarithm in hi/lo form. Negative x is reflected.

    The error before the last rounding is far below half an ULP, so factorials come out exact.
    """
    tiny = _tiny(x.format)
    huge = x.format.max_exponent / 2  # gamma has overflowed, and underflowed even beside a pole

    def reflected() -> Lanes:
        y = exp_parts(-_log_gamma_pair(abs(x)))
        return scale((y.mantissa / _reflector(abs(x))).rounded(), floor(y.step.n))

    def general() -> Lanes:
        is_pole = _is_pole(x)
        size = amend(x.like(0.0), is_between(-x, tiny, huge) & ~is_pole, reflected)
        half = floor(x) * 0.5
        negative = select(floor(half) == half, size, -size)
        result = select(x < 0, select(is_pole, math.nan, negative), x * math.inf)
        return select(abs(x) < tiny, 1 / x, result)

    is_ordinary = is_between(x, tiny, huge)
    ordinary = exp_parts(_log_gamma_pair(select(is_ordinary, x, 1.0))).rounded()
    return amend(ordinary, ~is_ordinary, general)


@kernel(screened=True)
def lgamma(x: Lanes) -> Lanes:
    """Stirling's form for large x, -log(x) + p(x) for small x, and (x - 1)*(x - 2)*p(x) between.

    p is a piecewise polynomial. Negative x is reflected.
    """
    p, is_small, is_large = _expand("relative", x)
    is_middle = ~(is_small | is_large)
    polynomial = ordered_sum(p.value.hi, p.rest())
    factor, log = _logarithmic_part(x, log_pair(x), is_large)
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
        # The two terms cancel beside the roots, where WIDE lanes would keep too few digits.
        y = size if x.format.compensated else convert(size, FLOAT64)
        first, second = _log_gamma_pair(y), log_pair(_reflector(y))
        total = exact_sum(first.hi, second.hi).plus_small(first.lo + second.lo)
        return -convert(total.rounded(), x.format)

    is_negative = x <= -_tiny(x.format)
    is_tiny = ~is_negative & (x < x.format.min_normal) & (x != 0)
    is_huge = is_between(x, _stirling_limit(x.format), x.format.max / 2)
    result = amend(select(is_nan(x), x, math.inf), is_tiny | is_huge, extreme)
    return amend(result, is_negative & ~_is_pole(x), reflected)


def _log_gamma_pair(x: Lanes) -> HiLo:
    """lgamma(x) to a small absolute error, as an exponent needs. That takes no middle form."""
    p, _, is_large = _expand("absolute", x)
    factor, log = _logarithmic_part(x, extended_log(*split(x, 0.75)), is_large)
    product, polynomial = exact_product(factor, log.hi), p.total()
    small_parts = fma(factor, log.lo, product.lo + polynomial.lo)
    return exact_sum(product.hi, polynomial.hi).plus_small(small_parts)


def _expand(table: str, x: Lanes) -> tuple[Expansion, Mask, Mask]:
    """p, and whether it is that of the small form and of the large one."""
    first_middle, first_small = DATA[f"{table}_forms"][x.format]
    pieces = Pieces.of(DATA[table], x)
    is_large = pieces.below(first_middle)
    return pieces.expand(select(is_large, pieces.position, x)), ~pieces.below(first_small), is_large


def _logarithmic_part(x: Lanes, log: HiLo, is_large: Mask) -> tuple[Lanes, HiLo]:
    """The two factors of the small or the large form. Both differences are exact."""
    shifted = HiLo(select(is_large, log.hi - 1, log.hi), log.lo, log.normalized)
    return select(is_large, x - 0.5, -1.0), shifted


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
    """Below this, gamma(x) is 1/x to a fiftieth of an ULP."""
    return format.epsilon / 64
