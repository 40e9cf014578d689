"""Seeded arguments for a function, and calls of it that are ready to time."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from bench.timing import Call
from mathkern.accuracy.floats import Array, dtype_of
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import Function
from mathkern.formats import FORMATS

SIZE = 16384
"""Small enough to stay in cache, and too large for a branch predictor to learn by heart."""


def _operand_type(letter: str, dtype: str) -> np.dtype[Any]:
    return dtype_of(FORMATS[dtype]) if letter == "f" else np.dtype(letter)


def ordinary(function: Function, dtype: str, shape: int | tuple[int, ...] = SIZE) -> list[Array]:
    random = np.random.default_rng(0)
    return [
        random.uniform(*interval, shape).astype(_operand_type(letter, dtype))
        for letter, interval in zip(function.inputs, function.ordinary, strict=True)
    ]


def outputs(function: Function, dtype: str, shape: int | tuple[int, ...] = SIZE) -> list[Array]:
    return [np.empty(shape, _operand_type(letter, dtype)) for letter in function.outputs]


def takes_out(function: Function) -> bool:
    """Whether the usual form has `out=`. Where it has not, mathkern allocates as well."""
    return not callable(function.usual)


def pair(
    function: Function, arguments: Sequence[Any], out: Sequence[Array] = (), **options: Any
) -> tuple[Call, Call]:
    """The same call of mathkern's function, and of what people use today in NumPy or SciPy."""
    operands = [*arguments, *(out if takes_out(function) else ())]
    ours, usual = (Subject.named(function.name, "float64", of).call for of in ("mathkern", "numpy"))
    return partial(ours, *operands, **options), partial(usual, *operands, **options)
