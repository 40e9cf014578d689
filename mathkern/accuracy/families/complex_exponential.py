from collections.abc import Iterator
from typing import Any

import numpy as np

from mathkern.accuracy.families.trigonometric import multiples_of_half_pi, nearest_to_half_pi
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Draw, Guide
from mathkern.accuracy.parts import InParts, in_parts
from mathkern.catalogue import COMPLEX
from mathkern.formats import Format


def symmetric(function: Any, parity: str | None) -> InParts:
    """Where Annex G leaves the sign of a zero or an infinity open, the symmetries settle it."""

    def formula(x: Array, y: Array) -> tuple[Array, Array]:
        real, imaginary = in_parts(function)(np.fabs(x) if parity else x, np.fabs(y))
        if function is np.cos:  # its imaginary part is negative just inside the first quadrant
            imaginary = np.where(np.isfinite(x) & ~np.isnan(y), imaginary, -np.fabs(imaginary))
        left, below = np.signbit(x), np.signbit(y)
        real = np.where(left & (parity == "odd"), -real, real)
        return real, np.where(below ^ (left & (parity == "even")), -imaginary, imaginary)

    return formula


def from_numpy(family: str, **facts: Any) -> dict[str, Guide]:
    """For a family whose references are NumPy's own complex functions."""
    members = ((name, each) for name, each in COMPLEX.items() if each.family == family)
    return {f.name: Guide(symmetric(getattr(np, name), f.parity), **facts) for name, f in members}


def angle_edges(format: Format) -> Iterator[Array]:
    yield multiples_of_half_pi()[:1000]
    yield nearest_to_half_pi(format)
    yield COUNTING[:64] * (np.pi / 4)
    yield COUNTING * np.log(2)


def growth_and_angle(draw: Draw) -> list[Array]:
    """One part takes the result to any size, or nearly to none, and the other turns it."""
    growth = np.where(
        draw.uniform() < 0.5,
        draw.exponent * np.log(2) * draw.one_of(0.5, 1, 1, 2) + draw.spread(-3, 3),
        draw.spread(-draw.format.precision, 3),
    )
    angle = np.where(draw.uniform() < 0.5, draw.arguments[0], draw.spread(-2, 3))
    swapped = draw.uniform() < 0.5
    return [np.where(swapped, angle, growth), np.where(swapped, growth, angle)]


GUIDES = from_numpy("complex_exponential", weak_points=angle_edges, related=growth_and_angle)
