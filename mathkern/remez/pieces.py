"""One piece of a table for `mathkern.numerics.piecewise`: a polynomial in t = x - centre."""

from collections.abc import Sequence
from fractions import Fraction

from mathkern.formats import Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import Problem, RealFunction
from mathkern.remez.solver import solve


def fit_piece(
    f: RealFunction,
    interval: tuple[Real, Real],
    centre: float,
    known: Sequence[Real],
    degree: int,
    format: Format,
    scale: RealFunction,
    split: int = 0,
) -> tuple[list[Fraction], float]:
    """The coefficients that follow the `known` ones, and their error relative to `scale(x)`.

    The first `split` of them have twice the format's precision.
    """
    low, high = interval
    problem = Problem(
        lambda t: f(centre + t),
        (low - centre, high - centre),
        range(len(known), degree + 1),
        dict(enumerate(known)),
        weight=lambda t: 1 / scale(centre + t),
    )
    solution = solve(problem, format, split)
    return list(solution.numerator), solution.error
