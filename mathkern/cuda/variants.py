"""Which GPU kernel a call runs. Nothing here loads LLVM or CuPy."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from mathkern.catalogue import SQRT, Function
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Argument, Rules
from mathkern.formats import DType

VECTOR_BYTES = 16
"""The widest access that a thread can make."""

TABLE_BYTES = 2 << 16
"""The result for every 16-bit input."""


def resolve(rules: Rules, arguments: Sequence[Argument]) -> Loop:
    """The loop that the ufunc would run. Else a `TypeError`."""
    dtypes = rules.resolve(arguments)
    if loop := rules.loop(dtypes):
        return loop
    advice = "use CuPy's or PyTorch's" if rules.function is SQRT else "convert to a float type"
    raise TypeError(f"{rules} has no GPU kernel for {dtypes[0]}: {advice}")


@dataclass(frozen=True, kw_only=True)
class Tiling:
    """How a block's share of the elements is dealt out. It never changes a result."""

    threads: int = 128
    elements: int
    """For each thread. They are all loaded first, which keeps the memory busy."""
    lanes: int = 1
    """How many of them go through the kernel together, and so share its tests for rare paths."""

    @property
    def size(self) -> int:
        return self.threads * self.elements


@dataclass(frozen=True)
class GridVariant:
    """A loop for one arrangement of its operands.

    Every parameter of the GPU kernel is a 64-bit word. They are each operand's address, or its
    bits if it is a scalar; the count; and how many elements may be reached by vector accesses.
    Unless the arrays are contiguous, there follow each length but the outermost with its
    `walks.reciprocal`, and each array's strides in bytes, both from the innermost axis on. Last
    comes the imaginary part of each complex128 scalar, whose first word holds only the real part.
    """

    loop: Loop
    stored: tuple[DType | None, ...]
    """The type in memory of each operand, or None for a scalar."""
    rank: int = 0
    """The number of axes, or 0 if all arrays are contiguous."""
    index_bits: int = 32
    """Enough for every index and offset along those axes."""
    vectors: bool = True
    """Whether the innermost axis can be read and written in vectors."""
    repeated: tuple[int, ...] = ()
    """If so, the inputs that are broadcast along it."""
    tabulated: bool = False
    """Whether results are read from a table that each block copies to its shared memory."""
    last: float | None = None
    """For one of the kernel's shortcuts, the value of the last argument."""
    ampere: bool = False
    """Whether it may use the instructions of compute capability 8.0."""

    @property
    def sizes(self) -> dict[int, int]:
        """The bytes in an element of each array."""
        return {k: dtype.itemsize for k, dtype in enumerate(self.stored) if dtype is not None}

    @property
    def long_scalars(self) -> list[int]:
        """The inputs that take two parameters."""
        sizes = self.loop.sizes
        return [k for k, dtype in enumerate(self.stored) if dtype is None and sizes[k] > 8]

    @property
    def parameters(self) -> int:
        """How many the kernel has."""
        counts, lengths, strides = 2, max(0, self.rank - 1), self.rank * len(self.sizes)
        return len(self.stored) + counts + 3 * lengths + strides + len(self.long_scalars)

    @property
    def width(self) -> int:
        """The elements in one vector access."""
        return VECTOR_BYTES // max(self.sizes.values())

    @property
    def tiling(self) -> Tiling:
        if self.tabulated:
            return Tiling(threads=1024, elements=3 * self.width)
        function = self.loop.function
        if isinstance(function, Function) and function.has_parameters:  # the tile is sorted
            return Tiling(elements=8)
        if not self.vectors:
            return Tiling(elements=4, lanes=2)
        # With less than 32 bytes a thread on their way, the memory would idle.
        vectors = 1 if self.width >= 8 and len(self.loop.inputs) > 1 else 2
        return Tiling(elements=vectors * self.width, lanes=1 if self.loop.format.bits == 64 else 2)

    def __str__(self) -> str:
        """All that sets it apart."""
        return " ".join(str(getattr(self, field.name)) for field in fields(self))
