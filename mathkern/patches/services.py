"""Which operation serves a row of one of SciPy's ufuncs."""

from dataclasses import dataclass
from functools import cached_property

from mathkern.catalogue import Function
from mathkern.compiler.loader import PROVIDED
from mathkern.formats import FLOAT32, FLOAT64, DType, Format, parts_of
from mathkern.operation import Formula, Operation


@dataclass(frozen=True)
class Service:
    """An operation for the rows of a ufunc that have its numbers of arguments and results.

    It sees every operand as floats of one format: an integer converted, and a complex number as its
    two parts. So `"ff->f"` serves the rows `dd->d` and `ld->d`, and `"fff->ff"` serves `dD->D`.
    SciPy's own loop gets the elements whose result is NaN, and decides every special value.
    """

    ufunc: str
    """Its name in `scipy.special._ufuncs`. A release of SciPy that lacks it is no error."""
    operation: Operation
    """A function of the catalogue, or an operation that has `define`."""
    serves: Formula | None = None
    """Of the arguments' lanes, those that the operation is for. The others are left to SciPy."""


@dataclass(frozen=True, eq=False)
class ServedRow:
    """A row of one of SciPy's ufuncs that we have a kernel for."""

    name: str
    dtypes: tuple[DType, ...]
    service: Service

    @cached_property
    def parts(self) -> tuple[DType, ...]:
        """The type of each operand, but for a complex one those of its two parts."""
        return tuple(part for dtype in self.dtypes for part in parts_of(dtype))

    @property
    def format(self) -> Format:
        return FLOAT32 if self.parts[-1] == FLOAT32.dtype else FLOAT64

    @property
    def symbol(self) -> str:
        """What the loader calls a record of SciPy's own loop: its function, then its data."""
        return f"{PROVIDED}{self.name}.{''.join(dtype.char for dtype in self.dtypes)}"

    def fits(self, inputs: int) -> bool:
        """Whether the operation takes what this row does, given how many inputs the ufunc has."""
        operation, floats = self.service.operation, self.format.dtype
        count = sum(len(parts_of(dtype)) for dtype in self.dtypes[:inputs])
        if isinstance(operation, Function) and operation.is_complex:
            return self.dtypes == operation.stored_dtypes(self.format)
        return (
            operation.signature == f"{'f' * count}->{'f' * (len(self.parts) - count)}"
            and all(dtype == floats or dtype.kind == "i" for dtype in self.parts[:count])
            and all(dtype == floats for dtype in self.parts[count:])
        )
