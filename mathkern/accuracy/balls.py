"""A reference in ball arithmetic, for functions that the C library lacks and mpmath is slow at.

A ball is a midpoint and a radius that is sure to hold the exact value. The precision is raised
until the radius is far below an ULP.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import mpmath
import numpy as np
from flint import arb, ctx

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide

Value = arb | float
"""A float is a special value, and is taken as it is."""

Pointwise = Callable[..., Value | tuple[Value, ...]]

_ENOUGH_BITS = 70
_PRECISIONS = [96 << doublings for doublings in range(8)]
_FAR_OUT = 1200
"""Beyond 2 to this power, and below its reciprocal, every value rounds alike."""


def rigorous(function: Pointwise, *facts: Any, **named_facts: Any) -> Guide:
    """The guide of a function that takes Python floats, special ones too, and gives balls."""

    def formula(*arguments: Array) -> tuple[Array, ...]:
        wide = arguments[0].dtype.type
        points = zip(*(x.astype(np.float64).ravel().tolist() for x in arguments), strict=True)
        rows = [[_as_float(y, wide) for y in settled(function, *point)] for point in points]
        return tuple(np.reshape(column, arguments[0].shape) for column in np.array(rows, wide).T)

    def exact(mp: Any, format: object, nearest: object, *point: Any) -> tuple[Any, ...]:
        values = settled(function, *map(float, point))
        return tuple(mpmath.mpf(_parts(y) if isinstance(y, arb) else y) for y in values)

    return Guide(formula, *facts, exact=exact, source="Arb's ball arithmetic", **named_facts)


def rigorous_with_unit(function: Pointwise, *facts: Any, **named_facts: Any) -> Guide:
    """For a function that gives its value and then its unit, and is too slow to call for each."""
    solved = lru_cache(1 << 17)(partial(settled, function))
    unit = np.vectorize(lambda *point: solved(*map(float, point))[1], otypes=[float])
    return rigorous(lambda *point: solved(*point)[0], *facts, unit=unit, **named_facts)


def settled(function: Pointwise, *point: float) -> tuple[Value, ...]:
    """Each result, at the first precision that is enough for all of them."""
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            found = function(*point)
        values = found if isinstance(found, tuple) else (found,)
        if all(map(_is_settled, values)):
            return values
    raise ArithmeticError(f"the reference {function} does not converge at {point}")


def saturating_exp(x: arb) -> arb:
    """exp(x), or where that is far beyond the range of floats, another such number."""
    return x.max(arb(-3 * _FAR_OUT)).min(arb(3 * _FAR_OUT)).exp()


@cache
def gauss_legendre(count: int) -> list[tuple[arb, arb]]:
    """Nodes and weights on [0, 1]. Rounding a node is harmless, so it is taken as exact."""
    with ctx.workprec(128):
        roots = (arb.legendre_p_root(count, k, weight=True) for k in range(count))
        return [(((1 + root) / 2).mid(), (weight / 2).mid()) for root, weight in roots]


def _is_settled(y: Value) -> bool:
    if not isinstance(y, arb) or y.rel_accuracy_bits() >= _ENOUGH_BITS:
        return True
    return bool(abs(y) < arb(2) ** -_FAR_OUT or abs(y) > arb(2) ** _FAR_OUT)


def _parts(y: arb) -> tuple[int, int]:
    """The midpoint, as an integer of about 100 bits at most and a power of two."""
    mantissa, exponent = map(int, y.mid().man_exp())
    dropped = max(0, mantissa.bit_length() - 100)
    return mantissa >> dropped, max(min(exponent + dropped, _FAR_OUT), -_FAR_OUT - 100)


def _as_float(y: Value, wide: type) -> Any:
    if not isinstance(y, arb):
        return y
    mantissa, exponent = _parts(y)
    head = float(mantissa)
    return np.ldexp(wide(head) + wide(float(mantissa - int(head))), exponent)
