from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array, locate
from mathkern.accuracy.guide import Draw, Guide
from mathkern.formats import Format


def _clamp(x: Array, lo: Any, hi: Any) -> Array:
    raised = np.where((x < lo) | np.isnan(lo), lo, x)
    return np.where((raised > hi) | np.isnan(hi), hi, raised)


def _mix(x: Array, y: Array, a: Array, format: Format) -> Array:
    rest = locate(libm.call("fma", -a, x, x), format).nearest
    return libm.call("fma", a, y, rest.astype(x.dtype))


def _frac(x: Array, format: Format) -> Array:
    fraction = np.minimum(x - np.floor(x), _below_one(format))
    return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), fraction)


def _below_one(format: Format) -> float:
    return 1 - format.epsilon / 2


def _exact_mix(mp: Any, format: Format, nearest: Any, x: Any, y: Any, a: Any) -> Any:
    return mp.fadd(a * y, nearest(mp.fsub(x, a * x, exact=True)), exact=True)


def _cancelling(draw: Draw) -> list[Array]:
    x, y, _ = draw.arguments
    return [x, y, x / (x - y)]


GUIDES = {
    "clamp": Guide(_clamp),
    "saturate": Guide(lambda x: _clamp(x, 0, 1)),
    "step": Guide(lambda edge, x: np.where(x < edge, 0, 1)),
    "mix": Guide(_mix, related=_cancelling, needs_format=True, exact=_exact_mix, rounds_twice=True),
    "frac": Guide(
        _frac,
        needs_format=True,
        exact=lambda mp, format, nearest, x: min(x - mp.floor(x), _below_one(format)),
        highest=_below_one,
        rounds_twice=True,
    ),
}
