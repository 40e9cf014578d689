"""The exchange algorithm: the x that minimizes max |matrix @ x + offset|.

Remez's rule keeps the signs of the error alternating, which is right only for a Haar system.
Powers with gaps, or a weighted basis that vanishes at 0, are not one. So the point that leaves
the reference is chosen by the ratio test of the dual simplex method, which is Remez's rule
wherever that holds and needs no such condition.
"""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from mathkern.remez.arithmetic import Array, decimals, largest
from mathkern.remez.errors import ConvergenceError

_MAX_SWEEPS = 200
_TOLERANCE = Decimal("1e-12")
_NEGLIGIBLE = Decimal("1e-30")
_DEGENERATE = "the fit is degenerate: some of its terms are redundant; try other degrees"


def peaks(errors: Array) -> list[int]:
    """Where the error has a positive maximum or a negative minimum, the ends included."""
    padded = np.concatenate([[0], errors, [0]])
    before, after = padded[:-2], padded[2:]
    crests = (errors > 0) & (errors > before) & (errors >= after)
    troughs = (errors < 0) & (errors < before) & (errors <= after)
    return [int(i) for i in np.flatnonzero(crests | troughs)]


def minimax(matrix: Array, offset: Array, start: Sequence[int] = ()) -> tuple[Array, list[int]]:
    """The best x, and the rows where its error is largest: a good `start` for a like problem."""
    reference = _Reference(matrix, offset, list(start or range(len(offset))))
    noise = largest(offset) * reference.epsilon
    for _ in range(_MAX_SWEEPS):
        errors = matrix @ reference.x + offset
        if largest(errors) <= reference.level * (1 + _TOLERANCE) + noise:
            return reference.x, reference.rows
        for row in sorted(peaks(errors), key=lambda i: -abs(errors[i])):
            reference.exchange(row)
    raise ConvergenceError(
        "the fit does not converge: the exchange keeps cycling; try other degrees"
    )


class _Reference:
    """n + 1 rows on which sign * error = level, and the inverse of those equations."""

    def __init__(self, matrix: Array, offset: Array, candidates: list[int]) -> None:
        self.matrix, self.offset = matrix, offset
        n = matrix.shape[1]
        self.epsilon = (1 - Decimal(1).next_minus()) ** Decimal("0.75")
        self.inverse = decimals(np.eye(n + 1).ravel()).reshape(n + 1, n + 1)
        self.solution = decimals([0] * (n + 1))
        self.rows = [0] * (n + 1)

        # Interpolate on n well-spread rows, then level the error with the worst of the others.
        pool = matrix[candidates]
        for slot in range(n):
            pivots = abs(pool @ self.inverse[:n, slot])
            if not pivots.max():
                raise ConvergenceError(_DEGENERATE)
            row = candidates[pivots.argmax()]
            self._replace(slot, row, 1, self._expand(row, 1, level=0), level=0)
        errors = abs(matrix @ self.x + offset)
        errors[self.rows[:n]] = -1
        self.rows[n] = last = int(errors.argmax())
        sign = 1 if matrix[last] @ self.x + offset[last] >= 0 else -1
        signs = [-1 if share > 0 else 1 for share in self._expand(last, sign, level=0)[:n]]
        self.inverse[:n, :n] *= np.array(signs, dtype=object)
        self.inverse[:n, n] = self.inverse[:n, :n].sum(axis=1)
        self._replace(n, last, sign, self._expand(last, sign))

        # The dual variables. Unequal nudges break the ties that symmetry causes.
        self.weights = -self.inverse[n] + _NEGLIGIBLE.sqrt() / decimals(range(n + 2, 2 * n + 3))

    @property
    def x(self) -> Array:
        return self.solution[:-1]

    @property
    def level(self) -> Decimal:
        return Decimal(self.solution[-1])

    def exchange(self, row: int) -> None:
        """Bring `row` in if its error is above the level, which then rises."""
        error = self.matrix[row] @ self.x + self.offset[row]
        if abs(error) <= self.level * (1 + _TOLERANCE):
            return
        sign = 1 if error > 0 else -1
        shares = self._expand(row, sign)
        ratios = [(self.weights[i] / s, i) for i, s in enumerate(shares) if s > _NEGLIGIBLE]
        if not ratios:  # They add up to 1, unless the inverse has lost all its digits.
            raise ConvergenceError(_DEGENERATE)
        ratio, slot = min(ratios)
        self.weights = self.weights - ratio * shares
        self.weights[slot] = ratio
        self._replace(slot, row, sign, shares)

    def _expand(self, row: int, sign: int, level: int = 1) -> Array:
        """The equation of `row` as a combination of the present ones."""
        return np.asarray(np.append(sign * self.matrix[row], -level) @ self.inverse)

    def _replace(self, slot: int, row: int, sign: int, shares: Array, level: int = 1) -> None:
        excess = sign * (self.matrix[row] @ self.x + self.offset[row]) - level * self.level
        if not shares[slot]:
            raise ConvergenceError(_DEGENERATE)
        column = self.inverse[:, slot] / shares[slot]
        self.inverse = self.inverse - np.outer(column, shares)
        self.inverse[:, slot] = column
        self.solution = self.solution - excess * column
        self.rows[slot] = row
