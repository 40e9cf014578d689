from collections.abc import Callable
from functools import partial

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide, logarithm_edges


def _weighted(log: Callable[[Array], Array], x: Array, y: Array) -> Array:
    return np.where((x == 0) & ~np.isnan(y), 0, x * log(y))


def _entr(x: Array) -> Array:
    return np.where(x < 0, -np.inf, _weighted(np.log, -x, x))


def _rel_entr(x: Array, y: Array) -> Array:
    x, y, is_outside = np.abs(x), np.abs(y), np.minimum(x, y) < 0
    log = np.where(np.abs(x - y) < y / 2, np.log1p((x - y) / y), np.log(x / y))
    return np.where(is_outside, np.inf, np.where((x == 0) & (y >= 0), 0, x * log))


def _toward_an_exponent(log: Callable[[Array], Array], draw: Draw) -> list[Array]:
    """A weight that brings the product to the edge of overflow or underflow, or anywhere else."""
    y = draw.arguments[1]
    return [np.exp2(draw.exponent - np.log2(np.abs(log(y)))), y]


def _comparable(draw: Draw) -> list[Array]:
    x, ratios = np.abs(draw.arguments[0]), draw.uniform(0.3, 3)
    return [x, x * np.where(draw.coin, ratios, 1 + draw.spread(-draw.format.precision, -1))]


def _of_log(log: Callable[[Array], Array], inverse: Callable[[Array], Array]) -> Guide:
    related = partial(_toward_an_exponent, log)
    return Guide(partial(_weighted, log), logarithm_edges(inverse), related=related)


GUIDES = {
    "xlogy": _of_log(np.log, np.exp),
    "xlog1py": _of_log(np.log1p, np.expm1),
    "entr": Guide(_entr, logarithm_edges(np.exp)),
    "rel_entr": Guide(_rel_entr, related=_comparable),
}
