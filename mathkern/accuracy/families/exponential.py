import math
from functools import partial

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide, exponential_edges


def _less_one(base: int, x: Array) -> Array:
    """Far from 0, the rounding of x*log(base) would be magnified."""
    near = np.expm1(x * np.log(x.dtype.type(base)))
    return np.where(np.abs(x) < 0.5, near, np.power(base, x) - 1)


GUIDES = {
    "exp": Guide(None, exponential_edges(math.log(2))),
    "exp2": Guide(None, exponential_edges(1)),
    "exp10": Guide(lambda x: np.power(10, x), exponential_edges(math.log10(2))),
    "expm1": Guide(None, exponential_edges(math.log(2))),
    "exp2m1": Guide(partial(_less_one, 2), exponential_edges(1)),
    "exp10m1": Guide(partial(_less_one, 10), exponential_edges(math.log10(2))),
}
