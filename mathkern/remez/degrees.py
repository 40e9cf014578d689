"""Choosing degrees: the true ones of a best rational fit, and the least that meets a target."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import round_to
from mathkern.remez.errors import ConvergenceError, FitError
from mathkern.remez.problem import Problem, inner_point
from mathkern.remez.result import Fit
from mathkern.remez.solver import Minimax

_DIGITS = (48, 96, 192)
_SPARE_DEGREES = 4
"""How many more terms may be spent on making up for rounding."""
_UNSEEN = 0.1
"""By what share the rounding errors of inputs that were not tried may be larger."""
_ADVICE = "narrow the interval, loosen the target, or fit it in pieces (--pieces, mk.approximate)"


def best_fit(problem: Problem) -> Minimax:
    """The minimax fit, with as many digits as its error needs."""
    if not problem.is_rational:
        return _resolved(problem)
    failures = []
    for sketch in _sketches(problem):
        try:
            best = _resolved(sketch.problem, sketch)
            if _is_best(best, problem):
                return best
        except ConvergenceError as failure:
            failures.append(failure)
    raise failures[0] if failures else _no_rational_fit(problem)


def _resolved(problem: Problem, start: Minimax | None = None) -> Minimax:
    for digits in _DIGITS:
        start = Minimax(problem, thorough=True, digits=digits, start=start)
        if not start.is_exact:
            break
    assert start
    return start


def _sketch(problem: Problem, start: Minimax | None = None) -> Minimax | None:
    """A quick fit, to three digits."""
    with suppress(ConvergenceError):
        return Minimax(problem, start=start)
    return None


def _sketches(problem: Problem) -> Iterator[Minimax]:
    """Quick fits that look the best. They may have lower degrees: cos has no use for (3, 3)."""

    @cache
    def sketch(above: int, below: int, start: Minimax | None = None) -> Minimax | None:
        """The fit with so many fewer terms in the numerator and in the denominator."""
        powers, lower = problem.powers, problem.denominator
        if above >= len(powers) or below >= len(lower):
            return None
        powers, lower = powers[: len(powers) - above], lower[: len(lower) - below]
        return _sketch(replace(problem, powers=powers, denominator=lower), start)

    diagonal = [(k, k) for k in range(1, len(problem.denominator))]
    for above, below in [(0, 0), (0, 1), (1, 0), *diagonal]:
        found = sketch(above, below)
        if found and found.is_exact:  # It may carry an arbitrary common factor.
            lower = [sketch(above + k, below + k) for k, _ in reversed(diagonal)]
            yield from (each for each in lower if each and each.is_exact)
        if found and (above or below) and not _is_best(found, problem):
            found = sketch(0, 0, start=found)
        if found and _is_best(found, problem):
            yield found


def _is_best(found: Minimax, problem: Problem) -> bool:
    """Whether the error alternates as often as the best fit's must, where that is known.

    Each degree that both the numerator and the denominator fall short by means one time fewer.
    """
    if found.is_exact or not problem.must_equioscillate:
        return found.is_exact or found.problem.unknowns == problem.unknowns
    defect = min(
        len(problem.powers) - len(found.problem.powers),
        len(problem.denominator) - len(found.problem.denominator),
    )
    return found.alternations() > problem.unknowns - defect


def _no_rational_fit(problem: Problem) -> ConvergenceError:
    return ConvergenceError(
        f"no rational fit of degrees ({problem.powers[-1]}, {problem.denominator[-1]}) was found "
        "that is the best and has no pole; try other degrees, another centre or a narrower interval"
    )


def least_degree(problem: Problem, format: Format, target: float, may_centre: bool) -> Fit:
    """The fit on the fewest of the problem's powers whose code meets `target`."""
    _require_within_reach(problem, format, target)

    @cache
    def sketch(count: int, centre: float = problem.centre) -> Minimax | None:
        return _sketch(replace(problem, powers=problem.powers[:count], centre=centre))

    def suffices(count: int) -> bool:
        found = sketch(count) or (count > 1 and sketch(count - 1))
        return bool(found and found.error <= target)

    most = len(problem.powers)
    count = _first(suffices, most)
    if count is None:
        raise FitError(f"no degree up to {problem.powers[-1]} reaches {target:.3g}; {_ADVICE}")

    def rounding(centre: float) -> float:
        """About what rounding errors add, with the powers taken around this centre."""
        found = sketch(count, centre)
        return found.condition() * format.epsilon / 2 if found else 0.0

    def lost_to_rounding(error: float) -> FitError:
        return FitError(
            f"{format.name} code does not reach {target:.3g}: degree {problem.powers[count - 1]} "
            f"would in exact arithmetic, but rounding leaves about {error:.2g}; {_ADVICE}"
        )

    centre = problem.centre
    if may_centre and rounding(centre) > max(target / 4, 2 * rounding(_middle(problem, format))):
        centre = _middle(problem, format)
    if (least := rounding(centre) / 4) >= 4 * target:
        raise lost_to_rounding(least)
    reached = []
    for more in range(count, min(count + _SPARE_DEGREES, most) + 1):
        with suppress(ConvergenceError):
            longer = replace(problem, powers=problem.powers[:more], centre=centre)
            result = Fit.of(best_fit(longer), format)
            from_rounding = max(result.evaluated_error - result.minimax_error, 0)
            reached.append(result.evaluated_error + _UNSEEN * from_rounding)
            if reached[-1] <= target:
                return result
            if from_rounding > 2 * target:
                break
    if not reached:
        raise _no_rational_fit(replace(problem, powers=problem.powers[:count]))
    raise lost_to_rounding(min(reached))


def _require_within_reach(problem: Problem, format: Format, target: float) -> None:
    """Refuse at once what no degree can do."""
    if target <= 0:
        raise FitError("the target error must be above 0")
    (low, high), centre = problem.interval, problem.centre
    t = inner_point((0, min(centre - low, high - centre)))
    parities = {k % 2 for k in (*problem.powers, *problem.fixed)}
    with mp.workprec(256):
        value, weight = problem.value_and_weight(inner_point(problem.interval)) or (0, 0)
        if target < (least := abs(value * weight) * format.epsilon / 4):
            raise FitError(
                f"a target below {mp.nstr(least, 2)} is beyond the precision of {format.name} "
                "results; loosen it, or give a degree"
            )
        if t > 0 and len(parities) == 1:
            right, weight = problem.value_and_weight(centre + t) or (0, 0)
            left, other = problem.value_and_weight(centre - t) or (0, 0)
            mismatch = right + left if 1 in parities else right - left
            if abs(mismatch) * min(abs(weight), abs(other)) > 2 * target:
                parity = "odd" if 1 in parities else "even"
                raise FitError(f"the function is not {parity}, so try other powers")


def _middle(problem: Problem, format: Format) -> float:
    """A short float near the middle of the interval."""
    low, high = problem.interval
    bits = 6 + int(mp.mag(max(-low, high) / (high - low)))
    return float(round_to((low + high) / 2, format, min(bits, format.precision)))


def _first(suffices: Callable[[int], bool], most: int) -> int | None:
    """The least count that suffices. Small ones are tried first, since they are quicker."""
    low, high = 1, 1
    while not suffices(high):
        if high == most:
            return None
        low, high = high + 1, min(2 * high, most)
    return bisect_left(range(high), True, lo=low, key=suffices)
