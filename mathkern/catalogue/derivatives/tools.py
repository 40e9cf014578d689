"""What the formulas for derivatives share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mathkern.operation import Formula


@dataclass(frozen=True)
class Lacking:
    """Stands for a derivative that we do not have."""

    argument: str
    """Words that follow "has no derivative in"."""


def piecewise(f: Any, x: Any, mask: Any, first: Formula, second: Formula, safe: float) -> Any:
    """first(x) where the mask holds, else second(x).

    Each gets `safe` for the other's elements, since an infinity that is not chosen would still make
    the next derivative NaN.
    """
    return f.where(mask, first(f.where(mask, x, safe)), second(f.where(mask, safe, x)))


def polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    """The constant comes first."""
    total: Any = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * x
        total += coefficient  # in place, which spares an array
    return total
