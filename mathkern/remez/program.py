"""A fit as straight-line code: Horner's rule with FMA. It is both simulated and printed."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from mathkern.formats import Format
from mathkern.remez.arithmetic import round_to

Operand = str | float
"""A variable or a constant."""

_EXACT: dict[str, Callable[..., Fraction]] = {
    "=": operator.pos,
    "*": operator.mul,
    "/": operator.truediv,
    "fma": lambda a, b, c: a * b + c,
}


@dataclass(frozen=True)
class Step:
    target: str
    operation: str
    operands: tuple[Operand, ...]


class Program:
    """Steps from x to the result, which the last one leaves in p."""

    def __init__(
        self, numerator: Mapping[int, float], denominator: Mapping[int, float], format: Format
    ) -> None:
        self.format = format
        self.steps: list[Step] = []
        self._horner("p", numerator)
        if any(c for k, c in denominator.items() if k):
            self._horner("q", denominator)
            self._add("p", "/", "p", "q")

    def __call__(self, x: float) -> float:
        """The result as the format's own arithmetic gives it; inf if a step is not finite."""
        values = {"x": Fraction(x)}
        try:
            for step in self.steps:
                operands = (values[o] if isinstance(o, str) else Fraction(o) for o in step.operands)
                values[step.target] = round_to(_EXACT[step.operation](*operands), self.format)
        except (ValueError, ZeroDivisionError):
            return math.inf
        return float(values["p"])

    def _add(self, target: str, operation: str, *operands: Operand) -> str:
        self.steps.append(Step(target, operation, operands))
        return target

    def _power(self, k: int) -> str:
        """The variable that holds x**k."""
        name = f"x{k}" if k > 1 else "x"
        if k > 1 and all(step.target != name for step in self.steps):
            self._add(name, "*", self._power(k // 2), self._power(k - k // 2))
        return name

    def _horner(self, name: str, coefficients: Mapping[int, float]) -> None:
        terms = {k: c for k, c in coefficients.items() if c} or {0: 0.0}
        powers = sorted(terms, reverse=True)
        lowest = powers[-1]
        # In x + x**3 * P, adding x last leaves only one rounding error of full size.
        adds_x = lowest == 1 and terms[1] == 1 and len(powers) > 1
        above, *rest = powers[:-1] if adds_x else powers
        self._add(name, "=", terms[above])
        for k in rest:
            self._add(name, "fma", name, self._power(above - k), terms[k])
            above = k
        if adds_x:
            self._add(name, "fma", name, self._power(above), "x")
        elif lowest:
            self._add(name, "*", name, self._power(lowest))
