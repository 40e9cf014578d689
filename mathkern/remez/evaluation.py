"""The error of a fit's own code, in its own type, on the worst inputs that a search finds.

That error is the fit's, which is smooth and known on a grid, plus the rounding errors, which are
tracked for whole arrays. So many inputs are cheap to rank, and mpmath confirms the first few.
"""

from dataclasses import dataclass, field

import numpy as np
from mpmath import mp

from mathkern.remez.arithmetic import Floats, ulp_at
from mathkern.remez.problem import Problem
from mathkern.remez.program import Program

_DRAWS = 1 << 15
_CLIMBS = 6
_LEADERS = 16
_MOVES = -14, -2
"""The least and the greatest exponent of a step from a leader, as a share of its size."""
_REFERENCE_BITS = 512


@dataclass(frozen=True)
class Evaluation:
    """The worst error of the program on a sample of inputs. Others may err a little more."""

    error: float
    ulps: float
    inputs: Floats = field(repr=False)
    errors: Floats = field(repr=False)
    """Estimates, with their signs. The first inputs are spread evenly."""


def evaluate(
    program: Program, problem: Problem, curve: tuple[list[float], list[float]]
) -> Evaluation:
    """`curve` holds points of the interval, and the error of exact arithmetic at each."""
    format, random = program.format, np.random.default_rng(0)
    points, low, high = np.array(curve[0]), *map(float, problem.interval)
    weights = [_weight(problem, x) for x in points] if problem.weight else np.ones(len(points))

    def floats_inside(x: Floats) -> Floats:
        x = x.astype(format.dtype)
        return x[(x >= np.float64(low)) & (x <= np.float64(high))]

    def estimate(x: Floats) -> Floats:
        """Rows of the inputs, their errors, and their errors in ULP."""
        result, moved = program.rounding_errors(x)
        size = np.maximum(abs(result), format.min_normal)
        weight = np.interp(x, points, weights)
        weight = np.copysign(1 / size, result) if problem.error_kind == "relative" else weight
        errors = np.interp(x, *curve) + weight * moved
        return np.array([x, errors, errors / weight / np.spacing(size)])

    def leaders(found: Floats) -> Floats:
        """The inputs with the worst errors of either kind. NaN counts as the worst."""
        ranks = np.argpartition(abs(found[1:]), -min(_LEADERS, found.shape[1]))
        return np.take(found[0], np.unique(ranks[:, -_LEADERS:]))

    with np.errstate(all="ignore"):
        shares = random.random(_DRAWS)
        found = estimate(floats_inside(np.append(low * (1 - shares) + high * shares, points)))
        for _ in range(_CLIMBS):
            near = random.choice(leaders(found), _DRAWS)
            moves = random.uniform(-1, 1, _DRAWS) * 2.0 ** random.integers(*_MOVES, size=_DRAWS)
            near = floats_inside(near + moves * np.minimum(abs(near), high - low))
            found = np.hstack([found, estimate(np.setdiff1d(near, found[0]).astype(near.dtype))])
    confirmed = [_exact_errors(program, problem, float(x)) for x in leaders(found)]
    error, ulps = map(max, zip(*confirmed, strict=True))
    return Evaluation(error, ulps, found[0], found[1])


def _weight(problem: Problem, x: float) -> float:
    _, weight = problem.value_and_weight(mp.mpf(x)) or (0, 0)
    return float(weight)


def _exact_errors(program: Program, problem: Problem, x: float) -> tuple[float, float]:
    """In the problem's measure, and in ULP. Below the normal floats, no error is relative."""
    format = program.format
    with mp.workprec(_REFERENCE_BITS):
        if not (point := problem.value_and_weight(mp.mpf(x))):
            return 0.0, 0.0
        value, weight = point
        miss = abs(program(x) - value)
        is_relative = problem.error_kind == "relative"
        error = miss / max(abs(value), format.min_normal) if is_relative else miss * abs(weight)
        return float(error), float(miss / ulp_at(value, format))
