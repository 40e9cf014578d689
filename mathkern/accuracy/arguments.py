"""A batch of inputs: one array for each argument of a function."""

from collections.abc import Sequence

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.catalogue import Function
from mathkern.formats import Format

Arguments = list[Array]


def as_arguments(function: Function, format: Format, columns: Sequence[Array]) -> Arguments:
    """Cast each column. Signalling NaNs, whose results are unspecified, become quiet."""
    with np.errstate(all="ignore"):
        return [
            np.where(x == x, x, np.copysign(np.nan, x)).astype(format.dtype)
            if kind == "f"
            else x.astype(np.int32 if kind == "i" else np.int64)
            for x, kind in zip(columns, function.inputs, strict=True)
        ]


def join(batches: Sequence[Arguments]) -> Arguments:
    return [np.concatenate(column) for column in zip(*batches, strict=True)]


def special_inputs(function: Function, format: Format) -> Arguments:
    """Every combination of special values."""
    sizes = [0, format.min_subnormal, format.min_normal, 0.5, 1, 2, 3, format.max, np.inf, np.nan]
    floats = np.array([*sizes, *np.negative(sizes)])
    exponents = np.array([0, 1, -1, 30, -30, 300, -300, 3000, -3000, 2**31 - 1, -(2**31)])
    axes = [floats if kind == "f" else exponents for kind in function.inputs]
    return as_arguments(function, format, [x.ravel() for x in np.meshgrid(*axes)])
