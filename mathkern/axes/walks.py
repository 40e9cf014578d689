"""The way through the arrays of one call. It never changes a result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from mathkern.formats import FORMATS, DType, Format

MOST_ARRAYS = 4
Shape = tuple[int, ...]


class Call(IntEnum):
    """The record of one thread's share. It is followed by each array's address."""

    WALK = 0
    FIRST_GROUP = 1  # a group is one row, or as many as there are lanes
    END_GROUP = 2
    START = 3  # of the range along the run
    STOP = 4
    PART = 5  # which of the threads that share a row this is
    PARTS = 6
    PARTIALS = 7  # where they exchange their maxima and sums
    BARRIER = 8
    ARRAYS = 9


PARTIAL_BYTES, MOST_FOLDS = 1024, 3

AXIS = 1 + MOST_ARRAYS
"""The words that describe an axis: its length, and each array's stride."""


class Field(IntEnum):
    """The record of a walk. It is followed by the outer axes, and then by the inner ones."""

    GRID_BITS = 0
    OUTER_AXES = 1  # these lead from one group to the next
    INNER_AXES = 2  # these lead from one run of a row to the next
    RUNS = 3
    RUN = 4  # the axis that is walked innermost
    LANE = RUN + AXIS  # the axis that the lanes lie along
    AXES = LANE + AXIS


class Axis(NamedTuple):
    length: int
    strides: Shape


@dataclass(frozen=True)
class Variant:
    """What the compiled code depends on."""

    name: str
    dtype: DType
    inputs: int
    outputs: int
    along: bool
    """Whether the lanes hold neighbours in one row. Else each has a row of its own."""
    contiguous: tuple[bool, ...]
    """For each array, whether the lanes are neighbours in its memory."""
    levels: int
    """How many integers hold a sum."""

    @property
    def format(self) -> Format:
        return FORMATS[self.dtype.name]

    def __str__(self) -> str:
        layout = "".join("sc"[is_contiguous] for is_contiguous in self.contiguous)
        way = "along" if self.along else "across"
        return f"{self.name}-{self.dtype.name}-{way}-{layout}-{self.levels}"


@dataclass(frozen=True, eq=False)
class Walk:
    variant: Variant
    groups: int
    run: int
    record: Shape


def lane_count(dtype: DType) -> int:
    return 16 if dtype.itemsize == 8 else 32


@lru_cache(maxsize=1024)
def plan(name: str, dtype: DType, inputs: int, axes: Shape, *layouts: tuple[Shape, Shape]) -> Walk:
    """Each layout is an array's shape and strides. The inputs come first, and have one shape."""
    every = [
        Axis(length, tuple(strides[k] * (shape[k] > 1) for shape, strides in layouts))
        for k, length in enumerate(layouts[0][0])
    ]
    inner = _merged([every[k] for k in axes])
    outer = _merged([axis for k, axis in enumerate(every) if k not in axes])
    lanes, nothing = lane_count(dtype), Axis(1, (0,) * len(layouts))

    def merit(axis: Axis) -> float:
        """The share of the lanes that it fills. Gathering them costs about twice as much."""
        filled = axis.length / (-(-axis.length // lanes) * lanes)
        return filled * (1 if axis.strides[0] == dtype.itemsize else 0.5)

    grid_bits, levels = _fixed_point(math.prod(axis.length for axis in inner), dtype)
    run, lane = (max(choices, key=merit, default=nothing) for choices in (inner, outer))
    runs = math.prod(axis.length for axis in inner) // run.length
    # Finishing a row alone costs about as much as `lanes` elements in every pass.
    along = merit(run) / (1 + lanes / (run.length * runs)) >= merit(lane) or not outer
    inner = [axis for axis in inner if axis is not run]
    if along:
        lane = run
    else:
        tiles = Axis(-(-lane.length // lanes), tuple(lanes * stride for stride in lane.strides))
        outer = [tiles, *(axis for axis in outer if axis is not lane)]
    contiguous = tuple(stride == dtype.itemsize for stride in lane.strides)
    variant = Variant(name, dtype, inputs, len(layouts) - inputs, along, contiguous, levels)
    padding = (0,) * (MOST_ARRAYS - len(layouts))
    words = (w for a in (run, lane, *outer, *inner) for w in (a.length, *a.strides, *padding))
    record = grid_bits, len(outer), len(inner), runs, *words
    return Walk(variant, math.prod(axis.length for axis in outer), run.length, record)


def _merged(axes: Sequence[Axis]) -> list[Axis]:
    """The fewest axes that visit the same elements, innermost first."""
    merged: list[Axis] = []
    for axis in sorted((a for a in axes if a.length > 1), key=lambda a: abs(a.strides[0])):
        if merged and axis.strides == tuple(merged[-1].length * s for s in merged[-1].strides):
            merged[-1] = Axis(merged[-1].length * axis.length, merged[-1].strides)
        else:
            merged.append(axis)
    return merged


def _fixed_point(terms: int, dtype: DType) -> tuple[int, int]:
    """The bits that each 64-bit integer takes from a term, and how many integers that needs.

    None overflows, and what the last one leaves of all the terms is below 1/64 ULP of 1.
    """
    growth, precision = terms.bit_length(), max(FORMATS[dtype.name].precision, 24)
    bits = min(50, 62 - growth)
    if (levels := -(-(precision + 4 + growth) // bits)) > 4:
        raise ValueError(f"a row of {terms} elements is too long to sum")
    return bits, levels
