"""Each function in a type wider than the one under test, from NumPy and the C library alone.

Every formula is good to a few ULP of its arguments' type, and gives Annex F's special values.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array, locate
from mathkern.catalogue import Function
from mathkern.formats import Format


def _pi(x: Array) -> Any:
    return 4 * np.arctan(x.dtype.type(1))


def _sinpi(x: Array) -> Array:
    turn = x - 2 * np.rint(x / 2)
    sine = np.sin(_pi(x) * np.minimum(np.abs(turn), 1 - np.abs(turn)))
    return np.copysign(sine, np.where(sine == 0, x, turn))


def _cospi(x: Array) -> Array:
    return np.sin(_pi(x) * (0.5 - np.abs(x - 2 * np.rint(x / 2))))


def _erf_slope(x: Array) -> Any:
    return 2 / np.sqrt(_pi(x)) * np.exp(-x * x)


def _erfinv(y: Array) -> Array:
    """Halley's iteration, from Winitzki's estimate, which is good to 0.2%."""
    size = np.abs(y)
    log = np.log1p(-size * size)
    shift = 2 / (np.pi * 0.147) + log / 2
    x = np.sqrt(-log / 0.147 / (np.sqrt(shift * shift - log / 0.147) + shift))
    x = np.where(size < 1e-3, size * np.sqrt(_pi(y)) / 2, x)
    for _ in range(3):
        excess = np.where(size < 0.5, libm.call("erf", x) - size, 1 - size - libm.call("erfc", x))
        newton = excess / _erf_slope(x)
        x = x - newton / (1 + x * newton)
    return np.copysign(np.where(size == 1, np.inf, x), y)


def _ndtr(x: Array) -> Any:
    """erfc would magnify the rounding of x/sqrt(2) by x², so that is put back."""
    head = 181 / 256  # of 1/sqrt(2); short, so that its product with x is exact
    tail = (0.5 - head * head) / (np.sqrt(x.dtype.type(0.5)) + head)
    x = -np.clip(x, -100, 100)
    scaled = x * head + x * tail
    lost = (x * head - scaled) + x * tail
    return (libm.call("erfc", scaled) - lost * _erf_slope(scaled)) / 2


def _logit(x: Array) -> Array:
    return np.where(x < 0.25, np.log(x / (1 - x)), np.log1p((2 * x - 1) / (1 - x)))


def _expit(x: Array) -> Any:
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def _power(x: Array, y: Array) -> Array:
    """Not NumPy's, which may take a square root for a lone y of 1/2."""
    # glibc's powl(-inf, -2**63) is infinite. Twice that y has the same results in float64.
    return libm.call("pow", x, np.where(y == -(2.0**63), 2 * y, y))


def _round_away(x: Array) -> Any:
    fraction, whole = np.modf(x)
    return whole + np.trunc(2 * fraction)


def _clamp(x: Array, lo: Any, hi: Any) -> Array:
    raised = np.where((x < lo) | np.isnan(lo), lo, x)
    return np.where((raised > hi) | np.isnan(hi), hi, raised)


def _mix(x: Array, y: Array, a: Array, format: Format) -> Array:
    rest = locate(libm.call("fma", -a, x, x), format).nearest
    return libm.call("fma", a, y, rest.astype(x.dtype))


def _frac(x: Array, format: Format) -> Array:
    fraction = np.minimum(x - np.floor(x), 1 - format.epsilon / 2)
    return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), fraction)


_FORMULAS: dict[str, Callable[..., Any]] = {
    "exp10": lambda x: np.power(10, x),
    "sincos": lambda x: (np.sin(x), np.cos(x)),
    "sinpi": _sinpi,
    "cospi": _cospi,
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
    "power": _power,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "degrees": lambda x: x * (180 / _pi(x)),
    "radians": lambda x: x * (_pi(x) / 180),
    "erf": partial(libm.call, "erf"),
    "erfc": partial(libm.call, "erfc"),
    "erfinv": _erfinv,
    "ndtr": _ndtr,
    "gamma": partial(libm.call, "tgamma"),
    "lgamma": partial(libm.call, "lgamma"),
    "softplus": lambda x: np.logaddexp(0, x),
    "expit": _expit,
    "logit": _logit,
    "fma": partial(libm.call, "fma"),
    "round_away": _round_away,
    "clamp": _clamp,
    "saturate": lambda x: _clamp(x, 0, 1),
    "step": lambda edge, x: np.where(x < edge, 0, 1),
}
"""The rest are NumPy's functions of the same name."""

_FORMULAS_OF_FORMAT: dict[str, Callable[..., Any]] = {
    "isnormal": lambda x, format: np.isfinite(x) & (np.abs(x) >= format.min_normal),
    "mix": _mix,
    "frac": _frac,
}


def evaluate(function: Function, format: Format, wide: type, *arguments: Array) -> list[Array]:
    """Each result of the function for arguments in this format, as an array of type `wide`."""
    if function.name in _FORMULAS_OF_FORMAT:
        formula: Any = partial(_FORMULAS_OF_FORMAT[function.name], format=format)
    else:
        formula = _FORMULAS.get(function.name) or getattr(np, function.name)
    with np.errstate(all="ignore"):
        kinds = zip(arguments, function.inputs, strict=True)
        results = formula(*(x.astype(wide) if kind == "f" else x for x, kind in kinds))
    return [np.asarray(r, wide) for r in (results if isinstance(results, tuple) else [results])]
