from collections.abc import Iterator

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import (
    COUNTING,
    Guide,
    pi,
)
from mathkern.formats import Format


def _round_angles(format: Format) -> Iterator[Array]:
    yield np.concatenate([COUNTING * 15, COUNTING * (np.pi / 12)])


GUIDES = {
    "degrees": Guide(lambda x: x * (180 / pi(x)), _round_angles),
    "radians": Guide(lambda x: x * (pi(x) / 180), _round_angles),
}
