"""A finished fit, and its three errors."""

from dataclasses import dataclass, field
from functools import cached_property

from mathkern.formats import Format
from mathkern.remez.arithmetic import round_to
from mathkern.remez.evaluation import Evaluation, evaluate
from mathkern.remez.expression import describe
from mathkern.remez.problem import Problem
from mathkern.remez.program import Program
from mathkern.remez.solver import Minimax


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

    @staticmethod
    def of(best: Minimax, format: Format) -> "Fit":
        problem, solution = best.problem, best.rounded(format)
        terms = {**problem.fixed, **dict(zip(problem.powers, solution.numerator, strict=True))}
        return Fit(
            describe(problem.function),
            {k: float(terms[k]) for k in sorted(terms)},
            dict(zip(problem.denominator, map(float, solution.denominator), strict=True)),
            best.error,
            solution.error,
            format,
            problem,
            solution.curve,
        )

    @property
    def degree(self) -> int:
        return max(self.coefficients)

    @property
    def is_rational(self) -> bool:
        return len(self.denominator) > 1

    @property
    def centre(self) -> float:
        """The powers are those of x - centre."""
        return self.problem.centre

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
        return Program(self.coefficients, self.denominator, self.centre, self.format)

    def __call__(self, x: float) -> float:
        """What the printed code returns for x."""
        return self.program(float(round_to(x, self.format)))

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate(self.program, self.problem, self.curve)
