"""Measuring a fitted ufunc: an interpolant ranks many inputs, and mpmath confirms the worst."""

import numpy as np
from mpmath import mp

from mathkern.approximation.goal import Goal
from mathkern.approximation.record import Approximation, Error
from mathkern.formats import Format
from mathkern.remez.arithmetic import ulp_at
from mathkern.remez.errors import FitError
from mathkern.remez.program import Floats
from mathkern.remez.values import Interpolant

_DRAWS = 1 << 17
_CONFIRMED = 64


def measure(
    ufunc: np.ufunc, fit: Approximation, goal: Goal, reference: Interpolant, format: Format
) -> Error:
    """Raises if the target is missed, which only a feature too narrow for the fit to see can do."""
    x = _inputs(fit, format)
    exact = reference(x.astype(np.longdouble))
    in_range = ~(abs(exact) > format.max)
    x, exact, target = x[in_range], exact[in_range], fit.target
    y = ufunc(x)
    misses, ulp = np.nan_to_num(abs(y - exact)), np.spacing(abs(y))
    unranked = np.isnan(exact) | ~np.isfinite(y)
    scores = [misses, misses / ulp, misses / target.allowed(abs(y), ulp), unranked]
    found = []
    for i in np.unique([np.argsort(score, kind="stable")[-_CONFIRMED:] for score in scores]):
        value = goal.value(float(x[i]))
        miss, unit = abs(float(y[i]) - value), ulp_at(value, format)
        if not miss <= target.allowed(abs(value), unit):
            raise FitError(
                f"the {format.name} fit misses its target at x = {float(x[i])!r}, where it errs by "
                f"{mp.nstr(miss, 3)}; approximate the two sides of that point apart"
            )
        found.append((float(min(miss / unit, format.max)), float(x[i]), float(miss)))
    ulps, at, _ = max(found, default=(0.0, 0.0, 0.0))
    return Error(ulps, at, max((miss for *_, miss in found), default=0.0), len(x))


def _inputs(fit: Approximation, format: Format) -> Floats:
    """As many from each piece, with its edges, and the floats ever closer to its centre."""
    pieces, (low, high) = fit.pieces[fit.computed_in(format).name], fit.ends[format.name]
    edges = np.array([*(piece.start for piece in pieces), fit.interval[1]])
    centres, widths = np.c_[[piece.centre for piece in pieces]], np.c_[np.diff(edges)]
    shares = np.random.default_rng(0).random((len(pieces), _DRAWS // len(pieces)))
    steps = widths * np.ldexp(1.0, -np.arange(2, 58, 5))
    points = [edges[:-1, None] + widths * shares, centres + steps, centres - steps, centres, edges]
    x = np.concatenate(points, axis=None).clip(low, high).astype(format.dtype)
    before = np.nextafter(edges.clip(low, high).astype(format.dtype), format.dtype.type(low))
    x = np.unique(np.concatenate([x, before, [low, high]], dtype=format.dtype))
    return x if low <= high else x[:0]
