"""log(x) = n*log(2) + log1p(r), where 1 + r = x * 2**-n comes from the exponential's tables.

n is a rough log2(x), rounded to a multiple of 1/256, so that |r| <= 2**-9.45.
"""

from mathkern.lanes import (
    Lanes,
    decompose,
    floor,
    fma,
    is_positive_normal,
    maximum,
    power_of_two,
    scale,
    scale_normal,
)
from mathkern.numerics.hilo import HiLo, as_pair, exact_product, exact_sum, ordered_fma, ordered_sum
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import Exponential, constant
from mathkern.numerics.polynomial import horner
from mathkern.precision.methods import UNIT, numbers, pair
from mathkern.precision.methods.exponential import STEP_BITS, FineStep
from mathkern.precision.nearest import Estimate, method

LOG_ERROR = 16 * UNIT
LOG_ABSOLUTE_ERROR = 2.0**-78
"""This holds too, with 2**-85 of the logarithm added for the low part of n*log(2)."""


def log_of(x: Lanes | HiLo, doublings: float = 0) -> HiLo:
    """log(x * 2**doublings), for any positive x. Past 2**1000, its low part must be negligible.

    The cubic term is 2**-20.5 of r, so each u in it costs 0.72. Budget: its six roundings 4.3;
    r.lo * r**2, which is left out, 2.2; the fit 0.4. r is at most 1.11 times the result, which
    makes 7.7 of 16. The low part is below 2**-20 of the result.
    """
    x = as_pair(x)
    k, m = decompose(x.hi)
    step = FineStep.nearest(horner(m, numbers("rough_log2")), -1.0)
    hi = scale_normal(m, step.n, step.shifted, STEP_BITS)
    lo = x.lo * power_of_two(maximum(floor(step.n) - k, -1000.0))
    near_one = HiLo(hi, lo) * step.mantissa()  # exact where n is whole
    r = ordered_sum(near_one.hi - 1, near_one.lo)  # the first term has no bits below the second's
    head = ordered_fma(r.hi, r.hi * -0.5, r.hi)
    cube = r.hi * r.hi * r.hi
    rest = fma(cube, horner(r.hi, numbers("log1p")), head.lo + fma(-r.hi, r.lo, r.lo))
    n, ln2 = (k + doublings if doublings else k) - step.n, pair("short_ln2", k)
    return ordered_sum(n * ln2.hi, head.hi).plus_small(fma(n, ln2.lo, rest))


def _log_times(x: Lanes, factor: HiLo) -> Estimate:
    """The low part is not normalized, so its two roundings and its lost product cost 2.4 more."""
    logarithm = log_of(x)
    head = exact_product(logarithm.hi, factor.hi)
    lo = fma(logarithm.lo, factor.hi, fma(logarithm.hi, factor.lo, head.lo))
    return Estimate(HiLo(head.hi, lo, normalized=False), LOG_ERROR, ~is_positive_normal(x))


def _excess(x: Lanes | HiLo, logarithm: Multiword) -> Multiword:
    x, power = as_pair(x), Exponential.of(logarithm)
    return Multiword.of(HiLo(scale(x.hi, -power.n), scale(x.lo, -power.n))) - power.rising


@method(lambda m, x: _excess(x, m.over()))
def log(x: Lanes) -> Estimate:
    return Estimate(log_of(x), LOG_ERROR, ~is_positive_normal(x))


@method(lambda m, x: _excess(x, m.over() * constant("ln2", x)))
def log2(x: Lanes) -> Estimate:
    return _log_times(x, pair("log2_of_e", x))


@method(lambda m, x: _excess(x, m.over() * constant("ln10", x)))
def log10(x: Lanes) -> Estimate:
    return _log_times(x, pair("log10_of_e", x))


@method(lambda m, x: _excess(exact_sum(x, 1.0), m.over()))
def log1p(x: Lanes) -> Estimate:
    """1 + x is exact as a pair, and for a small x the reduction gives x back."""
    total = exact_sum(x, 1.0)
    return Estimate(log_of(total), LOG_ERROR, ~is_positive_normal(total.hi), sign=x)
