from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide
from mathkern.formats import Format


def _round_away(x: Array) -> Any:
    fraction, whole = np.modf(x)
    return whole + np.trunc(2 * fraction)


def _floor_divide(x: Array, y: Array, format: Format) -> Any:
    """Its bits are NumPy's by definition. NumPy works out 16-bit results in float32."""
    working = np.float64 if format.bits == 64 else np.float32
    return np.floor_divide(x.astype(working), y.astype(working))


def _cancelling(draw: Draw) -> list[Array]:
    x, y, _ = draw.arguments
    return [x, y, -x * y]


def _toward_an_exponent(draw: Draw) -> list[Array]:
    x = draw.arguments[0]
    return [x, draw.exponent - np.frexp(x)[1] + draw.uniform(-2, 2)]


GUIDES = {
    **dict.fromkeys(("fmod", "frexp", "modf"), Guide()),
    "remainder": Guide(rounds_twice=True),
    "floor_divide": Guide(_floor_divide, needs_format=True, is_special=lambda x, y: True),
    "fma": Guide(partial(libm.call, "fma"), related=_cancelling, rounds_twice=True),
    "ldexp": Guide(related=_toward_an_exponent),
    "round_away": Guide(_round_away),
    "isnormal": Guide(
        lambda x, format: np.isfinite(x) & (np.abs(x) >= format.min_normal),
        needs_format=True,
        exact=lambda mp, format, nearest, x: int(abs(x) >= format.min_normal),
    ),
}
