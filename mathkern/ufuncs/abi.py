"""What Python, the runtime and the loops agree on. Every record is an array of 64-bit words."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

from mathkern.catalogue import Function
from mathkern.formats import DType, Format, dtype_named

WORD = 8
MAX_OPERANDS = 4


@dataclass(frozen=True)
class Loop:
    """One function for one set of operand types."""

    function: Function
    format: Format
    integer_bits: int = 32
    """Of an integer input."""
    correctly_rounded: bool = False

    @property
    def sizes(self) -> list[int]:
        """The bytes in an element of each operand, inputs first."""
        outputs = {"f": self.format.bits // 8, "i": 4, "?": 1}
        inputs = outputs | {"i": self.integer_bits // 8}
        function = self.function
        return [inputs[k] for k in function.inputs] + [outputs[k] for k in function.outputs]

    @property
    def dtypes(self) -> list[DType]:
        """The type of each operand, in the same order."""
        names = {"f": self.format.name, "?": "bool"}
        kinds = zip(self.function.inputs + self.function.outputs, self.sizes, strict=True)
        return [dtype_named(names.get(kind, f"int{8 * size}")) for kind, size in kinds]

    def __str__(self) -> str:
        integers = f"-int{self.integer_bits}" * ("i" in self.function.inputs)
        rounded = "-rounded" * self.correctly_rounded
        return f"{self.function.name}-{self.format.name}{integers}{rounded}"


class Flag(IntFlag):
    """The warnings that a loop returns."""

    INVALID = 1
    DIVIDE = 2
    OVERFLOW = 4
    UNDERFLOW = 8


STREAM = 1 << MAX_OPERANDS
"""In a loop's options: bypass the caches. Bit k below it says that input k is one scalar."""


class Slot(IntEnum):
    """What NumPy hands to the runtime's entry as its `data`."""

    LOOP = 0  # the address of the machine code, or 0 before the first call
    BUILD = 1  # a Python callable that fills in LOOP
    POOL = 2
    INPUTS = 3
    OPERANDS = 4
    SIZES = 5  # a word for each operand


class Pool(IntEnum):
    """The one record that every call shares."""

    LIMIT = 0
    BUSY = 1  # threads at work on large arrays, callers included
    STARTED = 2  # threads ever started


class Hook(IntEnum):
    """The runtime's global `hooks`, which Python fills in."""

    BFLOAT16 = 0  # the class of its dtype
    CHECK_ARGUMENT = 1  # a Python callable that raises if it refuses an array
    DEFAULT_RESOLVER = 2  # NumPy's
