"""`fit`: from what a user asks for to a problem, a degree and a result."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace

import numpy as np
from mpmath import mp
from numpy.typing import DTypeLike

from mathkern.formats import FLOAT32, FLOAT64, Format
from mathkern.options import type_name
from mathkern.remez.arithmetic import Real, round_to
from mathkern.remez.degrees import best_fit, least_degree
from mathkern.remez.errors import FitError
from mathkern.remez.expression import Expression, parse_interval, parse_number
from mathkern.remez.problem import Problem, RealFunction, inner_point
from mathkern.remez.result import Fit
from mathkern.remez.values import order_of_zero

MAX_DEGREE = 50
MAX_RATIONAL_DEGREE = 16
TYPES = {format.name: format for format in (FLOAT32, FLOAT64)}

_PARITIES = {None: (0, 1), "even": (0, 2), "odd": (1, 2)}
"""The first power, and the step to the next."""


def fit(
    function: str | RealFunction,
    interval: str | Sequence[str | Real],
    degree: int | None = None,
    *,
    powers: Iterable[int] | None = None,
    target: str | Real | None = None,
    parity: str | None = None,
    fixed: Mapping[int, str | Real] | None = None,
    denominator: int = 0,
    centre: str | Real | None = None,
    error: str | None = None,
    weight: str | RealFunction | None = None,
    dtype: DTypeLike = "float64",
) -> Fit:
    """The best polynomial or rational approximation with coefficients of type `dtype`.

    `function` and `weight` are formulas in x, or functions of an mpmath number. Give one of
    `degree`, `powers`, and a `target` for the evaluated error, to be met by the least degree.
    `parity` keeps the "odd" or the "even" powers, `fixed` maps powers to given coefficients, and
    `denominator` is the degree of a denominator. The powers are those of x - `centre`, which is 0
    unless a target needs another. `error` is "relative" (the default) or "absolute"; a `weight`
    multiplies the absolute error. Raises FitError, a ValueError, where there is no answer.
    """
    if [degree, powers, target].count(None) != 2:
        raise FitError("give exactly one of a degree, a list of powers and a target error")
    if weight is not None and error == "relative":
        raise FitError("a weight multiplies the absolute error, so it cannot also be relative")
    if parity not in _PARITIES:
        raise FitError(f"the parity is 'odd' or 'even', not {parity!r}")
    format = _format(dtype)
    first, step = _PARITIES[parity]
    lower = range(0, _checked(denominator, "denominator's degree", MAX_RATIONAL_DEGREE) + 1, step)
    highest = MAX_RATIONAL_DEGREE if denominator else MAX_DEGREE
    given = {
        _checked(k, "power", highest): round_to(parse_number(c), format)
        for k, c in (fixed or {}).items()
    }
    if powers is None:
        top = highest if degree is None else _checked(degree, "degree", highest)
        if degree is not None and given and max(given) > top:
            raise FitError(f"the fixed power {max(given)} is above the degree, {top}")
        listed = list(range(first, top + 1, step))
    else:
        listed = sorted(_checked(k, "power", highest) for k in powers)
        if stray := [k for k in listed if (k - first) % step]:
            raise FitError(f"the power {stray[0]} is not {parity}")
    ends = read_interval(interval, format)
    problem = Problem(
        read_function(function),
        ends,
        powers=[k for k in listed if k not in given],
        fixed=given,
        denominator=lower,
        error=error or "relative",
        weight=None if weight is None else read_function(weight),
        centre=float(round_to(parse_number(centre or 0), format)),
        resolution=_resolution(ends),
    )
    _require_precise(problem.function, ends)
    problem = _without_forced_zeros(problem)
    if target is None:
        return Fit.of(best_fit(problem), format)
    may_centre = centre is None and not given and problem.powers == list(range(highest + 1))
    return least_degree(problem, format, float(parse_number(target)), may_centre)


def _format(dtype: DTypeLike) -> Format:
    try:
        return TYPES[np.dtype(type_name(dtype) if isinstance(dtype, str) else dtype).name]
    except (KeyError, TypeError):
        raise FitError(f"coefficients are float32 or float64, not {dtype!r}") from None


def _checked(power: int, what: str, highest: int) -> int:
    if not isinstance(power, int | np.integer) or not 0 <= power <= highest:
        raise FitError(f"the {what} must be a whole number from 0 to {highest}, not {power!r}")
    return int(power)


def read_function(function: str | RealFunction) -> RealFunction:
    if not isinstance(function, str) and not callable(function):
        raise FitError(f"give a formula in x or a function, not {function!r}")
    return Expression(function) if isinstance(function, str) else function


def read_interval(interval: str | Sequence[str | Real], format: Format) -> tuple[Real, Real]:
    ends = parse_interval(interval) if isinstance(interval, str) else interval
    if not isinstance(ends, Sized) or len(ends) != 2:
        raise FitError(f"an interval has two ends, as in (0, 1), not {interval!r}")
    low, high = map(parse_number, ends)
    if not low < high:
        raise FitError(f"the interval from {mp.nstr(low)} to {mp.nstr(high)} is empty")
    is_between = round_to(low, format, direction="up") > round_to(high, format, direction="down")
    if is_between or round_to(low, format) == round_to(high, format):
        raise FitError(f"the interval is too narrow: {format.name} cannot tell its ends apart")
    return low, high


def _resolution(interval: tuple[Real, Real]) -> int:
    """Enough bits to see what a function does near 1, and at the scale of each end."""
    low, high = interval
    finest = min(mp.mag(end) for end in (low, high, 1) if end)
    return Problem.resolution + max(int(mp.mag(high - low) - finest), 0) // 16 * 16


def _require_precise(function: RealFunction, interval: tuple[Real, Real]) -> None:
    """Refuse math.sin or np.sin, whose rounding errors would be fitted too."""
    advice = "the function must compute with mpmath numbers: pass mpmath.sin or 'sin(x)', say"
    try:
        value = function(inner_point(interval))
    except (ZeroDivisionError, ValueError):
        return  # The grid says where and why.
    except TypeError as error:
        raise FitError(advice) from error
    if isinstance(value, float | np.floating):
        raise FitError(advice)


def _without_forced_zeros(problem: Problem) -> Problem:
    """If f vanishes like (x - centre)**m, a finite relative error allows no lower power."""
    (low, high), centre = problem.interval, problem.centre
    if problem.error_kind != "relative" or not low <= centre <= high:
        return problem
    step = mp.ldexp(max(low - centre, high - centre, key=abs), -problem.resolution)
    order = order_of_zero(problem.function, centre, step)
    vanishes = f"the function vanishes at x = {centre:.8g} like"
    if order < 0.01:
        return problem
    if abs(order - round(order)) > 0.01:
        raise FitError(f"{vanishes} no whole power, so use the absolute error")
    powers = [k for k in problem.powers if k >= round(order)]
    if not powers:
        raise FitError(
            f"{vanishes} the power {round(order)}, so a relative error needs a free power at "
            "least that high"
        )
    return replace(problem, powers=powers)
