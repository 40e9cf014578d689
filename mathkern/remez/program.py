"""A fit as straight-line code: Horner's rule with FMA. It is both simulated and printed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import mathkern
from mathkern.formats import Format
from mathkern.remez.arithmetic import Floats

Operand = str | float
"""A variable or a constant."""


@dataclass(frozen=True)
class Assignment:
    target: str
    operation: str
    operands: tuple[Operand, ...]


class Program:
    """Steps from x to the result, which the last one leaves in p."""

    def __init__(
        self,
        numerator: Mapping[int, float],
        denominator: Mapping[int, float],
        centre: float,
        format: Format,
    ) -> None:
        self.format = format
        self.steps: list[Assignment] = []
        self._variable = self._add("t", "-", "x", centre) if centre else "x"
        self._horner("p", numerator)
        if any(c for k, c in denominator.items() if k):
            self._horner("q", denominator)
            self._add("p", "/", "p", "q")

    def __call__(self, x: float) -> float:
        """The result as the format's own arithmetic gives it; inf if a step is not finite."""
        with np.errstate(all="ignore"):
            known = self._run(np.array([x], self.format.dtype))
        if not all(np.isfinite(value) for value, _ in known.values()):
            return math.inf
        return float(known["p"][0].item()) + 0.0  # a zero has no sign

    def rounding_errors(self, x: Floats) -> tuple[Floats, Floats]:
        """The results for an array, and to first order how far rounding has moved each."""
        result, error = np.broadcast_arrays(*self._run(x)["p"], x)[:2]
        return result, error

    def _run(self, x: Floats) -> dict[str, tuple[Floats, Floats]]:
        """The last value of each variable, with its error."""
        known = {"x": (x, np.zeros_like(x))}
        for step in self.steps:
            pairs = [
                known[o] if isinstance(o, str) else (x.dtype.type(o), 0) for o in step.operands
            ]
            known[step.target] = _track(step.operation, *pairs)
        return known

    def _add(self, target: str, operation: str, *operands: Operand) -> str:
        self.steps.append(Assignment(target, operation, operands))
        return target

    def _power(self, k: int) -> str:
        """The variable that holds (x - centre)**k."""
        name = f"{self._variable}{k}" if k > 1 else self._variable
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
            self._add(name, "fma", name, self._power(above), self._variable)
        elif lowest:
            self._add(name, "*", name, self._power(lowest))


def _track(operation: str, *operands: tuple[Any, Any]) -> tuple[Any, Any]:
    """One step on pairs of a value and its error."""
    match operation, operands:
        case "-", [a, (b, _)]:
            return _track("fma", a, (1, 0), (-b, 0))
        case "*", [a, b]:
            return _track("fma", a, b, (0, 0))
        case "/", [(a, a_error), (b, b_error)]:
            value = a / b
            return value, (mathkern.fma(value, b, -a) + a_error - value * b_error) / b
        case "fma", [(a, a_error), (b, b_error), (c, c_error)]:
            value, product = mathkern.fma(a, b, c), a * b
            total = product + c
            share = total - product
            lost = (product - (total - share)) + (c - share) + mathkern.fma(a, b, -product)
            return value, (value - total) - lost + (a * b_error + b * a_error + c_error)
    return operands[0]
