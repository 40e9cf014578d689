from collections.abc import Iterator
from functools import partial
from typing import Any

import mpmath
import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Guide, pi
from mathkern.formats import Format

_ROOT = 1.4616321449683622, 9.549995429965697e-17, 2.89392992820415e-33
"""Where gamma is least and digamma is zero, as a sum."""

_LARGE = 16
"""From here, eight terms of digamma's asymptotic series give 70 bits."""

_SERIES = [mpmath.bernfrac(2 * k) for k in range(1, 9)]


def _asymptotic_terms(real: Any) -> list[Any]:
    """log(x) - digamma(x) is r times the polynomial in r = 1/x with these, the highest first."""
    terms = [real(1) / 2]
    for k, (numerator, denominator) in enumerate(_SERIES, start=1):
        terms += [real(int(numerator)) / int(2 * k * denominator), 0]
    return terms[-2::-1]


def _large_digamma(x: Array) -> Any:
    return np.log(x) - np.polyval(_asymptotic_terms(x.dtype.type), 1 / x) / x


def _small_digamma(x: Array) -> Any:
    """digamma(x) - digamma(root), by the recurrence, as terms that all have the factor x - root."""
    root = x.dtype.type(_ROOT[0]) + _ROOT[1]
    distance = x - _ROOT[0] - _ROOT[1] - _ROOT[2]
    at_x, at_root = 1 / (x + _LARGE), 1 / (root + _LARGE)
    value, slope = 0, np.zeros_like(x)
    for term in _asymptotic_terms(x.dtype.type):  # the series' divided difference
        value = value * at_root + term
        slope = slope * at_x + value
    steps = sum(1 / ((x + k) * (root + k)) for k in reversed(range(_LARGE)))
    return np.log1p(distance * at_root) + distance * (slope * at_x * at_root + steps)


def _reflected_digamma(x: Array) -> Any:
    offset = x - np.rint(x)
    return np.where(offset == 0, np.nan, _digamma(1 - x) - pi(x) / np.tan(pi(x) * offset))


def _digamma(x: Array) -> Any:
    forms = [_reflected_digamma, _large_digamma, lambda x: -1 / x, _small_digamma]
    result = np.piecewise(x, [x < 0, x >= _LARGE, x == 0], forms)
    cancels = (x < 0) & (np.abs(result) < 0.25)
    if x.dtype.type is np.float64 and cancels.any():  # correct rounding needs the lost digits
        result[cancels] = _reflected_digamma(x[cancels].astype(np.longdouble))
    return result


def _landmarks(format: Format) -> Iterator[Array]:
    """The minimum, the zeros of lgamma below 0, and the factorials. The later zeros hug poles."""
    poles = np.arange(5.0, 19)
    distances = 1 / np.cumprod(COUNTING[:18])[4:]
    yield np.array([_ROOT[0], 2.4570247382208006, 2.7476826467274127, 3.14358088835, 3.95529428486])
    yield np.concatenate([poles - distances, poles + distances])
    yield COUNTING[:200]


GUIDES = {
    "gamma": Guide(partial(libm.call, "tgamma"), _landmarks),
    "lgamma": Guide(partial(libm.call, "lgamma"), _landmarks),
    "digamma": Guide(_digamma, lambda format: [np.array(_ROOT[:1]), COUNTING[:200]]),
}
