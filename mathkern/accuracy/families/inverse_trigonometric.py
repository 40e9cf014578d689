from collections.abc import Iterator

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, POWERS_OF_TWO, Guide, pi
from mathkern.formats import Format


def _edges(format: Format) -> Iterator[Array]:
    angles = np.concatenate([COUNTING[:31] * (np.pi / 64), POWERS_OF_TWO[:13]])
    yield np.concatenate([np.sin(angles), np.cos(angles), np.tan(angles)])
    yield (np.array([3, 4, 6, 8, 12, 16, 24]) - 13 / 16) / 7  # where arctan changes its slope


GUIDES = {
    **dict.fromkeys(("arcsin", "arccos", "arctan"), Guide(None, _edges)),
    "arctan2": Guide(None, _edges, is_special=lambda y, x: y == 0),  # that zero's sign decides
    "asinpi": Guide(lambda x: np.arcsin(x) / pi(x), _edges),
    "acospi": Guide(lambda x: np.arccos(x) / pi(x), _edges),
    "atanpi": Guide(lambda x: np.arctan(x) / pi(x), _edges),
    "atan2pi": Guide(lambda y, x: np.arctan2(y, x) / pi(x), _edges, is_special=lambda y, x: y == 0),
}
