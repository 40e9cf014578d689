from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide
from mathkern.accuracy.series import euler, hypergeometric

_ROOT = 0.3725074107813666, 1.3140183414386028e-17, 6.4725688445954145e-34
"""Of Ei, as a sum."""

_LARGE = 50
"""From here 48 terms of the asymptotic series give 68 bits, and below it 140 of the other."""


def _far(x: Array) -> Any:
    """Ei(x), for either sign."""
    return np.where(x == np.inf, x, hypergeometric(1 / x, lambda k: k, 48) / x * np.exp(x))


def _near(x: Array) -> Any:
    return euler(x) + np.log(np.abs(x)) + x * hypergeometric(x, lambda k: k / (k + 1) ** 2, 22)


def _fraction(x: Array) -> Any:
    """Ei(x) for x <= -3/4, by the continued fraction of E1."""
    tail = np.zeros_like(x)
    for k in range(200, 0, -1):
        tail = k * k / (2 * k + 1 - x - tail)
    return -np.exp(x) / (1 - x - tail)


def _from_root(x: Array) -> Any:
    """Ei(x) - Ei(root), by the power series, as terms that all have the factor x - root."""
    root, distance = x.dtype.type(_ROOT[0]) + _ROOT[1], x - _ROOT[0] - _ROOT[1] - _ROOT[2]
    value, slope = 0, np.zeros_like(x)
    for k in np.arange(140, 0, -1, dtype=x.dtype):  # the series' divided difference
        value = (value * root + 1 / k) / k
        slope = slope * x / k + value
    return np.log1p(distance / root) + distance * slope


def _expi(x: Array) -> Any:
    regions = [(x > -_LARGE) & (x <= -0.75), (x > -0.75) & (x < 0.125), (x >= 0.125) & (x < _LARGE)]
    return np.piecewise(x, regions, [_fraction, _near, _from_root, _far])


GUIDES = {
    "exp1": Guide(lambda x: np.where(x < 0, np.nan, -_expi(-np.abs(x))), cost=4),
    "expi": Guide(_expi, lambda format: [np.array(_ROOT[:1])], cost=4),
}
