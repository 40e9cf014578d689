from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import (
    Draw,
    Guide,
)


def _round_away(x: Array) -> Any:
    fraction, whole = np.modf(x)
    return whole + np.trunc(2 * fraction)


def _cancelling(draw: Draw) -> list[Array]:
    x, y, _ = draw.arguments
    return [x, y, -x * y]


def _toward_an_exponent(draw: Draw) -> list[Array]:
    x = draw.arguments[0]
    return [x, draw.exponent - np.frexp(x)[1] + draw.random.uniform(-2, 2, len(x))]


GUIDES = {
    **dict.fromkeys(("fmod", "frexp", "modf"), Guide()),
    "fma": Guide(partial(libm.call, "fma"), related=_cancelling, rounds_twice=True),
    "ldexp": Guide(related=_toward_an_exponent),
    "round_away": Guide(_round_away),
    "isnormal": Guide(
        lambda x, format: np.isfinite(x) & (np.abs(x) >= format.min_normal),
        needs_format=True,
        exact=lambda mp, format, nearest, x: int(abs(x) >= format.min_normal),
    ),
}
