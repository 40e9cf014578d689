"""The way through the arrays of one call. It never changes a result.

Rows go through a kernel in groups, with a lane for what is known of each. Threads share out the
groups. Too few groups are cut into parts, and then each pass over them is a call of its own.
"""

import ctypes
import math
import struct
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mathkern.compiler import loader, tuning
from mathkern.compiler.abi import WORD
from mathkern.compiler.layout import Shape, merge_axes
from mathkern.formats import FORMATS, DType
from mathkern.ufuncs import capi, threads

MOST_ARRAYS, MOST_FOLDS, MOST_LEVELS = 4, 3, 4
AXIS = 1 + MOST_ARRAYS
"""The words that describe an axis: its length, and each array's stride."""

UNFINISHED = -1
"""In place of the warnings: the parts have made one pass, and need a call for the next."""


class Walk(IntEnum):
    """The record of a call. It ends with the outer axes, and then the inner ones."""

    PASS = 0  # the one that the parts are to make
    PARTIALS = 1  # where the parts leave their maxima and sums
    ARRAYS = 2  # the Python objects
    POOL = ARRAYS + MOST_ARRAYS
    GRID_BITS, GROUPS, GROUP_ROWS, PARTS, PART_ELEMENTS, PART_LENGTH = range(POOL + 1, POOL + 7)
    OUTER_AXES = PART_LENGTH + 1  # these lead from one group to the next
    INNER_AXES = OUTER_AXES + 1  # these lead from one run of a row to the next
    RUNS = INNER_AXES + 1
    RUN = RUNS + 1  # the axis that is walked innermost
    ROWS = RUN + AXIS  # the axis that leads from one row of a group to the next
    AXES = ROWS + AXIS


class Axis(NamedTuple):
    length: int
    strides: Shape


class RowVariant(NamedTuple):
    """What the compiled code depends on."""

    name: str
    dtype: DType
    inputs: int
    along: bool
    """Whether a step takes neighbours in one row. Else it takes one element from each row."""
    step: int
    contiguous: tuple[bool, ...]
    """For each array, whether the elements of a step are neighbours in its memory."""
    levels: int
    """How many integers hold a sum."""

    @property
    def outputs(self) -> int:
        return len(self.contiguous) - self.inputs

    @property
    def lanes(self) -> int:
        """The most rows in a group."""
        return 2 * _width(self.dtype) if self.along else self.step

    @property
    def partial_bytes(self) -> int:
        """Room for what one pass finds in one part."""
        return MOST_LEVELS * WORD * self.lanes

    def __str__(self) -> str:
        way = f"{'along' if self.along else 'across'}{self.step}"
        layout = "".join("sc"[is_contiguous] for is_contiguous in self.contiguous)
        return f"{self.name}-{self.dtype.name}-{way}-{layout}-{self.levels}"


def run(name: str, axes: Shape, *arrays: NDArray[Any], inputs: int = 1) -> None:
    """The inputs come first, and have one shape."""
    layouts = [(a.shape, a.strides) for a in arrays]
    walk, room = _prepare(name, axes, inputs, arrays[0].dtype, threads.get_num_threads(), *layouts)
    partials, done = np.empty(room, np.uint8) if room else None, 0
    while (raised := walk(done, id(partials), *map(id, arrays))) == UNFINISHED:
        done += 1
    if raised:
        capi.warn(name.removeprefix("weighted_"), raised)


@lru_cache(maxsize=1024)
def _prepare(
    name: str, axes: Shape, inputs: int, dtype: DType, limit: int, *layouts: tuple[Shape, Shape]
) -> tuple[Callable[..., int], int]:
    """A function of the record's first fields, and the bytes that its partial results need."""
    every = [
        Axis(length, tuple(strides[k] * (shape[k] > 1) for shape, strides in layouts))
        for k, length in enumerate(layouts[0][0])
    ]
    inner = _merged(every[k] for k in axes)
    outer = _merged(axis for k, axis in enumerate(every) if k not in axes)
    nothing, merit = Axis(1, (0,) * len(layouts)), partial(_merit, dtype)
    run, rows = (max(choices, key=merit, default=nothing) for choices in (inner, outer))
    terms = math.prod(axis.length for axis in inner)
    # Merging a row's lanes into one costs about as much as one more step.
    along = not outer or merit(run) / (1 + _step(dtype, run) / terms) >= merit(rows)
    stepped, (grid_bits, levels) = run if along else rows, _fixed_point(terms, dtype)
    contiguous = tuple(stride == dtype.itemsize for stride in stepped.strides)
    is_long = along and all(contiguous[:inputs]) and run.length >= tuning.LONG_RUN * _width(dtype)
    step = 4 * _width(dtype) if is_long else _step(dtype, stepped)
    variant = RowVariant(name, dtype, inputs, along, step, contiguous, levels)

    in_cache = max(1, tuning.GROUP_BYTES // (terms * dtype.itemsize))
    group_rows = min(variant.lanes, rows.length, in_cache if along else rows.length)
    tiles = Axis(math.ceil(rows.length / group_rows), tuple(group_rows * s for s in rows.strides))
    outer = [tiles, *(axis for axis in outer if axis is not rows)]
    inner = [axis for axis in inner if axis is not run]
    groups, elements = math.prod(axis.length for axis in outer), group_rows * terms
    wanted = min(tuning.PARTS_PER_THREAD * limit, tuning.PARTS_MOST) // groups if limit > 1 else 1
    parts = max(1, min(wanted, elements // tuning.PART_LEAST, run.length // step))
    fields = {
        Walk.POOL: threads.pool_address,
        Walk.GRID_BITS: grid_bits,
        Walk.GROUPS: groups,
        Walk.GROUP_ROWS: group_rows,
        Walk.PARTS: parts,
        Walk.PART_ELEMENTS: elements // parts,
        Walk.PART_LENGTH: math.ceil(run.length / (parts * step)) * step,
        Walk.OUTER_AXES: len(outer),
        Walk.INNER_AXES: len(inner),
        Walk.RUNS: terms // run.length,
    }
    unused = [0] * (MOST_ARRAYS - len(layouts))
    words = [*unused, *(fields[field] for field in sorted(fields))]
    for axis in (run, rows, *outer, *inner):
        words += [axis.length, *axis.strides, *unused]
    room = MOST_FOLDS * groups * parts * variant.partial_bytes if parts > 1 else 0
    return _bind(variant, np.array(words, np.int64).tobytes()), room


def _bind(variant: RowVariant, last_fields: bytes) -> Callable[..., int]:
    capi.check_layout()
    symbols = loader.in_default_mode(loader.link)(str(variant), "axes.rows.rows_module", variant)
    entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)(symbols("rows"))
    pack = struct.Struct(f"{Walk.ARRAYS + len(variant.contiguous)}q").pack
    return lambda *first_fields: entry(pack(*first_fields) + last_fields)


def _width(dtype: DType) -> int:
    """The lanes of the widest register. 16-bit floats are computed as float32."""
    return 8 if dtype.itemsize == 8 else 16


def _step(dtype: DType, axis: Axis) -> int:
    """Two registers hide each other's latency, if the axis reaches into the second."""
    return _width(dtype) * (2 if axis.length > _width(dtype) else 1)


def _merit(dtype: DType, axis: Axis) -> float:
    """The share of the lanes that steps along an axis fill, less the cost of gathering them."""
    step = _step(dtype, axis)
    filled = axis.length / (math.ceil(axis.length / step) * step)
    return filled if axis.strides[0] == dtype.itemsize else filled / tuning.GATHERING


def _merged(axes: Iterable[Axis]) -> list[Axis]:
    ordered = sorted(axes, key=lambda axis: -abs(axis.strides[0]))
    walks = list(zip(*(axis.strides for axis in ordered), strict=True))
    return list(map(Axis, *merge_axes([axis.length for axis in ordered], walks)))


def _fixed_point(terms: int, dtype: DType) -> tuple[int, int]:
    """The bits that each 64-bit integer takes from a term, and how many integers that needs.

    None overflows, and what the last one leaves of all the terms is below 1/64 ULP of 1.
    """
    growth, precision = terms.bit_length(), max(FORMATS[dtype.name].precision, 24)
    bits = min(50, 62 - growth)
    if bits <= 0 or (levels := math.ceil((precision + 4 + growth) / bits)) > MOST_LEVELS:
        raise ValueError(f"a row of {terms} elements is too long to sum")
    return bits, levels
