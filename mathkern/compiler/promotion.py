"""Which loop a call runs. A ufunc's table decides, whether the call is NumPy's, Numba's or a GPU's.

Each ufunc is announced here when it is made, and those who compile calls of it observe that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy._core import _multiarray_umath  # type: ignore[attr-defined, unused-ignore]

from mathkern.catalogue import ROUNDED_IN_FLOAT64
from mathkern.compiler.operands import Loop
from mathkern.formats import DType
from mathkern.operation import Operation
from mathkern.startup import first_use

Argument = DType | type[int] | type[float]
"""`int` and `float` stand for Python's numbers, which adapt to the other arguments."""


def numpy_twin(name: str) -> np.ufunc | None:
    """NumPy's own ufunc, even if a program has bound `np.sin` to something else."""
    twin = vars(_multiarray_umath).get(name)
    return twin if isinstance(twin, np.ufunc) else None


@dataclass(frozen=True)
class Rules:
    ufunc: np.ufunc
    function: Operation
    correctly_rounded: bool = False

    def __str__(self) -> str:
        return f"mathkern.{'correctly_rounded.' * self.correctly_rounded}{self.ufunc.__name__}"

    def resolve(self, arguments: Sequence[Argument]) -> tuple[DType, ...]:
        """The types that the ufunc picks for its operands. Else a `TypeError`."""
        if not any(isinstance(argument, np.dtype) for argument in arguments):
            arguments = [np.dtype(argument) for argument in arguments]  # nothing to adapt to
        try:
            return self.ufunc.resolve_dtypes((*arguments, *[None] * self.ufunc.nout))
        except TypeError:
            raise TypeError(self.refusal(arguments)) from None

    def loop(self, dtypes: tuple[DType, ...]) -> Loop | None:
        return Loop.serving(self.function, dtypes, self.correctly_rounded)

    def refusal(self, arguments: Sequence[object]) -> str:
        """The message for arguments of these types."""
        if self.correctly_rounded and self.function.name not in ROUNDED_IN_FLOAT64:
            wanted = "one float32 (convert with np.float32 if that loses nothing you need)"
        elif self.function.takes_integer:
            wanted = "a real number and a signed integer"
        else:
            counts = {1: "one real number", 2: "two real numbers", 3: "three real numbers"}
            wanted = counts.get(self.ufunc.nin, f"{self.ufunc.nin} real numbers")
        given = ", ".join(a.__name__ if isinstance(a, type) else str(a) for a in arguments)
        return f"{self} takes {wanted}, not ({given})"


Observer = Callable[[Rules], Any]

RULES: dict[np.ufunc, Rules] = {}
"""Of each ufunc that has been made."""

_observers: list[Observer] = []


def announce(rules: Rules) -> None:
    """Call this within `first_use`, before anyone can use the ufunc."""
    for observer in _observers:
        observer(rules)
    RULES[rules.ufunc] = rules


def observe(observer: Observer) -> None:
    """Call this for every ufunc made so far, and for each later one. It must import nothing."""

    def catch_up() -> None:
        _observers.append(observer)
        for rules in list(RULES.values()):
            observer(rules)

    first_use(catch_up)
