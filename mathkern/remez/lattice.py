"""Coefficients that a format can hold, chosen together instead of rounded one by one.

They form a lattice, and the best is its point closest to the minimax solution in the maximum
norm. Three searches follow each other, and the best result stands: round one coefficient and refit
the rest; do the same along an LLL-reduced basis; step to better neighbours.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

from mathkern.formats import Format
from mathkern.remez.arithmetic import Array, decimals, largest, round_to, spacing, to_decimal
from mathkern.remez.errors import FitError
from mathkern.remez.exchange import minimax

_LOVASZ = Decimal("0.9")
_MAX_STEPS = 100
_THINNING = 6
"""The basis is reduced on the peaks of the error, and on one in so many of the other points."""


def representable(
    matrix: Array,
    errors: Array,
    ideal: Array,
    start: list[int],
    format: Format,
    bits: Sequence[int],
    negligible: Decimal,
) -> list[Fraction]:
    """The c, of `bits` bits each, that makes errors + matrix @ (c - ideal) smallest.

    A relative change in the error below `negligible` is not worth a search.
    """

    def rounded(values: Array) -> list[Fraction]:
        return [round_to(value, format, b) for value, b in zip(values, bits, strict=True)]

    def spacings(values: list[Fraction]) -> Array:
        return decimals(spacing(v, format, b) for v, b in zip(values, bits, strict=True))

    def errors_of(values: list[Fraction]) -> Array:
        return np.asarray(errors + matrix @ (decimals(values) - ideal))

    def worst(values: list[Fraction]) -> Decimal:
        return largest(errors_of(values))

    good_enough = largest(errors) * (1 + 4 * negligible)
    if largest(ideal) > Decimal(format.max):
        raise FitError(f"a coefficient of {largest(ideal):.3e} is too large for {format.name}")
    best = rounded(ideal)
    if worst(best) <= good_enough:
        return best

    # Coefficients that are 0 by symmetry stay 0. The rest are ordered from fine to coarse.
    effects = abs(matrix).max(axis=0) * spacings(best)
    order = sorted((j for j, c in enumerate(ideal) if c), key=lambda j: effects[j])
    refitted = ideal.copy()
    refitted[order] = _round_and_refit(
        matrix[:, order],
        errors,
        ideal[order],
        effects[order],
        start,
        negligible,
        snap=lambda i, value: to_decimal(round_to(value, format, bits[order[i]])),
    )
    best = min(best, rounded(refitted), key=worst)
    if worst(best) <= good_enough:
        return best

    units = spacings(best)[order]
    rows = sorted({*start, *range(0, len(errors), _THINNING)})
    moves = _reduce((matrix[:, order] * units)[rows]) * units[:, None]
    vectors = matrix[:, order] @ moves
    counts = _round_and_refit(
        vectors,
        errors_of(best),
        optimum=None,
        effects=abs(vectors).max(axis=0),
        start=start,
        negligible=negligible,
        snap=lambda _, value: value.to_integral_value(),
    )
    counts += _descend(vectors, errors_of(best) + vectors @ counts, negligible)
    searched = decimals(best)
    searched[order] += moves @ counts
    return min(best, rounded(searched), key=worst)


def _round_and_refit(
    matrix: Array,
    errors: Array,
    optimum: Array | None,
    effects: Array,
    start: list[int],
    negligible: Decimal,
    snap: Callable[[int, Decimal], Decimal],
) -> Array:
    """Snap the last unknown, refit those before it, and so on.

    `errors` belongs to `optimum`, or to 0 if the optimum is not known. `effects` holds what one
    step of each unknown does to the error.
    """
    x = decimals([0] * len(effects)) if optimum is None else optimum.copy()
    stale = optimum is None
    for last in reversed(range(len(x))):
        if stale:
            change, start = minimax(matrix[:, : last + 1], errors, start)
            x[: last + 1] += change
            errors = errors + matrix[:, : last + 1] @ change
        snapped = snap(last, x[last])
        errors = errors + matrix[:, last] * (snapped - x[last])
        x[last] = snapped
        stale = effects[last] > largest(errors) * negligible
    return x


def _descend(vectors: Array, errors: Array, negligible: Decimal) -> Array:
    """How often to add each vector, found by adding one or two at a time while that helps."""
    scale = largest(errors) or 1
    n = vectors.shape[1]
    # Sums and maxima of float64 numbers are the same everywhere; matrix products would not be.
    single = (vectors / scale).astype(float).T.clip(-1e100, 1e100)
    single = np.vstack([single, -single, np.zeros(len(errors))])
    current = (errors / scale).astype(float)
    taken = np.zeros(2 * n + 1, dtype=int)
    for _ in range(_MAX_STEPS):
        reached = np.array([abs(current + first + single).max(axis=1) for first in single])
        i, j = np.unravel_index(reached.argmin(), reached.shape)
        if reached[i, j] >= abs(current).max() * (1 - float(negligible)):
            break
        current = current + single[i] + single[j]
        np.add.at(taken, [i, j], 1)
    return (taken[:n] - taken[n:-1]).astype(object)


def _reduce(vectors: Array) -> Array:
    """The integer matrix that turns the columns of `vectors` into an LLL-reduced basis."""
    n = vectors.shape[1]
    basis = np.eye(n, dtype=int).astype(object)
    with localcontext() as context:
        context.prec *= 2  # The Gram matrix squares the condition number.
        gram = vectors.T @ vectors
        mu, norms = basis.copy(), gram.diagonal().copy()
        for j in range(n):
            norms[j] = gram[j, j]
            mu[j:, j] = gram[j:, j] / norms[j]
            gram[j:, j:] -= np.outer(mu[j:, j], gram[j, j:])

    k = 1
    while k < n:
        for j in reversed(range(k)):
            if multiple := round(mu[k, j]):
                mu[k, : j + 1] -= multiple * mu[j, : j + 1]
                basis[k] -= multiple * basis[j]
        slant = mu[k, k - 1]
        swapped = norms[k] + slant * slant * norms[k - 1]
        if swapped >= _LOVASZ * norms[k - 1]:
            k += 1
            continue
        mu[k, k - 1] = slant * norms[k - 1] / swapped
        norms[k - 1], norms[k] = swapped, norms[k - 1] * norms[k] / swapped
        basis[[k - 1, k]] = basis[[k, k - 1]]
        mu[[k - 1, k], : k - 1] = mu[[k, k - 1], : k - 1]
        below = mu[k + 1 :, k].copy()
        mu[k + 1 :, k] = mu[k + 1 :, k - 1] - slant * below
        mu[k + 1 :, k - 1] = below + mu[k, k - 1] * mu[k + 1 :, k]
        k = max(k - 1, 1)
    return basis.T
