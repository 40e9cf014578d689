"""A finished fit, and its three errors."""

import math
import random
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import round_to, spacing, to_fraction
from mathkern.remez.problem import Problem
from mathkern.remez.program import Program

_RANDOM_INPUTS = 3000
_REFERENCE_BITS = 320


@dataclass(frozen=True)
class Evaluation:
    """The worst error of the program on a sample of inputs. Others may err a little more."""

    error: float
    ulps: float
    inputs: list[float] = field(repr=False)
    errors: list[float] = field(repr=False)


@dataclass(frozen=True)
class Fit:
    function: str
    coefficients: dict[int, float]
    """The numerator's, by power, the fixed ones included."""
    denominator: dict[int, float]
    minimax_error: float
    """Of the best real coefficients."""
    rounded_error: float
    """Of these coefficients, in exact arithmetic."""
    format: Format = field(repr=False)
    problem: Problem = field(repr=False)
    curve: tuple[list[float], list[float]] = field(repr=False)

    @property
    def degree(self) -> int:
        return max(self.coefficients)

    @property
    def is_rational(self) -> bool:
        return len(self.denominator) > 1

    @property
    def interval(self) -> tuple[float, float]:
        low, high = self.problem.interval
        return float(low), float(high)

    @property
    def evaluated_error(self) -> float:
        """Of these coefficients, evaluated with FMA in their own type."""
        return self.evaluation.error

    @cached_property
    def program(self) -> Program:
        return Program(self.coefficients, self.denominator, self.format)

    def __call__(self, x: float) -> float:
        """What the printed code returns for x."""
        return self.program(float(round_to(x, self.format)))

    @cached_property
    def evaluation(self) -> Evaluation:
        inputs, errors, ulps = [], [], []
        with mp.workprec(_REFERENCE_BITS):
            for x in self._inputs():
                if point := self.problem.value_and_weight(mp.mpf(x)):
                    value, weight = point
                    miss = self.program(x) - value
                    exact = to_fraction(value) or Fraction(self.format.min_subnormal)
                    ulp = spacing(exact, self.format, self.format.precision)
                    inputs.append(x)
                    errors.append(float(weight * miss) if weight else 0.0)
                    ulps.append(float(abs(miss) * ulp.denominator / ulp.numerator))
        worst = max(map(abs, errors), default=math.nan)
        return Evaluation(worst, max(ulps, default=math.nan), inputs, errors)

    def _inputs(self) -> list[float]:
        """Floats of the interval: the fit's own points, the peaks among them, and random ones."""
        low, high = map(Fraction, self.interval)
        draw = random.Random(0).random
        points = [low + (high - low) * Fraction(draw()) for _ in range(_RANDOM_INPUTS)]
        inputs = {round_to(x, self.format) for x in (*points, *self.curve[0])}
        first, last = self.problem.interval
        return [x for x in sorted(map(float, inputs)) if first <= x <= last]
