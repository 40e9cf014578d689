"""From a problem to its minimax coefficients, and on to coefficients in a format."""

from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from fractions import Fraction

import numpy as np
from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import Array, decimals, largest, to_mpf
from mathkern.remez.exchange import minimax
from mathkern.remez.grid import Grid
from mathkern.remez.lattice import representable
from mathkern.remez.problem import FitError, Problem

_POINTS_PER_UNKNOWN = 8
_MAX_ROUNDS = 30
_LINEARIZED_ROUNDS = 8


@dataclass(frozen=True)
class Solution:
    numerator: tuple[Fraction, ...]
    """The free coefficients, in the order of the problem's powers."""
    denominator: tuple[Fraction, ...]
    minimax_error: float
    """The error of the best real coefficients."""
    error: float
    """The error of these coefficients, in exact arithmetic."""


def solve(
    problem: Problem, format: Format, *, split: int = 0, tolerance: float = 1e-3, digits: int = 48
) -> Solution:
    """The best coefficients in `format`. The first `split` of them have twice its precision.

    Errors are found to a relative `tolerance`, from function values of `digits` digits.
    """
    with localcontext(Context(prec=digits + _guard_digits(problem))):
        grid = Grid(problem, digits, _POINTS_PER_UNKNOWN * (problem.unknowns + 2))
        slack = Decimal(tolerance)
        ideal, reference = _minimax(grid, slack)
        matrix, errors = grid.jacobian(ideal), grid.errors(ideal)
        minimax_error = largest(errors)

        # What should be 0 by symmetry is only as small as the tolerance makes it.
        vanishing = abs(matrix).max(axis=0) * abs(ideal) <= max(minimax_error * slack, grid.noise)
        ideal[vanishing] = Decimal(0)
        bits = [format.precision * (2 if i < split else 1) for i in range(problem.unknowns)]
        found = representable(matrix, grid.errors(ideal), ideal, reference, format, bits)
        error = grid.refine(decimals(found), slack)
    n = len(problem.powers)
    return Solution(tuple(found[:n]), (Fraction(1), *found[n:]), float(minimax_error), float(error))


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


def _minimax(grid: Grid, tolerance: Decimal) -> tuple[Array, list[int]]:
    """The best real coefficients, and the rows of the grid where their error peaks."""
    rational = len(grid.problem.denominator) > 1
    coefficients, reference = _first_guess(grid, _LINEARIZED_ROUNDS if rational else 1)
    for _ in range(_MAX_ROUNDS):
        positions = [grid.positions[row] for row in reference]
        worst = grid.refine(coefficients, tolerance)
        reference = [grid.positions.index(position) for position in positions]
        if worst <= grid.noise:
            return coefficients, reference
        # Newton's method, which is exact for a polynomial.
        matrix, errors = grid.jacobian(coefficients), grid.errors(coefficients)
        step, reference = minimax(matrix, errors, reference)
        if worst <= largest(errors + matrix @ step) * (1 + tolerance):
            return coefficients, reference
        coefficients = coefficients + (
            _damped(grid, coefficients, step, worst) if rational else step
        )
    raise FitError("the fit does not converge")


def _first_guess(grid: Grid, rounds: int) -> tuple[Array, list[int]]:
    """Minimize (P - f*Q) / Q', which is linear, with the last round's denominator as Q'."""
    coefficients = decimals([0] * grid.problem.unknowns)
    reference: list[int] = []
    for _ in range(rounds):
        matrix = grid.jacobian(coefficients, grid.value)
        step, reference = minimax(matrix, grid.errors(coefficients), reference)
        coefficients = coefficients + step
    return coefficients, reference


def _damped(grid: Grid, coefficients: Array, step: Array, worst: Decimal) -> Array:
    """The largest of step, step/2, ... that lowers the error."""
    for _ in range(_MAX_ROUNDS):
        if largest(grid.errors(coefficients + step)) < worst:
            return step
        step = np.asarray(step / 2)
    raise FitError("the rational fit does not converge; try other degrees")
