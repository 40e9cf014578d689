from collections.abc import Iterator

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Guide
from mathkern.formats import Format


def _exact_roots(format: Format) -> Iterator[Array]:
    yield np.concatenate([COUNTING**3, COUNTING**2, (COUNTING / 8) ** 3])


GUIDES = {
    "cbrt": Guide(None, _exact_roots),
    "hypot": Guide(None, _exact_roots),
    "rsqrt": Guide(lambda x: 1 / np.sqrt(x), _exact_roots),
}
