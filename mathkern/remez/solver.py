"""From a problem to its minimax coefficients, and on to coefficients in a format."""

from collections.abc import Iterable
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


@dataclass(frozen=True)
class Solution:
    numerator: tuple[Fraction, ...]
    """The free coefficients, in the order of the problem's powers."""
    denominator: tuple[Fraction, ...]
    error: float
    """The error of these coefficients, in exact arithmetic."""
    curve: tuple[list[float], list[float]]
    """Points of the interval, and the signed error at each."""


def solve(problem: Problem, format: Format, split: int = 0) -> Solution:
    """The best coefficients in `format`. The first `split` of them have twice its precision."""
    return Minimax(problem).rounded(format, split)


class Minimax:
    """The best real coefficients, from function values of `digits` digits.

    Errors are found to three digits, which is quick and suits smooth functions. A `thorough` fit
    finds nine, and starts from a dense grid.
    """

    def __init__(self, problem: Problem, *, thorough: bool = False, digits: int = 48) -> None:
        self.problem, self._thorough = problem, thorough
        self._context = Context(prec=digits + _guard_digits(problem))
        self._tolerance = Decimal("1e-9" if thorough else "1e-3")
        with localcontext(self._context):
            self._grid = Grid(problem, digits, thorough)
            self._reference = self._grid.coarse
            """The positions where the error last peaked."""
            require_bounded(self._grid)
            self._ideal = self._converge(self._first_guess())
            require_bounded(self._grid)  # A faint pole shows only once the grid has found it.
            self._require_no_pole(self._ideal, "the best rational fit found")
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
            tall = self._error * (1 - 4 * self._tolerance)
            return len(list(groupby(error > 0 for error in errors if abs(error) >= tall)))

    def rounded(self, format: Format, split: int = 0) -> Solution:
        grid, n = self._grid, len(self.problem.powers)
        bits = [format.precision * (2 if i < split else 1) for i in range(self.problem.unknowns)]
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
            self._require_no_pole(found, f"with {format.name} coefficients, the rational fit")
            error = grid.refine(decimals(found), self._tolerance)
            curve = [*map(float, grid.x)], [*map(float, grid.errors(decimals(found)))]
            error = error if error > grid.noise else Decimal(0)
        return Solution(tuple(found[:n]), (Fraction(1), *found[n:]), float(error), curve)

    @property
    def _is_rational(self) -> bool:
        return len(self.problem.denominator) > 1

    def _step(self, matrix: Array, errors: Array) -> Array:
        step, rows = minimax(matrix, errors, self._grid.rows(self._reference))
        self._reference = [self._grid.positions[row] for row in rows]
        return step

    def _first_guess(self) -> Array:
        """Minimize (P - f*Q) / Q', which is linear, with the last round's denominator as Q'."""
        grid, n = self._grid, len(self.problem.powers)
        guesses = [decimals([0] * self.problem.unknowns)]
        for _ in range(_LINEARIZED_ROUNDS if self._is_rational else 1):
            last = guesses[-1]
            guesses.append(last + self._step(grid.jacobian(last, grid.value), grid.errors(last)))
            if largest(grid.errors(guesses[-1])) <= grid.noise:
                break
        for guess in reversed(guesses[1:]):
            if self._keeps_sign(guess):
                return guess
        # Every round had a pole. The best polynomial has none.
        start = guesses[0]
        start[:n], _ = minimax(grid.jacobian(start)[:, :n], grid.errors(start))
        return start

    def _converge(self, coefficients: Array) -> Array:
        """Newton's method, which is exact for a polynomial, on a grid that follows the peaks."""
        grid = self._grid
        for _ in range(_MAX_ROUNDS):
            worst = grid.refine(coefficients, self._tolerance)
            if worst <= grid.noise:
                return coefficients
            matrix, errors = grid.jacobian(coefficients), grid.errors(coefficients)
            step = self._step(matrix, errors)
            if worst <= largest(errors + matrix @ step) * (1 + self._tolerance):
                return coefficients
            if self._is_rational:
                step = self._damped(coefficients, step, worst)
            coefficients = coefficients + step
        raise self._divergence()

    def _damped(self, coefficients: Array, step: Array, worst: Decimal) -> Array:
        """The largest of step, step/2, ... that lowers the error and brings in no pole."""
        for _ in range(_MAX_ROUNDS):
            trial = coefficients + step
            if self._keeps_sign(trial) and largest(self._grid.errors(trial)) < worst:
                return step
            step = np.asarray(step / 2)
        raise self._divergence()

    def _keeps_sign(self, coefficients: Array) -> bool:
        _, denominator = self._grid.fraction(coefficients)
        return bool(denominator.min() > 0 or denominator.max() < 0)

    def _divergence(self) -> ConvergenceError:
        if self._is_rational:
            cause = "its denominator tends to a pole or a common factor; try other degrees"
        else:
            cause = "the function is too rough or too noisy"
        return ConvergenceError(f"the fit does not converge: {cause}")

    def _require_no_pole(self, coefficients: Iterable[Real], subject: str) -> None:
        if not self._is_rational:
            return
        free = [*map(to_fraction, coefficients)][len(self.problem.powers) :]
        powers = [power - self.problem.denominator[0] for power in self.problem.denominator]
        terms = dict(zip(powers, [Fraction(1), *free], strict=True))
        pole = root_between(terms, Fraction(self._grid.x[0]), Fraction(self._grid.x[-1]))
        if pole is not None:
            raise ConvergenceError(
                f"{subject} has a pole at x = {float(pole):.8g}; try other degrees"
            )


def _guard_digits(problem: Problem) -> int:
    """Powers of x are nearly dependent, the more so on a narrow interval far from 0."""
    with mp.workprec(256):
        low, high = map(to_mpf, problem.interval)
        if not (mp.isfinite(low) and mp.isfinite(high)):
            raise FitError("the ends of the interval must be finite")
        if not low < high:
            raise FitError(f"the interval from {mp.nstr(low)} to {mp.nstr(high)} is empty")
        bits_per_power = 3 + int(mp.mag(max(-low, high) / (high - low)))
    return 16 + problem.unknowns * bits_per_power // 3
