import math
from collections.abc import Callable
from functools import partial

import numpy as np
from flint import arb, ctx

from mathkern.accuracy.balls import Value, rigorous
from mathkern.accuracy.beta_balls import Beta
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw


def _log_tails(a: float, b: float, x: float) -> tuple[Value, Value]:
    is_at_zero, is_at_one = a == 0 or b == math.inf, b == 0 or a == math.inf
    if not (a >= 0 and b >= 0 and 0 <= x <= 1) or (is_at_zero and is_at_one):
        return math.nan, math.nan
    if x in (0, 1) or is_at_zero or is_at_one:
        return (0.0, -math.inf) if x == 1 or (is_at_zero and x > 0) else (-math.inf, 0.0)
    beta = Beta(arb(a), arb(b))
    with ctx.workprec(beta.precision):
        return beta.log_tails(x / (1 - arb(x)))


def _f_log_tails(dfn: float, dfd: float, f: float) -> tuple[Value, Value]:
    if dfn > 0 and dfd > 0 and f == math.inf:
        return 0.0, -math.inf
    if not (0 < dfn < math.inf and 0 < dfd < math.inf and f >= 0):
        return math.nan, math.nan
    if f == 0:
        return -math.inf, 0.0
    beta = Beta(arb(dfn) / 2, arb(dfd) / 2)
    with ctx.workprec(beta.precision):
        return beta.log_tails(arb(f) * dfn / dfd)


def _exp(log: Value) -> Value:
    return log.exp() if isinstance(log, arb) else math.exp(log)


def _stdtr(df: float, t: float) -> Value:
    if not df > 0 or math.isnan(t):
        return math.nan
    if t == 0 or math.isinf(t):
        return 0.5 if t == 0 else float(t > 0)
    if df == math.inf:
        return (arb(-t) / arb(2).sqrt()).erfc() / 2
    beta = Beta(arb(0.5), arb(df) / 2)
    with ctx.workprec(beta.precision):
        half = beta.log_tails(arb(t) ** 2 / df)[1].exp() / 2
    return half if t < 0 else 1 - half


def shapes(draw: Draw) -> Array:
    """Mostly moderate, often whole or half, and else tiny, huge, or beside a border."""
    reach = draw.format.max_exponent
    return (
        draw.one_of(
            np.exp2(draw.uniform(-3, 6)),
            np.exp2(draw.uniform(-1, 12)),
            np.ceil(np.exp2(draw.uniform(0, 9))) / 2,
            np.abs(draw.spread(-60, 120)),
            np.abs(draw.spread(-reach - draw.format.fraction_bits, reach)),
            draw.nudge(draw.one_of(1, 2, 8, 12, 16, 24, 48).astype(draw.format.dtype)),
        )
        .astype(draw.format.dtype)
        .astype(np.float64)
    )


def _odds(draw: Draw, a: Array, b: Array) -> Array:
    """In the bulk, in the tails, and on the borders of the series and of the uniform expansion."""
    h, side = 1 / (1 / a + 1 / b), np.where(draw.coin, 1, -1)
    offset = side * h * 0.6
    return draw.one_of(
        a / b * np.exp(draw.normal(0, 1) / np.sqrt(h + 0.5)),
        a / b * np.exp(draw.uniform(-40, 40) / np.sqrt(h + 0.5)),
        np.where(draw.coin, draw.uniform(0, 750) / b, a / draw.uniform(0, 750)),
        np.exp2(side * draw.exponent / np.maximum(np.where(draw.coin, a, b), 1)),
        np.where(draw.coin, 1 / (b + 2), a + 2) * np.exp(draw.normal(0, 0.2)),
        (a - offset) / (b + offset),
        a / b,
    )


def _related(convert: Callable[[Array, Array, Array], list[Array]], draw: Draw) -> list[Array]:
    a, b = shapes(draw), shapes(draw)
    return convert(a, b, _odds(draw, a, b))


def _t_related(draw: Draw) -> list[Array]:
    df = 2 * shapes(draw)
    size = np.sqrt(df * _odds(draw, np.full_like(df, 0.5), df / 2))
    return [df, size * draw.one_of(-1, -1, 1)]


_beta = partial(
    rigorous, related=partial(_related, lambda a, b, odds: [a, b, odds / (1 + odds)]), cost=500
)
_f = partial(
    rigorous, related=partial(_related, lambda a, b, odds: [2 * a, 2 * b, odds * b / a]), cost=500
)

GUIDES = {
    "betainc": _beta(lambda *point: _exp(_log_tails(*point)[0])),
    "betaincc": _beta(lambda *point: _exp(_log_tails(*point)[1])),
    "log_betainc": _beta(lambda *point: _log_tails(*point)[0]),
    "log_betaincc": _beta(lambda *point: _log_tails(*point)[1]),
    "stdtr": rigorous(_stdtr, related=_t_related, cost=500),
    "fdtr": _f(lambda *point: _exp(_f_log_tails(*point)[0])),
    "fdtrc": _f(lambda *point: _exp(_f_log_tails(*point)[1])),
}
