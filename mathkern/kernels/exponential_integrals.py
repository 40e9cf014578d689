"""The exponential integrals Ei(x), and E1(x) = -Ei(-x).

With p a piecewise polynomial in q = 1/sqrt|x|:

    |x| < 1/4       Ei(x) = gamma + log|x| + x + x**2 * P(x)
    x <= -1/4       Ei(x) = exp(x) * p(q)/x
    x >= 1/4        Ei(x) = exp(x) * p(q) * (x - root)/x**2

float32 is computed in WIDE lanes, and the error budgets below are those of float64.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, by_regime, select, special_log
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import times_exp
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, reciprocal_root
from mathkern.numerics.logarithm import log_of_positive
from mathkern.numerics.piecewise import Pieces
from mathkern.numerics.polynomial import horner, padded_square

DATA = load("exponential_integrals")

SERIES_END = 0.25
"""Ei's root is at 0.37. Up to here the logarithm is under three times the result."""


@kernel(widens=True)
def exp1(x: Lanes) -> Lanes:
    """exp(-x)/x times a piecewise polynomial in 1/sqrt(x), or near zero a series with a logarithm.

    The polynomial costs 0.15 ULP, exp 0.2 and the last rounding 0.5, which makes 0.85.
    """
    return by_regime(
        (x < SERIES_END, lambda: select(x > 0, -_series(-x), -special_log(x))),
        otherwise=lambda: times_exp(_scaled_exp1(x, reciprocal_root(x)), -x),
    )


@kernel(widens=True)
def expi(x: Lanes) -> Lanes:
    """As `exp1`, with the factor that vanishes at the root taken out of the polynomial."""
    size = abs(x)

    def far() -> Lanes:
        q = reciprocal_root(size)
        scaled = by_regime(
            (x < 0, lambda: _scaled_exp1(size, q)), otherwise=lambda: _scaled_expi(x, q)
        )
        y = times_exp(scaled, x)
        return select(x < 0, -y, y)

    return by_regime(
        (size < SERIES_END, lambda: select(x == 0, -math.inf, _series(x))), otherwise=far
    )


def _series(x: Lanes) -> Lanes:
    """Ei(x). The logarithm costs 0.15 ULP, the small terms 0.1 and the last rounding 0.5."""
    leading = HiLo.constant(x, DATA["euler"][x.format]).plus_smaller(x)
    small = padded_square(x) * horner(x, DATA["series"][x.format])
    return log_of_positive(abs(x)).plus_smaller(leading).plus_small(small).rounded()


def _scaled_exp1(x: Lanes, q: HiLo) -> HiLo:
    return Pieces.of(DATA["exp1"], q.hi).pair(q) / x


def _scaled_expi(x: Lanes, q: HiLo) -> HiLo:
    first, second, third = DATA["root"][x.format]
    from_root = (exact_sum(x, -first) - second).plus_small(-third)
    return Pieces.of(DATA["expi"], q.hi).pair(q) * from_root / exact_product(x, x)
