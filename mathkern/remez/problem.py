"""What to approximate, where, by which terms, and how error is measured."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mathkern.remez.arithmetic import Real

Function = Callable[[Real], Real]


class FitError(ValueError):
    """The problem has no answer, or none was found. The message says why."""


@dataclass(frozen=True)
class Problem:
    """function(x) ≈ (fixed terms + free terms) / denominator, over an interval."""

    function: Function
    interval: tuple[Real, Real]
    powers: Sequence[int]
    """The numerator's powers whose coefficients are free."""
    fixed: Mapping[int, Real] = field(default_factory=dict)
    """The numerator's other coefficients, by power."""
    denominator: Sequence[int] = (0,)
    """The denominator's powers. The first has the coefficient 1."""
    error: str = "relative"
    weight: Function | None = None
    """If given, the error is weight(x) * (approximation - function(x)), whatever `error` says."""

    def __post_init__(self) -> None:
        if self.error not in ("absolute", "relative"):
            raise FitError(f"the error is 'absolute' or 'relative', not {self.error!r}")
        if not self.powers or not self.denominator:
            raise FitError("there is no coefficient left to fit")
        for powers in ([*self.powers, *self.fixed], list(self.denominator)):
            if repeated := [power for power in powers if powers.count(power) > 1]:
                raise FitError(f"the power {repeated[0]} is given twice")

    @property
    def error_kind(self) -> str:
        return "weighted" if self.weight else self.error

    @property
    def unknowns(self) -> int:
        return len(self.powers) + len(self.denominator) - 1

    @property
    def degree(self) -> int:
        return max(*self.powers, *self.fixed, *self.denominator)
