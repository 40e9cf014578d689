from collections.abc import Iterator
from functools import partial

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import (
    COUNTING,
    Guide,
)
from mathkern.formats import Format


def _landmarks(format: Format) -> Iterator[Array]:
    """The minimum, the first zeros of lgamma below 0, and the factorials."""
    yield np.array([1.4616321449683622, 2.4570247382208006, 2.7476826467274127, 3.14358088835])
    yield COUNTING[:200]


GUIDES = {
    "gamma": Guide(partial(libm.call, "tgamma"), _landmarks),
    "lgamma": Guide(partial(libm.call, "lgamma"), _landmarks),
}
