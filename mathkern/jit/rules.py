"""Which loop a compiled call runs. These rules know NumPy's types, and no compiler's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mathkern.catalogue import Function
from mathkern.formats import FORMATS
from mathkern.ufuncs.abi import Loop

Argument = np.dtype[Any] | type[int] | type[float]
"""`int` and `float` stand for literals, which adapt to the other arguments as in NumPy."""


@dataclass(frozen=True)
class Choice:
    inputs: tuple[np.dtype[Any], ...]
    outputs: tuple[np.dtype[Any], ...]
    loop: Loop | None
    """None for complex and integer arithmetic, which has no kernel."""


@dataclass(frozen=True)
class Rules:
    """Made from the three arguments that `ufuncs.factory.observe` passes on."""

    ufunc: np.ufunc
    function: Function
    correctly_rounded: bool

    def __str__(self) -> str:
        return f"mathkern.{'correctly_rounded.' * self.correctly_rounded}{self.ufunc.__name__}"

    def refusal(self, arguments: Sequence[object]) -> str:
        """The message for arguments of these types."""
        if self.correctly_rounded:
            wanted = "one float32 (convert with np.float32 if that loses nothing you need)"
        elif "i" in self.function.inputs:
            wanted = "a real number and a signed integer"
        else:
            wanted = ("one real number", "two real numbers", "three real numbers")[
                self.ufunc.nin - 1
            ]
        given = ", ".join(a.__name__ if isinstance(a, type) else str(a) for a in arguments)
        return f"{self} takes {wanted}, not ({given})"

    def choose(self, arguments: Sequence[Argument]) -> Choice | None:
        """The types that the ufunc picks, or None if it refuses these.

        Compiled code has no float16, so the small integers that NumPy takes there go to float32.
        """
        if "i" in self.function.inputs or not any(isinstance(a, np.dtype) for a in arguments):
            arguments = [np.dtype(argument) for argument in arguments]  # nothing to adapt to
        try:
            resolved = self.ufunc.resolve_dtypes((*arguments, *[None] * self.ufunc.nout))
        except TypeError:
            return None
        dtypes = tuple(np.dtype(np.float32) if d == np.float16 else d for d in resolved)
        return Choice(dtypes[: self.ufunc.nin], dtypes[self.ufunc.nin :], self.loop(dtypes))

    def loop(self, dtypes: Sequence[np.dtype[Any]]) -> Loop | None:
        """The loop for operands of these types, if there is a kernel for them."""
        format = FORMATS.get(dtypes[0].name)
        integer_bits = 8 * dtypes[1].itemsize if "i" in self.function.inputs else 32
        return Loop(self.function, format, integer_bits, self.correctly_rounded) if format else None
