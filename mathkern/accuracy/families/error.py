from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide, pi
from mathkern.accuracy.series import hypergeometric
from mathkern.formats import Format

_FAR = 20
"""From here, twelve terms of erfcx's asymptotic series give 76 bits."""


def erf_slope(x: Array) -> Any:
    return 2 / np.sqrt(pi(x)) * np.exp(-x * x)


def _ndtr(x: Array) -> Any:
    """erfc would magnify the rounding of x/sqrt(2) by x², so that is put back."""
    head = 181 / 256  # of 1/sqrt(2); short, so that its product with x is exact
    tail = (0.5 - head * head) / (np.sqrt(x.dtype.type(0.5)) + head)
    x = -np.clip(x, -100, 100)
    scaled = x * head + x * tail
    lost = (x * head - scaled) + x * tail
    return (libm.call("erfc", scaled) - lost * erf_slope(scaled)) / 2


def _near_erfcx(x: Array) -> Any:
    x = np.maximum(x, -100)
    head = x.astype(np.float32).astype(x.dtype)  # whose square is exact
    return libm.call("erfc", x) * np.exp((x - head) * (x + head)) * np.exp(head * head)


def _far_erfcx(x: Array) -> Any:
    return hypergeometric(-0.5 / x / x, lambda k: 2 * k - 1, 12) / np.sqrt(pi(x)) / x


def _erfcx(x: Array) -> Any:
    return np.piecewise(x, [x > _FAR], [_far_erfcx, _near_erfcx])


def _log_ndtr(x: Array) -> Any:
    def far_left(x: Array) -> Any:
        return np.log(_far_erfcx(-x / np.sqrt(x.dtype.type(2))) / 2) - x / 2 * x

    forms = [far_left, lambda x: np.log1p(-_ndtr(-x)), lambda x: np.log(_ndtr(x))]
    return np.piecewise(x, [x < -1.5 * _FAR, x > 0], forms)


def _short_squares(format: Format) -> Iterator[Array]:
    """Large x whose x²/2 is a midpoint between two floats."""
    least = int(2 ** (format.precision / 2) + 1) | 1
    yield np.ldexp(least + 2.0 * np.arange(3), np.arange(format.max_exponent // 2)[:, None]).ravel()


GUIDES = {
    "erf": Guide(partial(libm.call, "erf")),
    "erfc": Guide(partial(libm.call, "erfc")),
    "erfcx": Guide(_erfcx),
    "ndtr": Guide(_ndtr),
    "log_ndtr": Guide(_log_ndtr, _short_squares),
}
