from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide, simple_ratios
from mathkern.accuracy.parts import InParts, in_parts


def _in_base(base: int) -> InParts:
    def formula(x: Array, y: Array) -> tuple[Array, Array]:
        real, imaginary = in_parts(np.log)(x, y)
        return real / np.log(x.dtype.type(base)), imaginary / np.log(x.dtype.type(base))

    return formula


def _log1p(x: Array, y: Array) -> tuple[Array, Array]:
    real, imaginary = in_parts(np.log)(1 + x, y)
    excess = _accurate_sum([2 * x, *_square(x), *_square(y)])
    return np.where(np.abs(real) < 0.25, np.log1p(excess) / 2, real), imaginary


def _square(x: Array) -> list[Array]:
    """Exact terms, from halves of x that are at most half as long as its type."""
    spread = x * (2.0 ** (np.finfo(x.dtype).nmant // 2 + 1) + 1)
    head = spread - (spread - x)
    return [head * head, 2 * head * (x - head), (x - head) * (x - head)]


def _accurate_sum(terms: list[Array]) -> Array:
    """Each pass of exact additions gathers another type's worth of the sum in the last term."""
    for _ in range(3):
        for k in range(1, len(terms)):
            a, b = terms[k - 1 : k + 1]
            terms[k] = total = a + b
            terms[k - 1] = (a - (total - (total - a))) + (b - (total - a))
    return sum(terms)


def _beside_circle(centre: int, draw: Draw) -> list[Array]:
    """Half of the points lie on the circle where the real part of the logarithm vanishes."""
    near = np.abs(draw.spread(-2 * draw.format.precision, 1))
    x = centre + 1 - np.where(draw.uniform() < 0.5, near, near % 0.5 * 4)
    x = x.astype(draw.format.dtype).astype(np.float64)
    y = np.sqrt(np.abs((centre + 1 - x) * (x - (centre - 1))))
    on_circle = zip((x, y), simple_ratios(draw), strict=True)
    return [np.where(draw.coin, *choices) for choices in on_circle]


def _guide(formula: Callable[..., Any], centre: int = 0) -> Guide:
    # mpmath has one zero, and so knows only one side of the cut.
    related = partial(_beside_circle, centre)
    return Guide(formula, related=related, is_special=lambda x, y: y == 0 and x <= centre)


GUIDES = {
    "clog": _guide(in_parts(np.log)),
    "clog2": _guide(_in_base(2)),
    "clog10": _guide(_in_base(10)),
    "clog1p": _guide(_log1p, centre=-1),
    "csqrt": _guide(in_parts(np.sqrt)),
}
