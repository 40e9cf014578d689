"""From a problem to its minimax coefficients, and on to coefficients in a format."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from itertools import groupby

import numpy as np
from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import Array, Real, decimals, largest, to_fraction, to_mpf
from mathkern.remez.errors import ConvergenceError, FitError
from mathkern.remez.exchange import minimax, peaks
from mathkern.remez.grid import Grid
from mathkern.remez.lattice import representable
from mathkern.remez.problem import Problem
from mathkern.remez.singularities import require_bounded, root_between

_MAX_ROUNDS = 40
_LINEARIZED_ROUNDS = 8

log = logging.getLogger("mathkern.remez")
"""Says what is being worked on, at the level INFO."""


@dataclass(frozen=True)
class Solution:
    numerator: tuple[Fraction, ...]
    """The free coefficients, in the order of the problem's powers."""
    denominator: tuple[Fraction, ...]
    error: float
    """The error of these coefficients, in exact arithmetic."""
    curve: tuple[list[float], list[float]]
    """Points of the interval, and the signed error at each."""


class Minimax:
    """The best real coefficients, from function values of `digits` digits.

    Errors are found to three digits, which is quick and suits smooth functions. A `thorough` fit
    finds nine, and starts from a dense grid. `start` is a fit on the first few of the same powers.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        thorough: bool = False,
        digits: int = 48,
        start: "Minimax | None" = None,
    ) -> None:
        self.problem, self._thorough = problem, thorough
        self._context = Context(prec=digits + _guard_digits(problem))
        self._tolerance = Decimal("1e-9" if thorough else "1e-3")
        with localcontext(self._context):
            self._grid = Grid(problem, digits, thorough)
            self._reference = self._grid.coarse
            """The positions where the error last peaked."""
            require_bounded(self._grid)
            self._ideal = self._converge(start._padded(problem) if start else self._first_guess())
            require_bounded(self._grid)  # A faint pole shows only once the grid has found it.
            self._error = largest(self._grid.errors(self._ideal))
            self.is_exact = self._error <= self._grid.noise
            """Whether the error is too small to show in these digits."""

    @property
    def error(self) -> float:
        return 0.0 if self.is_exact else float(self._error)

    def alternations(self) -> int:
        """At how many points in a row the error reaches its maximum with alternating signs."""
        with localcontext(self._context):
            errors = self._grid.errors(self._ideal)
            tall = self._error * (1 - self._tolerance.sqrt())
            return len(list(groupby(error > 0 for error in errors if abs(error) >= tall)))

    def condition(self) -> float:
        """The error that comes of changing each term by its own size, and so of cancellation."""
        grid, n = self._grid, len(self.problem.powers)
        with localcontext(self._context):
            p, q = grid.fraction(self._ideal)
            above = abs(grid.numerator) @ abs(self._ideal[:n])
            below = abs(grid.denominator[:, 1:]) @ abs(self._ideal[n:])
            return float(largest((above + abs(p / q) * below) * grid.weight / q))

    def rounded(self, format: Format, split: int = 0) -> Solution:
        """The best coefficients in `format`. The first `split` of them have twice its precision."""
        grid, n = self._grid, len(self.problem.powers)
        bits = [format.precision * (2 if i < split else 1) for i in range(self.problem.unknowns)]
        self._report(f"choosing {format.name} coefficients")
        with localcontext(self._context):
            matrix = grid.jacobian(self._ideal)
            # What should be 0 by symmetry is only as small as the tolerance makes it.
            effects = abs(matrix).max(axis=0) * abs(self._ideal)
            vanishing = effects <= max(self._error * self._tolerance, grid.noise)
            ideal = self._ideal * ~vanishing
            errors = grid.errors(ideal)
            # A long fit is searched on part of the dense grid, with every peak, to save time.
            stride = 1 + len(bits) // 12 if self._thorough else 1
            reference = grid.rows(self._reference)
            rows = sorted({*range(0, len(errors), stride), *reference, *peaks(errors)})
            start = [rows.index(row) for row in reference]
            negligible = Decimal(2) ** (-16 if self._thorough else -11)
            found = representable(
                matrix[rows], errors[rows], ideal, start, format, bits, negligible
            )
            if (pole := self._pole(found)) is not None:
                raise ConvergenceError(
                    f"with {format.name} coefficients, the rational fit has a pole at "
                    f"x = {pole:.8g}; try other degrees or another centre"
                )
            error = grid.refine(decimals(found), self._tolerance)
            curve = [*map(float, grid.x)], [*map(float, grid.errors(decimals(found)))]
            error = error if error > grid.noise else Decimal(0)
        return Solution(tuple(found[:n]), (Fraction(1), *found[n:]), float(error), curve)

    def _report(self, activity: str) -> None:
        log.info("degree %d: %s", self.problem.powers[-1], activity)

    def _padded(self, problem: Problem) -> Array:
        """The coefficients, with zeros for a problem's further powers."""
        n, m = len(self.problem.powers), len(problem.powers)
        padded = decimals([0] * problem.unknowns)
        padded[:n], padded[m : m + len(self._ideal) - n] = self._ideal[:n], self._ideal[n:]
        return padded

    def _step(self, matrix: Array, errors: Array) -> tuple[Array, Decimal]:
        """The best step, and the error that it leaves. The rows may go through the grid twice."""
        positions, rows = self._grid.positions, self._grid.rows(self._reference)
        start = [first + row for first in range(0, len(errors), len(positions)) for row in rows]
        step, rows = minimax(matrix, errors, start)
        self._reference = [positions[row % len(positions)] for row in rows]
        return step, largest(errors + matrix @ step)

    def _first_guess(self) -> Array:
        """Minimize (P - f*Q) / Q', which is linear, with the last round's denominator as Q'."""
        grid, n = self._grid, len(self.problem.powers)
        guesses = [decimals([0] * self.problem.unknowns)]
        if not self.problem.is_rational:
            return self._step(grid.jacobian(guesses[0]), grid.errors(guesses[0]))[0]
        last = guesses[0].copy()
        guesses[0][:n], _ = minimax(grid.jacobian(last)[:, :n], grid.errors(last))  # Q = 1
        with suppress(ConvergenceError, ArithmeticError):  # such as a pole on a point of the grid
            for _ in range(_LINEARIZED_ROUNDS):
                last = last + self._step(grid.jacobian(last, grid.value), grid.errors(last))[0]
                guesses += [last] if self._pole(last) is None else []
                if largest(grid.errors(last)) <= grid.noise:
                    break
        self._reference = grid.coarse
        return min(guesses, key=lambda guess: largest(grid.errors(guess)))

    def _converge(self, coefficients: Array) -> Array:
        """Improve the fit on a grid that follows the peaks of its error."""
        grid = self._grid
        for _ in range(_MAX_ROUNDS):
            worst = grid.refine(coefficients, self._tolerance)
            if worst <= grid.noise:
                return coefficients
            self._report(f"the error is {worst:.3g}")
            if self.problem.is_rational:
                step, least = self._correction(coefficients)
            else:
                step, least = self._step(grid.jacobian(coefficients), grid.errors(coefficients))
            if least > worst * (1 + self._tolerance) + grid.noise:  # the matrix is singular
                break
            if worst <= least * (1 + self._tolerance):
                return coefficients
            coefficients = coefficients + step
        raise self._divergence()

    def _correction(self, coefficients: Array) -> tuple[Array, Decimal]:
        """A step of differential correction, which lowers the error wherever it starts.

        With the present denominator Q' and error E, it minimizes (|w*(P - f*Q)| - E*Q) / Q' over
        the P and Q for which Q/Q' has the mean 1. That is 0 for the present fit, so where it is
        negative, Q keeps its sign and the error is below E.
        """
        grid, n = self._grid, len(self.problem.powers)
        errors, slopes = grid.errors(coefficients), grid.jacobian(coefficients, grid.value)
        worst, growth = largest(errors), 0 * slopes
        growth[:, n:] = grid.denominator[:, 1:] / grid.fraction(coefficients)[1][:, None]
        mean = growth.sum(axis=0) / len(errors)
        excess = np.concatenate([errors, -errors]) - worst
        matrix = np.vstack([slopes - worst * growth, -slopes - worst * growth])
        # The exchange minimizes the largest magnitude. That is the largest value once all are > 0.
        lift = 64 * worst
        step, level = self._step(matrix - np.outer(excess, mean), excess + lift)
        for _ in range(_MAX_ROUNDS):
            rescaled = step / (1 - mean @ step)  # Q's first coefficient stays 1
            if self._pole(coefficients + rescaled) is None:
                return rescaled, worst + level - lift
            step = np.asarray(step / 2)
        raise self._divergence()

    def _divergence(self) -> ConvergenceError:
        if self.problem.is_rational:
            cause = "its denominator tends to a pole or a common factor; try other degrees"
        else:
            cause = "the function is too rough or too noisy; narrow the interval"
        return ConvergenceError(f"the fit does not converge: {cause}")

    def _pole(self, coefficients: Iterable[Real]) -> float | None:
        if not self.problem.is_rational:
            return None
        free = [*map(to_fraction, coefficients)][len(self.problem.powers) :]
        terms = dict(zip(self.problem.denominator, [Fraction(1), *free], strict=True))
        root = root_between(terms, Fraction(self._grid.t[0]), Fraction(self._grid.t[-1]))
        return None if root is None else root + self.problem.centre


def _guard_digits(problem: Problem) -> int:
    """Powers of x are nearly dependent, the more so on a narrow interval far from 0."""
    with mp.workprec(256):
        low, high = map(to_mpf, problem.interval)
        if not (mp.isfinite(low) and mp.isfinite(high) and low < high):
            raise FitError(
                f"the interval from {mp.nstr(low)} to {mp.nstr(high)} must be finite, and not empty"
            )
        reach = max(problem.centre - low, high - problem.centre)
        bits_per_power = 3 + int(mp.mag(reach / (high - low)))
    return 16 + problem.unknowns * bits_per_power // 3
