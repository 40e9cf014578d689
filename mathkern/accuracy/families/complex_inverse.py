import numpy as np

from mathkern.accuracy.families.complex_exponential import from_numpy
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, below_one
from mathkern.formats import Format


def _edges(format: Format) -> list[Array]:
    return [below_one(format), 2 - below_one(format)]


def _beside_circle_or_branch_point(draw: Draw) -> list[Array]:
    precision = draw.format.precision
    near = draw.spread(-precision - 4, 0)
    other = np.where(draw.uniform() < 0.5, draw.arguments[1], draw.spread(-2 * precision, 1))
    x, y = np.where(draw.coin, [np.cos(np.pi * near), np.sin(np.pi * near)], [1 + near, other])
    x, swapped = x * draw.one_of(-1, 1), draw.uniform() < 0.5
    return [np.where(swapped, y, x), np.where(swapped, x, y)]


GUIDES = from_numpy(
    "complex_inverse",
    weak_points=_edges,
    related=_beside_circle_or_branch_point,
    is_special=lambda x, y: x == 0 or y == 0,  # mpmath has one zero, and so one side of a cut
)
