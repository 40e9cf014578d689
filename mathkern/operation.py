"""What the compiler needs to know of anything that it makes a loop of."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any

import numpy as np

from mathkern.formats import DType

Formula = Callable[..., Any]

_INT32 = np.dtype(np.int32)


@dataclass(frozen=True, eq=False)
class Operation:
    """A function of the catalogue, a fused formula or a fit."""

    name: str
    """No other operation has it, so it can stand for the machine code in the cache."""
    _: KW_ONLY
    signature: str = "f->f"
    """A letter for each operand: `f` the float type, `i` an exponent, `?` a boolean.

    `n` is an integer that keeps all its bits: an int64, or in a fused formula any integer or bool.
    """
    define: Callable[[], Any] | None = None
    """Makes the kernel. The catalogue's functions need none, since theirs is found by name."""
    range: tuple[float, float] = (-inf, inf)
    """No result passes these ends, once they are rounded."""
    pole: Formula | None = None
    """Of the finite arguments that give infinity, those where it is exact and no overflow."""
    underflows: Formula | tuple[Formula, ...] | None = None
    """Of the finite arguments that give zero, those whose exact value is not zero.

    A tuple has one for each result. Where telling takes arithmetic, the kernel has this instead.
    """

    @property
    def inputs(self) -> str:
        return self.signature.partition("->")[0]

    @property
    def outputs(self) -> str:
        return self.signature.partition("->")[2]

    @property
    def takes_integer(self) -> bool:
        """Whether its second argument is one, as in `ldexp` and `pown`."""
        return self.inputs in ("fi", "fn")

    def dtypes(self, floats: DType, integers: DType = _INT32) -> tuple[DType, ...]:
        """The type of each operand, inputs first. An integer result is always an int32."""
        outputs = {"f": floats, "i": _INT32, "n": np.dtype(np.int64), "?": np.dtype(bool)}
        inputs = outputs | {"i": integers}
        return (*(inputs[k] for k in self.inputs), *(outputs[k] for k in self.outputs))


# `pole` and `underflows` use operators alone, so that they hold for floats and for lanes alike.
def always(x: Any, *_: Any) -> Any:
    return x == x
