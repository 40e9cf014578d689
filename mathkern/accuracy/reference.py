"""The exact value of a function: quickly from a wider type, or for certain from mpmath."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import mpmath
import numpy as np

from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, Exact, locate
from mathkern.catalogue import Function
from mathkern.formats import Format

_LONGDOUBLE_BITS = np.finfo(np.longdouble).nmant + 1
HAS_EXTENDED = _LONGDOUBLE_BITS in (64, 113)
"""Where longdouble is only a double, mpmath judges every float64 result."""

_MPMATH_BITS = 200
_TIE_BITS = 2400
"""Enough to tell arctan2(y, x) from y/x, or j1(x) from x/2, at a midpoint between subnormals."""


def name(format: Format) -> str:
    if format.bits < 64:
        return "float64 NumPy and libm"
    return f"longdouble libm ({_LONGDOUBLE_BITS} bits of precision)" if HAS_EXTENDED else "mpmath"


def tolerance(format: Format) -> float:
    """How far off `estimate` may be, in ULP of the format: 32 or more of the wider type's."""
    return 2.0**-6 if format.bits == 64 else 2.0 ** (format.precision - 46)


def evaluate(function: Function, format: Format, wide: type, *arguments: Array) -> list[Array]:
    """Each result of the function for arguments in this format, as an array of type `wide`."""
    known = guide(function)
    formula: Any = known.formula or getattr(np, function.name)
    formula = partial(formula, format=format) if known.needs_format else formula
    with np.errstate(all="ignore"):
        results = formula(*(x if x.dtype.kind == "i" else x.astype(wide) for x in arguments))
    return [np.asarray(r, wide) for r in (results if isinstance(results, tuple) else [results])]


def estimate(function: Function, format: Format, arguments: Sequence[Array]) -> list[Exact]:
    wide = np.longdouble if format.bits == 64 and HAS_EXTENDED else np.float64
    values = [locate(v, format) for v in evaluate(function, format, wide, *arguments)]
    if format.bits == 64 and not HAS_EXTENDED:
        # Even a zero or an infinity may be wrong, as Windows' tgamma(-175.99999999999997) is.
        settle(function, format, arguments, values, np.arange(len(arguments[0])))
    return values


def settle(
    function: Function,
    format: Format,
    arguments: Sequence[Array],
    values: Sequence[Exact],
    indices: Array,
) -> None:
    """Replace these estimates by mpmath's values. It knows no special value, so those stay."""
    for i in indices:
        point = [float(x[i]) for x in arguments]
        first = float(values[0].nearest[i])
        at_pole = math.isinf(first) and function.pole is not None and function.pole(*point)
        if at_pole or math.isnan(first) or not all(map(math.isfinite, point)):
            continue
        if guide(function).is_special(*point):
            continue
        for value, (nearest, offset) in zip(values, exactly(function, format, point), strict=True):
            if nearest == 0 and offset == 0 and value.nearest[i] == 0:  # else terms cancel, to +0
                nearest = math.copysign(0, value.nearest[i])
            value.nearest[i], value.offset[i] = nearest, offset


def exactly(
    function: Function, format: Format, point: Sequence[float], bits: int = _MPMATH_BITS
) -> list[tuple[float, float]]:
    """From mpmath, each result at a finite point of the domain: its nearest float and offset."""
    with mpmath.workprec(bits):
        arguments = [mpmath.mpf(x) for x in point]
        if in_format := guide(function).exact:
            results = in_format(mpmath, format, lambda x: _round(x, format)[0], *arguments)
        else:
            results = function.exact(mpmath, *arguments)
        found = [_round(r, format) for r in (results if isinstance(results, tuple) else [results])]
    may_be_tie = bits < _TIE_BITS and abs(found[0][1]) == 0.5
    return exactly(function, format, point, _TIE_BITS) if may_be_tie else found


def _round(value: Any, format: Format) -> tuple[float, float]:
    value = mpmath.mpmathify(value)
    sign, exponent = -1.0 if value < 0 else 1.0, mpmath.mag(value) - 1
    if exponent > format.max_exponent:
        return sign * math.inf, 0.0
    if exponent < format.min_exponent - _MPMATH_BITS:
        return sign * 0.0, 0.0
    spacing = max(exponent, format.min_exponent) - format.fraction_bits
    scaled = mpmath.ldexp(value, -spacing)
    whole = mpmath.nint(scaled)
    nearest = abs(float(mpmath.ldexp(whole, spacing)))
    return sign * (nearest if nearest <= format.max else math.inf), float(scaled - whole)
