from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.families.error import erf_slope
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide, below_one, pi
from mathkern.accuracy.series import hypergeometric

_LN2 = 0.6931471805599453, 2.3190468138462996e-17, 5.707708438416212e-34
_LOG_EDGES = np.arange(-96, 96) / 8


def _inverse(size: Array, tail: Array) -> Any:
    """The x >= 0 with erf(x) = size and erfc(x) = tail, of which the lesser must be exact.

    Newton's method on erf or on log(erfc), from Winitzki's estimate, which is good to 0.2%.
    """
    is_central = size < 0.5
    log = np.log(tail * (1 + size))
    shift = 2 / (np.pi * 0.147) + log / 2
    x = np.sqrt(np.sqrt(shift * shift - log / 0.147) - shift)
    x = np.where(size < 1e-3, size * np.sqrt(pi(size)) / 2, x)
    for _ in range(3):
        excess, erfc = np.empty_like(x), libm.call("erfc", x[~is_central])
        excess[is_central] = libm.call("erf", x[is_central]) - size[is_central]
        excess[~is_central] = erfc * np.log(tail[~is_central] / erfc)
        x = x - np.nan_to_num(excess / erf_slope(x))  # a double's erfc can underflow here
    return np.where(tail == 0, np.inf, x)


def _erfinv(y: Array) -> Any:
    return np.copysign(_inverse(np.abs(y), 1 - np.abs(y)), y)


def _erfcinv(y: Array) -> Any:
    return -np.copysign(_inverse(np.abs(1 - y), np.minimum(y, 2 - y)), y - 1)


def _ndtri(p: Array) -> Any:
    return -np.sqrt(p.dtype.type(2)) * _erfcinv(2 * p)


def _ndtri_exp(y: Array) -> Any:
    def near(y: Array) -> Any:
        excess = np.expm1(y + _LN2[0] + _LN2[1] + _LN2[2])
        tail = 2 * np.minimum(np.exp(y), np.abs(np.expm1(y)))
        return np.copysign(np.sqrt(y.dtype.type(2)) * _inverse(np.abs(excess), tail), excess)

    def far(y: Array) -> Any:
        """Iterate on the asymptotic series for h = x**2/2. Each step gains ten bits."""
        h = -y
        for _ in range(7):
            series = hypergeometric(-0.5 / h, lambda k: 2 * k - 1, 8)
            h = np.log(series / np.sqrt(4 * pi(y))) - np.log(h) / 2 - y
        return -2 * np.sqrt(h / 2)

    kinds = [(y >= -600) & (y <= 0), (y < -600) & (y > -np.inf), y == -np.inf]
    return np.piecewise(y, kinds, [near, far, -np.inf, np.nan])


GUIDES = {
    "erfinv": Guide(_erfinv, lambda format: [below_one(format)]),
    "erfcinv": Guide(_erfcinv, lambda format: [below_one(format), 2 * below_one(format)]),
    "ndtri": Guide(_ndtri, lambda format: [below_one(format), below_one(format) / 2]),
    "ndtri_exp": Guide(_ndtri_exp, lambda format: [np.array(_LN2[:1]), 4 * np.exp(_LOG_EDGES)]),
}
