"""Logarithms of the gamma function, in forms whose terms do not cancel.

For a large shape, a*log(x), x and lgamma(a) are each far larger than their sum. So write

    x**a * exp(-x) / gamma(1 + a) = exp(-deviance(a, x) - log_scaled_factorial(a)),

where both terms are positive. The same two functions give the beta and binomial densities.
"""

from mathkern.lanes import Lanes, Mask, amend, fma, is_finite, select, split, split_any
from mathkern.numerics.coefficients import load
from mathkern.numerics.hilo import (
    HiLo,
    as_pair,
    exact_product,
    exact_sum,
    ordered_sum,
)
from mathkern.numerics.logarithm import extended_log, log_quotient
from mathkern.numerics.piecewise import Expansion, Pieces

DATA, GAMMA = load("stirling"), load("gamma")

STIRLING_FROM = 8.0
"""From here, `DATA["remainder"]` is a series for what Stirling's formula leaves of lgamma."""


def deviance(a: Lanes, x: Lanes | HiLo, gap: HiLo | None = None) -> HiLo:
    """x - a - a*log(x/a), which is a*(u - log1p(u)) for u = x/a - 1. The pair is normalized.

    a and x are positive and finite. The relative error is below 2**-64, or 2**-35 in WIDE lanes,
    so an exponent of any size that does not underflow is good to half an ULP. Beside overflow it is
    a few ULP. Where x is rounded, even as a pair, a huge a needs x - a itself, as the `gap`.
    """
    x = as_pair(x).normalize()
    difference, log = exact_sum(x.hi, -a), log_quotient(x, a)
    if not x.lo.absent:
        difference = difference.plus_small(x.lo).normalize()
    product = exact_product(-a, log.hi)
    total = exact_sum(difference.hi, product.hi)
    total = total.plus_small(fma(-a, log.lo, difference.lo + product.lo))

    def beside_peak() -> HiLo:
        """With s = (x - a)/(x + a), it is (x - a)*s - 2*a*(atanh(s) - s), where nothing cancels."""
        near = gap or difference
        s = near.scaled(0.5) / ordered_sum(a, near.hi * 0.5)
        return (near * s).plus_small(a * s.hi * s.hi * s.hi * (-2 / 3))

    # The two terms cancel to u/2 of their size. This leaves 70 bits of 104, or 36 of 51.
    least_u = 2.0**-33 if a.format.compensated else 2.0**-14
    is_beside = abs(difference.hi) < fma(a, least_u, -a.format.min_normal)  # a subnormal a is not
    total = amend(total, is_beside, beside_peak, warns=False).normalize()
    if not a.format.compensated:
        return total
    return amend(total, ~is_finite(total.hi), lambda: HiLo.of(fma(-a, (log + 1).rounded(), x.hi)))


def log_scaled_factorial(a: Lanes) -> HiLo:
    """log(gamma(1 + a) * (e/a)**a), for any positive finite a, within epsilon/4.

    It rises from 0, and for large a it is about log(2πa)/2 + 1/(12a).
    """
    p, _, is_large = gamma_piece("absolute", a)
    log = extended_log(*split_any(a, 0.75))
    factor = select(is_large, 0.5, -a)
    product = exact_product(factor, log.hi)
    return (product + abs(factor) + p.total()).plus_small(factor * log.lo).normalize()


def log_factorial(a: Lanes) -> HiLo:
    """lgamma(1 + a) for a from -0.49 to 2.8, to half an ULP even beside its roots at 0 and 1."""
    x = exact_sum(a, 1.0)
    p = Pieces.of(GAMMA["relative"], x.hi).expand(x)
    return exact_sum(a, -1.0) * a * p.total()


def log_gamma_pair(x: Lanes, log_x: HiLo | None = None) -> HiLo:
    """lgamma(x) to a small absolute error, as an exponent needs. That takes no middle form.

    Beyond the reach of `gamma`, that error is x times that of log(x), which may be given.
    """
    p, _, is_large = gamma_piece("absolute", x)
    factor, log = logarithmic_part(x, log_x or extended_log(*split(x, 0.75)), is_large)
    product, polynomial = exact_product(factor, log.hi), p.total()
    small_parts = fma(factor, log.lo, product.lo + polynomial.lo)
    return exact_sum(product.hi, polynomial.hi).plus_small(small_parts)


def gamma_piece(table: str, x: Lanes) -> tuple[Expansion, Mask, Mask]:
    """The polynomial p of `kernels/gamma.py`, and where its form is the small and the large."""
    first_middle, first_small = GAMMA[f"{table}_forms"][x.format]
    pieces = Pieces.of(GAMMA[table], x)
    is_large = pieces.below(first_middle)
    return pieces.expand(select(is_large, pieces.position, x)), ~pieces.below(first_small), is_large


def logarithmic_part(x: Lanes, log: HiLo, is_large: Mask) -> tuple[Lanes, HiLo]:
    """The two factors of the small or the large form. Both differences are exact."""
    shifted = HiLo(select(is_large, log.hi - 1, log.hi), log.lo, log.normalized)
    return select(is_large, x - 0.5, -1.0), shifted
