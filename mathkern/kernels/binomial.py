"""The binomial and negative binomial distributions and the beta density, for `scipy.stats`.

Their tails are incomplete beta functions, and their densities are that function's prefactor. They
take SciPy's order of arguments, and only the lanes that `patches/special.py` serves.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from mathkern.kernels.declaration import kernel
from mathkern.kernels.incomplete_beta import betainc, betaincc, is_fraction, iterative
from mathkern.kernels.inverse_beta import betaincinv
from mathkern.kernels.inverse_error import ndtri
from mathkern.lanes import (
    Lanes,
    Mask,
    clamp,
    floor,
    fma,
    hoisted,
    iterate,
    maximum,
    minimum,
    select,
    sort_by,
    sqrt,
)
from mathkern.numerics.beta_arguments import Point, Shapes
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_sum, ordered_sum, select_pair
from mathkern.numerics.incomplete_beta import beta_tail, log_fall, log_scaled_binomial
from mathkern.numerics.logarithm import log_pair

_NEARLY_NONE = 2.0**-90
"""As a count of zero, whose logarithm the deviance cannot take. It changes no bit."""

_MOST_COUNT = 2.0**52
"""Up to here, whole numbers and their sums are exact."""

_MOST_PROBES = 2 * 53
"""Enough to double a stride up to `_MOST_COUNT`, and to halve it again."""

density = kernel(registers=2, widens=True)


@iterative
def beta_ppf(p: Lanes, a: Lanes, b: Lanes) -> Lanes:
    return betaincinv.body(a, b, p)  # type: ignore[no-any-return]


@density
def beta_pdf(x: Lanes, a: Lanes, b: Lanes) -> Lanes:
    factor = HiLo.of(a) / exact_sum(a, b) * b / (ordered_sum(1.0, -x) * x)
    return _exp(_log_term(a, b, x) + log_pair(factor))


@density
def binom_pmf(k: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return _exp(_log_term(maximum(k, _NEARLY_NONE), maximum(n - k, _NEARLY_NONE), p))


@density
def nbinom_pmf(k: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return _exp(_log_term(n, maximum(k, _NEARLY_NONE), p) + log_pair(HiLo.of(n) / exact_sum(n, k)))


@iterative
def binom_cdf(k: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return betaincc.body(k + 1, n - k, p)  # type: ignore[no-any-return]


@iterative
def binom_sf(k: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return betainc.body(k + 1, n - k, p)  # type: ignore[no-any-return]


@iterative
def nbinom_cdf(k: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return betainc.body(n, k + 1, p)  # type: ignore[no-any-return]


@iterative
def nbinom_sf(k: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return betaincc.body(n, k + 1, p)  # type: ignore[no-any-return]


@iterative
def binom_ppf(q: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return _binomial(n, p).quantile(q, upper=False)


@iterative
def binom_isf(q: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return _binomial(n, p).quantile(q, upper=True)


@iterative
def nbinom_ppf(q: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return _negative_binomial(n, p).quantile(q, upper=False)


@iterative
def nbinom_isf(q: Lanes, n: Lanes, p: Lanes) -> Lanes:
    return _negative_binomial(n, p).quantile(q, upper=True)


def _log_term(a: Lanes, b: Lanes, x: Lanes) -> HiLo:
    """The logarithm of binom(a + b, a) * x**a * (1 - x)**b, where nothing needs a lift."""
    shapes = Shapes(a, b, a.like(0.0), a.like(1.0))
    return log_fall(shapes, Point.at(shapes, x)) - hoisted(log_scaled_binomial, a, b)


def _exp(log: HiLo) -> Lanes:
    log, vanishing = log.normalize(), HiLo.of(log.hi.like(-2000.0))
    return exp_parts(select_pair(log.hi < -2000, vanishing, log)).rounded_anywhere()


@dataclass(frozen=True)
class _Counts:
    """A distribution on the whole numbers from 0 to `last`."""

    mean: Lanes
    variance: Lanes
    skew: Lanes
    """The third cumulant over the second."""
    last: Lanes
    tail: Callable[[Lanes, bool], Lanes]
    """Of a count below the last, and whether it is the upper tail."""

    def quantile(self, q: Lanes, upper: bool) -> Lanes:
        """The least count whose lower tail is at least q, or whose upper tail is at most q.

        From Cornish and Fisher's guess, strides double until they cross it, and then halve. Mostly
        two probes are enough. A tail counts as q if it is that within its own error, as the median
        of a fair coin needs.
        """
        is_inside = is_fraction(q) & (self.variance > 0)
        z = ndtri(select(is_inside, q, 0.5))
        z = -z if upper else z
        sort_by(fma(z, 24.0, 128.0))
        guess = self.mean + fma(z, sqrt(self.variance), fma(z, z, -1.0) * self.skew * (1 / 6))
        slack = minimum(q, 1 - q) * (2.0**-50 if q.format.compensated else 2.0**-24)

        def is_open(state: tuple[Lanes, ...]) -> Mask:
            return is_inside & (state[1] - state[0] > 1)

        def probe(state: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
            below, above, k, stride = state
            tail = self.tail(k, upper)
            is_enough = (tail - q if upper else q - tail) <= slack
            below, above = select(is_enough, below, k), select(is_enough, k, above)
            step = minimum(stride, floor((above - below) * 0.5))
            return below, above, select(is_enough, k - step, k + step), stride * 2

        start = clamp(floor(guess + 0.5), 0.0, self.last - 1)
        first: tuple[Lanes, ...] = q.like(-1.0), self.last, start, q.like(1.0)
        found = iterate(first, is_open, probe, _MOST_PROBES)[1]
        return select(found < _MOST_COUNT, found, math.nan)


def _binomial(n: Lanes, p: Lanes) -> _Counts:
    def tail(k: Lanes, upper: bool) -> Lanes:
        return _tail(k + 1, n - k, p, not upper)

    return _Counts(n * p, n * p * (1 - p), fma(p, -2.0, 1.0), n, tail)


def _negative_binomial(n: Lanes, p: Lanes) -> _Counts:
    def tail(k: Lanes, upper: bool) -> Lanes:
        return _tail(n, k + 1, p, upper)

    mean = n * (1 - p) / p
    return _Counts(mean, mean / p, (2 - p) / p, n.like(_MOST_COUNT), tail)


def _tail(a: Lanes, b: Lanes, x: Lanes, upper: bool) -> Lanes:
    shapes = Shapes.of(a, b)
    return beta_tail(shapes, Point.at(shapes, x)).probability(upper)
