"""Arb's Bessel functions up to order 1000. Beyond, where those are slow, Olver's expansions.

Each function is a sum of terms in the two solutions at |v| and |x|, and the terms give its unit.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

import numpy as np
from flint import acb, arb, arb_poly, ctx, fmpq, fmpq_poly

from mathkern.accuracy.balls import Value, rigorous, settled
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Draw, Guide
from mathkern.catalogue.bessel_orders import DECLARED
from mathkern.formats import FLOAT64, Format

LARGE = 1000
_TERMS = 8
"""Beyond `LARGE`, the first term that is left out is below 2**-80."""

_INFINITE = arb(2) ** 5000

Weights = tuple[Value, Value]
"""Of the regular solution and the singular one."""


@cache
def _debye() -> list[fmpq_poly]:
    p, polynomials = fmpq_poly([0, 1]), [fmpq_poly([1])]
    for _ in range(_TERMS - 1):
        u = polynomials[-1]
        polynomials.append((p**2 - p**4) * u.derivative() / 2 + ((1 - 5 * p**2) * u).integral() / 8)
    return polynomials


def _debye_terms(v: arb, p: acb) -> list[acb]:
    return [arb_poly(u)(p) / v**k for k, u in enumerate(_debye())]


def _olver(v: arb, x: arb) -> tuple[arb, arb]:
    """J and Y by DLMF 10.20.4. Its terms cancel at x = v, so that point is moved a hair."""
    z = x / v if x != v else 1 - arb(2) ** -130 / v
    w = acb(1 - z * z).sqrt()
    xi = v * (((1 + w) / z).log() - w)
    t = (abs(xi) * 1.5).root(3) ** 2 * (1 if z < 1 else -1)
    terms, with_value, with_slope = _debye_terms(v, 1 / w), acb(0), acb(0)
    u = acb(1)
    for j in range(_TERMS):
        with_value += u * fmpq(6 * j + 1, 1 - 6 * j) * sum(terms[j % 2 : _TERMS - j : 2])
        with_slope -= u * sum(terms[1 - j % 2 : _TERMS - j : 2])
        u *= fmpq((6 * j + 1) * (6 * j + 5), 72 * (j + 1)) / xi
    a, b = with_value.real, (with_slope * 2 * t / (3 * xi)).real
    factor = (4 * t / (v * v * (1 - z * z))).root(4)
    ai, ai_slope, bi, bi_slope = t.airy()
    return factor * (a * ai + b * ai_slope), -factor * (a * bi + b * bi_slope)


def _ordinary(order: float, argument: float) -> tuple[arb, arb]:
    v, x = arb(order), arb(argument)
    return _olver(v, x) if order > LARGE else (x.bessel_j(v), x.bessel_y(v))


def _modified(order: float, argument: float) -> tuple[arb, arb]:
    """I*exp(-x) and K*exp(x)."""
    v, x = arb(order), arb(argument)
    if order <= LARGE:
        return x.bessel_i(v, scaled=True), x.bessel_k(v, scaled=True)
    w = (v * v + x * x).sqrt()
    terms, growth = _debye_terms(v, acb(v / w)), (v * (v / x).asinh() - v * v / (w + x)).exp()
    even, odd = sum(terms[::2]).real, sum(terms[1::2]).real
    root = (2 * arb.pi() * w).sqrt()
    return (even + odd) / (growth * root), (even - odd) * growth * arb.pi() / root


@lru_cache(1 << 16)
def _solutions(name: str, order: float, x: float) -> tuple[Value, ...]:
    """With the function's own scaling. Both the value and the unit ask for them."""
    is_modified = name[0] in "ik"
    if math.inf in (order, x) or x == 0:
        if x == math.inf:
            return (_INFINITE if name == "iv" else 0.0, 0.0) if order < x else (math.nan, math.nan)
        return float(order == 0), _INFINITE if is_modified else -_INFINITE
    if not is_modified:
        return settled(_ordinary, order, x)

    def unscaled(order: float, x: float) -> tuple[arb, arb]:
        (i, k), rise = _modified(order, x), arb(x).exp()
        scalings = {"ive": (i, k / rise**2), "kve": (i, k)}
        return scalings.get(name, (i * rise, k / rise))

    return settled(unscaled, order, x)


def _weights(name: str, v: float, x: float) -> list[Weights] | None:
    """For each result, by DLMF 10.4, 10.11 and 10.27. None where there is no real value."""
    if name[0] == "k":
        return [(0.0, 1.0)] if x >= 0 else None
    if name == "hankel1" and x < 0:
        mirrored = _weights("hankel2", -v, -x)
        return None if mirrored is None else [(-a, -b) for a, b in mirrored]
    if v == -math.inf or (v == math.inf and x < 0):
        return None
    s, c = arb(abs(v)).sin_cos_pi() if v < math.inf else (arb(0), arb(1))
    turn = acb(c, s) if v < 0 else acb(1)
    if name[0] == "h":
        first, second = (turn, turn * 1j), (turn.conjugate(), turn.conjugate() * -1j)
        if x < 0:
            across = acb(c, s if v > 0 else -s)  # exp(iπv)
            second = 2 * c * second[0] + across * first[0], 2 * c * second[1] + across * first[1]
        of_j, of_y = first if name == "hankel1" else second
        return [(of_j.real, of_y.real), (of_j.imag, of_y.imag)]
    if x < 0 and (name == "yv" or s != 0):
        return None
    if name == "yv":
        return [(turn.imag, turn.real)]
    a, b = (turn.real, -turn.imag) if name == "jv" else (arb(1), 2 * turn.imag / arb.pi())
    return [(a * c, b) if math.copysign(1, x) < 0 and s == 0 else (a, b)]


def _terms(name: str, v: float, x: float) -> list[list[arb]] | None:
    weights = None if math.isnan(v) or math.isnan(x) else _weights(name, v, x)
    if weights is None or math.isnan(float((both := _solutions(name, abs(v), abs(x)))[1])):
        return None
    return [[(arb(w) * y).mid() for w, y in zip(row, both, strict=True)] for row in weights]


def _value(name: str, v: float, x: float) -> tuple[Value, ...]:
    if (terms := _terms(name, v, x)) is None:
        return (math.nan,) * (2 if name[0] == "h" else 1)
    sums = tuple((a + b).mid() for a, b in terms)
    return tuple(map(float, sums)) if x == 0 else sums  # a pole is no overflow


def _unit(name: str, v: float, x: float) -> float:
    with ctx.workprec(96):
        terms = _terms(name, v, x)
    if terms is None or not 0 < abs(x) < math.inf or math.isinf(v):
        return math.ulp(0.0)  # the tests of special values check the sign of a zero
    size = max(float(abs(a) + abs(b)) for a, b in terms)
    if name[0] in "jyh" and abs(x) > max(abs(v), 0.5):
        size = max(size, math.hypot(*map(float, _solutions(name, abs(v), abs(x)))))
    elif abs(v) <= LARGE and all(a == 0 or b == 0 for a, b in terms):
        return 0.0
    if size == math.inf:
        return 0.0
    return min(max(size * max(1, abs(v) / LARGE), math.ulp(0.0)), FLOAT64.max)


def _orders(format: Format) -> Iterator[Array]:
    yield COUNTING[:80] / 2
    yield np.array([1e-9, 29, 34.8, 255.5, 256, 257, 999.5, LARGE])


def _beside_borders(draw: Draw) -> list[Array]:
    """Around the turning point, where the methods meet, and on the way to overflow."""
    v = np.exp(draw.uniform(np.log(0.05), np.log(2 * LARGE)))
    v = np.where(draw.coin, v, draw.nudge(np.rint(2 * v).astype(draw.format.dtype) / 2))
    v = v.astype(np.float64)
    xs = [
        v + np.cbrt(v) * draw.uniform(-11, 11),
        draw.uniform(0, 40) + v * draw.random.integers(0, 2, draw.count),
        np.sqrt(np.abs(29**2 - v * v)),
        draw.uniform(0.7, 1.3),
        0.74 * v * np.exp2(-np.abs(draw.exponent) / v),
        np.abs(draw.exponent) * np.log(2) + v * draw.uniform(0, 0.4),
    ]
    return [np.where(draw.uniform() < 0.25, -v, v), np.abs(draw.one_of(*xs))]


def _guide(name: str) -> Guide:
    unit: Callable[..., Array] = np.vectorize(partial(_unit, name), otypes=[float])
    return rigorous(partial(_value, name), _orders, related=_beside_borders, unit=unit, cost=1000)


GUIDES = {function.name: _guide(function.name) for function in DECLARED}
