import math
from typing import Any

import numpy as np
from flint import acb, arb

from mathkern.accuracy.balls import Value, rigorous
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Draw, Guide
from mathkern.accuracy.series import hypergeometric

_LARGE = 7
"""From here 48 terms of Dawson's asymptotic series give 70 bits, and below it 140 of the other."""

_FAR = 12
"""From here 24 terms of w's asymptotic series give 90 bits of each part."""


def _dawsn(x: Array) -> Any:
    def near(x: Array) -> Any:
        return x * hypergeometric(x * x, lambda k: (k - 0.5) / (k + 0.5) / k, 140) * np.exp(-x * x)

    def far(x: Array) -> Any:
        return hypergeometric(1 / x / x, lambda k: k - 0.5, 48) / 2 / x

    return np.piecewise(x, [np.abs(x) < _LARGE], [near, far])


def _upper_faddeeva(z: acb) -> acb:
    """Far out, exp(-z**2) counts only so near the axis that all of it is there."""
    if abs(z) < _FAR:
        return (-z * z).exp() * (z * -1j).erfc()
    series, ratio = acb(1), 1 / (2 * z * z)
    for odd in range(47, 0, -2):
        series = 1 + odd * ratio * series
    smooth = series * 1j / (arb.pi().sqrt() * z)
    return smooth + (-z * z).exp() if z.imag < 1 and abs(z) < 50 else smooth


def _wofz(x: float, y: float) -> tuple[Value, Value]:
    squares = (abs(y) - abs(x)) * (abs(y) + abs(x))
    reflects = y < 0 and not squares < -2000
    if x == 0 and y < -30:
        return math.inf, x
    if math.isnan(x) or math.isnan(y) or (reflects and math.isinf(x * y * 2)):
        return math.nan, math.nan
    if math.isinf(x) or math.isinf(y):
        return -0.0 if y < 0 else 0.0, math.copysign(0, x)
    w = _upper_faddeeva(acb(x, abs(y)))
    if y < 0:
        exponent = acb((arb(y) - x) * (arb(y) + x), 2 * arb(x) * -y)
        modulus = exponent.real.min(2000).exp() if reflects else 0  # which is enough to overflow
        w = 2 * modulus * acb(0, exponent.imag).exp() - w.conjugate()
    return w.real, w.imag if x else x


def _voigt_profile(x: float, sigma: float, gamma: float) -> Value:
    if math.isnan(x) or not (sigma >= 0 and gamma >= 0):
        return math.nan
    if max(abs(x), sigma, gamma) == math.inf:
        return 0.0
    if sigma == 0:
        return abs(gamma) / (arb.pi() * abs(acb(x, gamma)) ** 2) if x or gamma else math.inf
    unit = sigma * arb(2).sqrt()
    height = _upper_faddeeva(acb(x, gamma) / unit).real / (unit * arb.pi().sqrt())
    return arb(2) ** -2000 if height.is_zero() else height  # the Gaussian was left out


def _reflected_term(x: Array, y: Array) -> Any:
    """Where it overflows, the largest float stands for it."""
    size = 2 * np.exp((y - x) * (y + x))
    return np.where(y < 0, np.minimum(size, np.finfo(size.dtype).max), 0.0)


def _across_borders(draw: Draw) -> list[Array]:
    """Beside the axis, the strip's edge, the far circle and the pole's last height; diagonals."""
    x = np.where(draw.coin, draw.uniform(-8, 8), draw.spread(-5, 5))
    x = np.where(draw.uniform() < 0.2, draw.arguments[0], x)
    circle = np.sqrt(np.abs(7.75**2 - x * x))
    y = draw.one_of(draw.spread(-30, 0), draw.spread(-3, 0), 0.3, -0.3, circle, 6.5, -np.abs(x))
    return [x, y]


def _in_units_of_sigma(draw: Draw) -> list[Array]:
    sigma = np.abs(np.where(draw.coin, draw.arguments[1], draw.spread(-2, 2)))
    x, y = _across_borders(draw)
    y = np.where(draw.uniform() < 0.2, np.abs(draw.arguments[2]), np.abs(y))
    return [x * np.sqrt(2) * sigma, sigma, y * np.sqrt(2) * sigma]


GUIDES = {
    "dawsn": Guide(_dawsn, cost=4),
    "wofz": rigorous(
        _wofz,
        lambda format: [COUNTING[:32] / 4],
        related=_across_borders,
        unit=_reflected_term,
        cost=100,
    ),
    "voigt_profile": rigorous(_voigt_profile, related=_in_units_of_sigma, cost=100),
}
