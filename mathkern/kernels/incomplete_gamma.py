"""The regularized incomplete gamma functions, and the chi-squared and Poisson distributions.

`numerics/incomplete_gamma.py` has the regions and the method in each.
"""

import math
from dataclasses import replace

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, floor, is_between, select
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.incomplete_gamma import gamma_tail
from mathkern.numerics.tails import Tail

sorted_kernel = kernel(widens=True, sorts=True)


@sorted_kernel
def gammainc(a: Lanes, x: Lanes) -> Lanes:
    """A series, a continued fraction or Temme's uniform expansion, with a hi/lo exponent."""
    return gamma_tail(a, x).probability(upper=False)


@sorted_kernel
def gammaincc(a: Lanes, x: Lanes) -> Lanes:
    """As `gammainc`. Whichever tail is the smaller is computed directly."""
    return gamma_tail(a, x).probability(upper=True)


@sorted_kernel
def log_gammainc(a: Lanes, x: Lanes) -> Lanes:
    """The exponent plus the logarithm of the sum, or log1p of the other tail."""
    return gamma_tail(a, x).log_probability(upper=False)


@sorted_kernel
def log_gammaincc(a: Lanes, x: Lanes) -> Lanes:
    """As `log_gammainc`."""
    return gamma_tail(a, x).log_probability(upper=True)


@sorted_kernel
def chdtr(df: Lanes, x: Lanes) -> Lanes:
    """gammainc(df/2, x/2), with neither half rounded."""
    return gamma_tail(df, x, unit=2).probability(upper=False)


@sorted_kernel
def chdtrc(df: Lanes, x: Lanes) -> Lanes:
    """gammaincc(df/2, x/2), with neither half rounded."""
    return gamma_tail(df, x, unit=2).probability(upper=True)


@sorted_kernel
def pdtr(k: Lanes, mean: Lanes) -> Lanes:
    """gammaincc(floor(k) + 1, mean), with the sum not rounded."""
    return _poisson_tail(k, mean).probability(upper=True)


@sorted_kernel
def pdtrc(k: Lanes, mean: Lanes) -> Lanes:
    """gammainc(floor(k) + 1, mean), with the sum not rounded."""
    return _poisson_tail(k, mean).probability(upper=False)


def _poisson_tail(k: Lanes, mean: Lanes) -> Tail:
    """Where k + 1 is no float, Q(k + 1, mean) is Q(k, mean) plus the probability of k itself."""
    is_coarse = is_between(k, 2.0**k.format.precision, math.inf)
    tail = gamma_tail(select(is_coarse, k, select(k < 0, k, floor(k) + 1)), mean)

    def with_last_term() -> HiLo:
        term = tail.density / k
        return tail.factor.plus_small(select(tail.is_upper, term, -term))

    is_visible = is_coarse & (abs(mean - k) < k * 0.5)  # elsewhere the tail has underflowed
    return replace(tail, factor=amend(tail.factor, is_visible, with_last_term))
