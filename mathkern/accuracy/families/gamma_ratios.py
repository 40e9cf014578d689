"""Quotients of gamma functions, from Arb's lgamma at a precision that outlasts the cancellation."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from flint import arb, ctx

from mathkern.accuracy.balls import Pointwise, Value, rigorous, saturating_exp
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide

_EXACT_BITS = 2200
"""Enough for any sum of floats."""


def _sum(*terms: float) -> arb:
    with ctx.workprec(_EXACT_BITS):
        return sum(map(arb, terms), arb(0))


def _quotient(above: Sequence[arb], below: Sequence[arb], log: bool = False) -> Value:
    """At a pole, the residue stands for the function."""
    total, sign, poles = arb(0), 1, 0
    bits = max(math.frexp(min(abs(float(z)), 1e308))[1] for z in (*above, *below, arb(1)))
    with ctx.workprec(ctx.prec + bits):
        for z, power in (*((z, 1) for z in above), *((z, -1) for z in below)):
            if z > 0:
                total += power * z.lgamma()
                continue
            sine = z.cos_pi() if z.is_integer() else z.sin_pi() / arb.pi()
            total -= power * (abs(sine).log() + (1 - z).lgamma())
            sign, poles = -sign if sine < 0 else sign, poles + power * z.is_integer()
    if poles:
        return poles * math.inf if log or poles > 0 else 0.0
    return total if log else sign * saturating_exp(total)


def _beta(a: float, b: float, log: bool = False) -> Value:
    if not (math.isfinite(a) and math.isfinite(b)):
        return (-math.inf if log else 0.0) if a > 0 and b > 0 and a != b else math.nan
    return _quotient([arb(a), arb(b)], [_sum(a, b)], log)


def _binom(n: float, k: float) -> Value:
    if n == math.inf and math.isfinite(k):
        return math.inf if k > 0 else float(k == 0)
    if not (math.isfinite(n) and math.isfinite(k)) or (n < 0 and n.is_integer()):
        return math.nan
    return _quotient([_sum(n, 1)], [_sum(k, 1), _sum(n, -k, 1)])


def _poch(x: float, m: float) -> Value:
    if m == 0:
        return 1.0
    if (x == math.inf and math.isfinite(m)) or (x > 0 and m == math.inf):
        return math.inf if m > 0 else 0.0
    if not (math.isfinite(x) and math.isfinite(m)):
        return math.nan
    return _quotient([_sum(x, m)], [arb(x)])


def _related(draw: Draw) -> list[Array]:
    """Either argument or their sum may be whole, small or beside a border, with either sign."""

    def signed(*kinds: Array) -> Array:
        signs = np.where(draw.uniform() < 0.75, 1, -1)
        return draw.one_of(*kinds) * signs

    def moderate() -> Array:
        return signed(
            draw.uniform(0, 5),
            draw.uniform(0, 200),
            draw.random.integers(0, 200, draw.count) / 2,
            np.exp2(draw.uniform(-60, 10)),
        )

    large = np.exp2(draw.uniform(10, 18))
    a = signed(moderate(), moderate(), large, np.exp2(draw.uniform(16, 70)), large**56)
    b = signed(moderate(), moderate(), moderate(), a + moderate(), a * 2.0**-9)
    return [a, b]


def _guide(function: Pointwise, **facts: Any) -> Guide:
    borders = np.array([1.74, 2.0**16, 2.0**53, 2.0**900])
    return rigorous(function, lambda format: [borders], related=_related, cost=200, **facts)


GUIDES = {
    "beta": _guide(_beta),
    "betaln": _guide(partial(_beta, log=True), unit=lambda a, b: np.ones_like(a)),
    "binom": _guide(_binom),
    "poch": _guide(_poch),
}
