"""Seeded arguments for a function, and calls of it that are ready to time."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import Function
from mathkern.compiler.operands import Loop
from mathkern.compiler.tuning import CACHE_LINE
from mathkern.formats import FORMATS, DType

SIZE = 16384
"""Small enough to stay in cache, and too large for a branch predictor to learn by heart."""


def _dtypes(function: Function, dtype: str) -> tuple[DType, ...]:
    return Loop.of(function, FORMATS[dtype]).dtypes


def _aligned(shape: int | tuple[int, ...], dtype: DType) -> Array:
    """An empty array that starts a cache line, so that no contender wins or loses by chance."""
    size = int(np.prod(shape)) * dtype.itemsize
    room = np.empty(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


def ordinary(function: Function, dtype: str, shape: int | tuple[int, ...] = SIZE) -> list[Array]:
    random = np.random.default_rng(0)
    arguments = []
    for k, stored in enumerate(_dtypes(function, dtype)[: len(function.ordinary)]):
        arguments.append(_aligned(shape, stored))
        arguments[-1][...] = function.ordinary_at(k, random.random(shape)).astype(stored)
    return arguments


def outputs(function: Function, dtype: str, shape: int | tuple[int, ...] = SIZE) -> list[Array]:
    return [_aligned(shape, stored) for stored in _dtypes(function, dtype)[len(function.inputs) :]]


def takes_out(function: Function) -> bool:
    """Whether the usual form has `out=`. Where it has not, mathkern allocates as well."""
    return not callable(function.usual) and function.usual != "scipy.special.polygamma"


def pair(
    function: Function, arguments: Sequence[Any], out: Sequence[Array] = (), **options: Any
) -> tuple[partial[Any], partial[Any]]:
    """The same call of mathkern's function, and of what people use today in NumPy or SciPy."""
    operands = [*arguments, *(out if takes_out(function) else ())]
    ours, usual = (Subject.named(function.name, "float64", of).call for of in ("mathkern", "numpy"))
    return partial(ours, *operands, **options), partial(usual, *operands, **options)
