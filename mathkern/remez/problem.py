"""What to approximate, where, by which terms, and how error is measured."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mpmath import mp

from mathkern.remez.arithmetic import Real, to_mpf
from mathkern.remez.errors import FitError

RealFunction = Callable[[Real], Real]
"""Of one of mpmath's numbers."""

_LARGEST_EXPONENT = 4096


def real_value(function: RealFunction, x: Real) -> Real | None:
    """function(x), or None where that is not a finite real number."""
    try:
        value = to_mpf(function(x))
    except FitError:
        raise
    except (ZeroDivisionError, ValueError):  # how mpmath reports a pole
        return None
    if value.imag or not mp.isfinite(value):
        return None
    if mp.mag(value) > _LARGEST_EXPONENT:
        raise FitError(f"the function or its weight is too large at x = {mp.nstr(x, 8)}")
    return value.real if mp.mag(value) > -_LARGEST_EXPONENT else mp.zero


def inner_point(interval: tuple[Real, Real]) -> Real:
    """A point of the interval at which a function is unlikely to have a zero or a pole."""
    low, high = interval
    return low + (high - low) / mp.e


@dataclass(frozen=True)
class Problem:
    """function(x) ≈ (fixed terms + free terms) / denominator, over an interval."""

    function: RealFunction
    interval: tuple[Real, Real]
    powers: Sequence[int]
    """The numerator's powers whose coefficients are free."""
    fixed: Mapping[int, Real] = field(default_factory=dict)
    """The numerator's other coefficients, by power."""
    denominator: Sequence[int] = (0,)
    """The denominator's powers, from 0. That one has the coefficient 1."""
    error: str = "relative"
    weight: RealFunction | None = None
    """If given, the error is weight(x) * (approximation - function(x)), whatever `error` says."""
    centre: float = 0.0
    """The powers are those of x - centre."""
    resolution: int = 56
    """Points that are 2**-resolution of the interval apart can be told from each other."""

    def __post_init__(self) -> None:
        if self.error not in ("absolute", "relative"):
            raise FitError(f"the error is 'absolute' or 'relative', not {self.error!r}")
        if not self.powers:
            raise FitError("there is no coefficient left to fit")
        powers = [*self.powers, *self.fixed]
        if repeated := [power for power in powers if powers.count(power) > 1]:
            raise FitError(f"the power {repeated[0]} is given twice")

    @property
    def error_kind(self) -> str:
        return "weighted" if self.weight else self.error

    @property
    def unknowns(self) -> int:
        return len(self.powers) + len(self.denominator) - 1

    @property
    def is_rational(self) -> bool:
        return len(self.denominator) > 1

    @property
    def must_equioscillate(self) -> bool:
        """Whether Chebyshev's theorem applies: a fit is the best just if its error alternates."""
        steps = {b - a for each in (self.powers, self.denominator) for a, b in pairwise(each)}
        low, high = self.interval
        is_ordered = steps <= {1} or (len(steps) == 1 and not low < self.centre < high)
        return is_ordered and not self.fixed and not self.weight

    def value_and_weight(self, x: Real) -> tuple[Real, Real] | None:
        """The function at x and the factor on its error there, if both are defined."""
        value = real_value(self.function, x)
        if value is None:
            return None
        if self.weight:
            weight = real_value(self.weight, x)
        else:
            weight = 1 if self.error == "absolute" else 1 / value if value else None
        return None if weight is None else (value, weight)
