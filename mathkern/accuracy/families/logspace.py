import math
from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide, below_one, exponential_edges, logarithm_edges


def _logit(x: Array) -> Array:
    return np.where(x < 0.25, np.log(x / (1 - x)), np.log1p((2 * x - 1) / (1 - x)))


def _expit(x: Array) -> Any:
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def _exprel(x: Array) -> Array:
    return np.where(x == 0, 1, np.where(x == np.inf, x, np.expm1(x) / x))


def _comparable_terms(unit: float, draw: Draw) -> list[Array]:
    """The smaller argument adds about |x|, or is close to x."""
    x = draw.arguments[0]
    cancelling = np.log(np.abs(np.expm1(x * unit))) / unit
    return [x, np.where(draw.coin, cancelling, x + draw.spread(-8, 11))]


_EDGES, _RATIO_EDGES = (
    exponential_edges(math.log(2)),
    logarithm_edges(lambda t: 1 / (1 + np.exp(t))),
)

GUIDES = {
    "logaddexp": Guide(None, _EDGES, related=partial(_comparable_terms, 1)),
    "logaddexp2": Guide(None, _EDGES, related=partial(_comparable_terms, math.log(2))),
    "softplus": Guide(lambda x: np.logaddexp(0, x), _EDGES),
    "expit": Guide(_expit, _EDGES),
    "log_expit": Guide(lambda x: -np.logaddexp(0, -x), _EDGES),
    "exprel": Guide(_exprel, _EDGES),
    "logit": Guide(
        _logit, lambda format: [*_EDGES(format), *_RATIO_EDGES(format), below_one(format)]
    ),
}
