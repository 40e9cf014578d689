"""A function, and the types of its operands."""

from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from mathkern.catalogue import COMPLEX, SQRT, Function
from mathkern.formats import FLOAT64, DType, Format, format_of, part_format
from mathkern.operation import Operation


@dataclass(frozen=True)
class Loop:
    function: Operation
    dtypes: tuple[DType, ...]
    """Of each operand, inputs first."""
    correctly_rounded: bool = False
    scalars: int = 0
    """How many of the inputs, from the last one back, are a scalar in every call."""

    @staticmethod
    def of(
        function: Operation,
        format: Format,
        integers: Any = np.int32,
        correctly_rounded: bool = False,
    ) -> "Loop":
        """The loop for floats of one format."""
        return Loop(function, function.dtypes(format.dtype, np.dtype(integers)), correctly_rounded)

    @staticmethod
    def serving(
        function: Operation, dtypes: tuple[DType, ...], correctly_rounded: bool = False
    ) -> "Loop | None":
        """The loop for a row of a ufunc's table, if there is a kernel for its types."""
        if isinstance(function, Function) and function.is_complex:
            format = part_format(dtypes[-1])
            fits = format and dtypes == function.stored_dtypes(format)
            return Loop(function, dtypes) if fits else None
        if part_format(dtypes[0]) and function.name in COMPLEX and not correctly_rounded:
            return Loop(COMPLEX[function.name], dtypes)
        is_ours = format_of(dtypes[0]) and function is not SQRT
        return Loop(function, dtypes, correctly_rounded) if is_ours else None

    @property
    def entry(self) -> Function:
        """All that the catalogue says, for a loop of one of its functions."""
        assert isinstance(self.function, Function)
        return self.function

    @property
    def parts(self) -> list[int]:
        """For each operand, how many of the function's arguments or results lie in one element."""
        return [2 if part_format(dtype) else 1 for dtype in self.dtypes]

    @property
    def inputs(self) -> tuple[DType, ...]:
        return self.dtypes[: bisect(list(accumulate(self.parts)), len(self.function.inputs))]

    @property
    def outputs(self) -> tuple[DType, ...]:
        return self.dtypes[len(self.inputs) :]

    @property
    def sizes(self) -> list[int]:
        return [dtype.itemsize for dtype in self.dtypes]

    @property
    def format(self) -> Format:
        """Of the first float, or of the parts of a complex number."""
        formats = (format_of(dtype) or part_format(dtype) for dtype in self.dtypes)
        return next(filter(None, formats), FLOAT64)

    def __str__(self) -> str:
        named = *self.inputs, *filter(part_format, self.outputs)
        types = dict.fromkeys(dtype.name for dtype in named)
        return "-".join([self.function.name, *types, *["rounded"] * self.correctly_rounded])
