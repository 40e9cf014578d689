from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.families.error import erf_slope
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide, below_one, pi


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


GUIDES = {
    "erfinv": Guide(_erfinv, lambda format: [below_one(format)]),
    "erfcinv": Guide(_erfcinv, lambda format: [below_one(format), 2 * below_one(format)]),
    "ndtri": Guide(_ndtri, lambda format: [below_one(format), below_one(format) / 2]),
}
