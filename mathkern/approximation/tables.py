"""Fitting the pieces of a plan, and holding each to the target."""

from fractions import Fraction

import numpy as np
from mpmath import mp
from tqdm import tqdm

from mathkern.approximation.goal import Goal
from mathkern.approximation.record import Piece
from mathkern.approximation.spans import COUNTS, Span, plan, too_many_pieces
from mathkern.formats import Format
from mathkern.remez.arithmetic import Real, polynomial_at, to_mpf
from mathkern.remez.errors import ConvergenceError
from mathkern.remez.pieces import fit_piece, hi_lo
from mathkern.remez.solver import log


def fit_table(goal: Goal, format: Format) -> list[Piece]:
    """A piece that misses the target is halved."""
    chosen = plan(goal, format)
    pieces: list[Piece] = []
    pairs, degree, pending = chosen.pairs, int(chosen.degree), chosen.spans[::-1]
    bar = tqdm(desc=format.name, total=len(pending), delay=3, leave=False, disable=None)
    with bar:
        while pending:
            span = pending.pop()
            log.info("%s: piece %d of %d", format.name, len(pieces) + 1, len(chosen.spans))
            if coefficients := _fit(span, pairs, degree):
                pieces.append(_piece(span, coefficients, pairs, degree))
                bar.update()
            elif len(pieces) + len(pending) + 2 <= COUNTS[-1]:
                pending += reversed(span.halves)
            else:
                raise too_many_pieces(span)
    return pieces


def _fit(span: Span, pairs: int, most: int) -> list[Real] | None:
    """Coefficients whose own error and whose rounding errors fit within the allowance."""
    if span.first == span.last:
        return [span.goal.value(span.first)]
    needed, known = span.degree(pairs), span.known
    if needed > most:
        return None
    fitted: list[Fraction] = []
    error = 0.0
    if needed >= len(known):
        degree, split = min(int(needed) + 1, most), pairs - len(known)
        problem = span.goal.value, span.interval, span.centre, known, degree
        try:
            fitted, error = fit_piece(*problem, span.format, span.allowance, split)
        except ConvergenceError:
            return None
    coefficients = [*known, *map(to_mpf, fitted)]
    error += span.rounding_error(coefficients, pairs)
    return coefficients if max(error, _error_at_landmarks(span, coefficients)) <= 1 else None


def _error_at_landmarks(span: Span, coefficients: list[Real]) -> Real:
    """The fit sees no narrow feature between its points, nor how near its zero a float is."""
    goal, real = span.goal, span.format.dtype.type
    beside = np.nextafter(real(span.centre), [real(span.first), real(span.last)])
    points = [span.first, span.last, *(beside.tolist() if span.centre else ())]
    points += [float(real(x)) for x in goal.landmarks if span.first < x < span.last]
    return max(
        abs(polynomial_at(coefficients, x - span.centre) - goal.value(x))
        / goal.allowance(goal.value(x), span.format)
        for x in map(mp.mpf, points)
    )


def _piece(span: Span, coefficients: list[Real], pairs: int, degree: int) -> Piece:
    padded = [*coefficients, *[0] * (degree + 1 - len(coefficients))]
    parts = [list(hi_lo(c, span.format))[: 2 if k < pairs else 1] for k, c in enumerate(padded)]
    return Piece(span.first, span.centre, parts)
