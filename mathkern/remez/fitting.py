"""`fit`: from what a user asks for to a problem, a degree and a result."""

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from mpmath import mp
from numpy.typing import DTypeLike

from mathkern.formats import FLOAT32, FLOAT64, Format
from mathkern.options import type_name
from mathkern.remez.arithmetic import Real, round_to
from mathkern.remez.errors import ConvergenceError, FitError
from mathkern.remez.expression import Expression, parse_interval, parse_number
from mathkern.remez.problem import Function, Problem, real_value
from mathkern.remez.result import Fit
from mathkern.remez.solver import Minimax

MAX_DEGREE = 50
MAX_RATIONAL_DEGREE = 16
TYPES = {format.name: format for format in (FLOAT32, FLOAT64)}

_PARITIES = {None: (0, 1), "even": (0, 2), "odd": (1, 2)}
"""The first power, and the step to the next."""
_DIGITS = (48, 96, 192)
_SPARE_DEGREES = 4
"""How many more terms may be spent on making up for rounding."""


def fit(
    function: str | Function,
    interval: str | Sequence[str | Real],
    degree: int | None = None,
    *,
    powers: Iterable[int] | None = None,
    target: str | Real | None = None,
    parity: str | None = None,
    fixed: Mapping[int, str | Real] | None = None,
    denominator: int = 0,
    error: str | None = None,
    weight: str | Function | None = None,
    dtype: DTypeLike = "float64",
) -> Fit:
    """The best polynomial or rational approximation with coefficients of type `dtype`.

    `function` and `weight` are formulas in x, or functions of an mpmath number. Give one of
    `degree`, `powers`, and a `target` error for which the least degree is wanted. `parity` keeps
    the "odd" or the "even" powers, `fixed` maps powers to given coefficients, and `denominator` is
    the degree of a denominator. `error` is "relative" (the default) or "absolute"; a `weight`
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
    problem = Problem(
        _function(function),
        _interval(interval, format),
        [k for k in listed if k not in given],
        given,
        lower,
        error or "relative",
        None if weight is None else _function(weight),
    )
    _require_precise(problem)
    problem = _without_forced_zeros(problem)
    is_text = isinstance(function, str)
    name = str(problem.function) if is_text else f"{getattr(function, '__name__', 'f')}(x)"
    if target is None:
        return _finish(name, _best(problem), format)
    return _least_degree(name, problem, format, float(parse_number(target)))


def _format(dtype: DTypeLike) -> Format:
    try:
        return TYPES[np.dtype(type_name(dtype) if isinstance(dtype, str) else dtype).name]
    except (KeyError, TypeError):
        raise FitError(f"coefficients are float32 or float64, not {dtype!r}") from None


def _checked(power: int, what: str, highest: int) -> int:
    if not isinstance(power, int | np.integer) or not 0 <= power <= highest:
        raise FitError(f"the {what} must be a whole number from 0 to {highest}, not {power!r}")
    return operator.index(power)


def _function(function: str | Function) -> Function:
    return Expression(function) if isinstance(function, str) else function


def _interval(interval: str | Sequence[str | Real], format: Format) -> tuple[Real, Real]:
    ends = parse_interval(interval) if isinstance(interval, str) else interval
    if len(ends) != 2:
        raise FitError(f"an interval has two ends, not {len(ends)}")
    low, high = map(parse_number, ends)
    if round_to(low, format) == round_to(high, format) and low < high:
        raise FitError(f"the interval is too narrow: both ends are the same {format.name}")
    return low, high


def _inner_point(problem: Problem) -> Real:
    """One that is special to no function."""
    low, high = problem.interval
    return low + (high - low) / mp.e


def _require_precise(problem: Problem) -> None:
    """Refuse math.sin or np.sin, whose rounding errors would be fitted too."""
    advice = "the function must compute with mpmath numbers: pass mpmath.sin or 'sin(x)', say"
    try:
        value = problem.function(_inner_point(problem))
    except (ZeroDivisionError, ValueError):
        return  # The grid says where and why.
    except TypeError as error:
        raise FitError(advice) from error
    if isinstance(value, float | np.floating):
        raise FitError(advice)


def _without_forced_zeros(problem: Problem) -> Problem:
    """If f vanishes at 0 like x**m, a finite relative error needs the powers below m to be 0."""
    low, high = problem.interval
    if problem.error_kind != "relative" or not low <= 0 <= high:
        return problem
    with mp.workprec(2048):
        end = max(low, high, key=abs)
        near, nearer = (real_value(problem.function, mp.ldexp(end, -k)) for k in (48, 56))
        if not near or not nearer:
            return problem
        order = mp.log(abs(near / nearer), 2) / 8
    if order < 0.01:
        return problem
    if abs(order - mp.nint(order)) > 0.01:
        raise FitError(
            "the function vanishes at x = 0 like no whole power of x, so use the absolute error"
        )
    powers = [k for k in problem.powers if k >= mp.nint(order)]
    if not powers:
        raise FitError(
            f"the function vanishes at x = 0 like x^{int(mp.nint(order))}, so a relative error "
            "needs a free power at least that high"
        )
    return replace(problem, powers=powers)


def _best(problem: Problem) -> Minimax:
    """The minimax fit. A rational one may have lower degrees: cos has no use for (3, 3)."""
    if len(problem.powers) == 1 or len(problem.denominator) == 1:
        return _resolved(problem)
    lower = replace(problem, powers=problem.powers[:-1], denominator=problem.denominator[:-1])
    try:
        best = _resolved(problem)
    except ConvergenceError:
        # With all powers free, this many alternations prove that the lower fit is the best.
        if not problem.fixed and problem.powers[-1] + problem.denominator[-1] < problem.unknowns:
            best = _resolved(lower)
            if best.is_exact or best.alternations() >= problem.unknowns:
                return best
        raise
    if best.is_exact:  # It may carry an arbitrary common factor.
        with suppress(ConvergenceError):
            return min(_best(lower), best, key=lambda found: found.error)
    return best


def _resolved(problem: Problem) -> Minimax:
    """The minimax fit, with as many digits as its error needs."""
    for digits in _DIGITS:
        best = Minimax(problem, thorough=True, digits=digits)
        if not best.is_exact:
            break
    return best


def _finish(name: str, best: Minimax, format: Format) -> Fit:
    problem, solution = best.problem, best.rounded(format)
    terms = {**problem.fixed, **dict(zip(problem.powers, solution.numerator, strict=True))}
    return Fit(
        name,
        {k: float(terms[k]) for k in sorted(terms)},
        dict(zip(problem.denominator, map(float, solution.denominator), strict=True)),
        best.error,
        solution.error,
        format,
        problem,
        solution.curve,
    )


def _least_degree(name: str, problem: Problem, format: Format, target: float) -> Fit:
    """The fit on the fewest of the problem's powers whose error after rounding meets `target`."""
    if target <= 0:
        raise FitError("the target error must be above 0")
    with mp.workprec(2048):
        value, weight = problem.value_and_weight(_inner_point(problem)) or (0, 0)
    if target < (least := abs(value * weight) * (format.epsilon / 2) ** 2):
        raise FitError(
            f"a target below {mp.nstr(least, 2)} is beyond twice the precision of {format.name}"
        )
    most = len(problem.powers)

    @cache
    def best(count: int) -> Minimax:
        return _best(replace(problem, powers=problem.powers[:count]))

    def suffices(count: int) -> bool:
        try:
            return best(count).error <= target
        except ConvergenceError:  # A degenerate fit is no better than the one before it.
            return count > 1 and suffices(count - 1)

    count = _first(suffices, most)
    if count is None:
        raise FitError(
            f"no degree up to {problem.powers[-1]} reaches {target:.3g} (that one gives "
            f"{best(most).error:.3g}); narrow the interval"
        )
    reached = []
    for more in range(count, min(count + _SPARE_DEGREES, most) + 1):
        result = _finish(name, best(more), format)
        if result.rounded_error <= target:
            return result
        reached.append(result.rounded_error)
    raise FitError(
        f"{format.name} coefficients do not reach {target:.3g}: degree {problem.powers[count - 1]} "
        f"would before rounding, but up to degree {result.degree} they give {min(reached):.3g}"
    )


def _first(suffices: Callable[[int], bool], most: int) -> int | None:
    """The least count that suffices. Small ones are tried first, since they are quicker."""
    low, high = 1, 1
    while not suffices(high):
        if high == most:
            return None
        low, high = high + 1, min(2 * high, most)
    return bisect_left(range(high), True, lo=low, key=suffices)
