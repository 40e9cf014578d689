import math
import sys
from functools import partial

import numpy as np
from flint import arb

from mathkern.accuracy.balls import Value, rigorous_with_unit
from mathkern.accuracy.beta_balls import Beta
from mathkern.accuracy.families.incomplete_beta import shapes
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw

Quantile = tuple[Value, float]
"""And its unit: half the lesser tail, over the density."""

_NOWHERE = math.nan, 0.0
_NEARLY_INFINITE = 2**200
"""Degrees of freedom that change no quantile of the normal distribution by 2**-180."""


def _odds(a: arb, b: arb, p: float, is_upper: bool) -> tuple[arb, arb]:
    """And the unit of their logarithm."""
    beta = Beta(a, b)
    odds = beta.quantile(*(1 - arb(p), arb(p))[:: 1 if is_upper else -1])
    return odds, min(p, 1 - p) / beta.density(odds.mid()) / 2


def _unit(size: arb, rate: arb) -> float:
    """A quantile that has overflowed or underflowed has none."""
    return min(float(size * rate), sys.float_info.max) if 0 < float(size) < math.inf else 0.0


def _beta(is_upper: bool, a: float, b: float, p: float) -> Quantile:
    if a > 0 and b > 0 and p in (0, 1):
        return float(p != is_upper), 0.0
    if not (0 < a < math.inf and 0 < b < math.inf and 0 < p < 1):
        return _NOWHERE
    odds, unit = _odds(arb(a), arb(b), p, is_upper)
    x = 1 / (1 + 1 / odds)
    return x, _unit(x, unit / (1 + odds))


def _stdtrit(df: float, p: float) -> Quantile:
    if not (df > 0 and 0 <= p <= 1):
        return _NOWHERE
    if p in (0, 0.5, 1):
        return 0.0 if p == 0.5 else (p - 0.5) * math.inf, 0.0
    freedom = arb(min(df, _NEARLY_INFINITE))
    odds, unit = _odds(arb(0.5), freedom / 2, 2 * min(p, 1 - p), is_upper=True)
    t = (freedom * odds).sqrt()
    return -t if p < 0.5 else t, _unit(t, unit / 2)


def _fdtri(dfn: float, dfd: float, p: float) -> Quantile:
    if not (0 < dfn < math.inf and 0 < dfd < math.inf and 0 <= p <= 1):
        return _NOWHERE
    if p in (0, 1):
        return math.inf if p else 0.0, 0.0
    odds, unit = _odds(arb(dfn) / 2, arb(dfd) / 2, p, is_upper=False)
    f = odds * dfd / dfn
    return f, _unit(f, unit)


def _related(draw: Draw) -> list[Array]:
    """Probabilities in the bulk, in the tails, beside 1/2 and 1, and as small as a tiny shape."""
    parameters = [shapes(draw) for _ in draw.arguments[1:]]
    small = np.abs(draw.spread(-draw.format.precision, -1))
    probability = draw.one_of(
        draw.uniform(),
        small,
        np.exp2(-np.abs(draw.exponent)),
        1 - small,
        0.5 + np.where(draw.coin, small, -small),
        np.min(parameters, axis=0) * np.abs(draw.spread(-8, 10)),
    )
    return [*parameters, probability]


_guide = partial(rigorous_with_unit, related=_related, cost=2500)

GUIDES = {
    "betaincinv": _guide(partial(_beta, False)),
    "betainccinv": _guide(partial(_beta, True)),
    "stdtrit": _guide(_stdtrit),
    "fdtri": _guide(_fdtri),
}
