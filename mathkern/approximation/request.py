"""`approximate`: from what a user asks for to a ufunc, by way of the disk cache."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from mpmath import mp

from mathkern.approximation.goal import Goal
from mathkern.approximation.measurement import measure
from mathkern.approximation.record import Approximation, Target
from mathkern.approximation.tables import fit_table
from mathkern.approximation.ufunc import ufunc_of
from mathkern.compiler import cache
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.remez.arithmetic import Real
from mathkern.remez.errors import FitError
from mathkern.remez.expression import Expression, describe, parse_number
from mathkern.remez.fitting import read_function, read_interval, require_precise
from mathkern.remez.problem import Function
from mathkern.remez.values import BITS, Interpolant

_PROBES = 256


def approximate(
    function: str | Function,
    interval: str | Sequence[str | Real],
    *,
    ulps: str | Real = 2,
    relative: str | Real = 0,
    absolute: str | Real = 0,
) -> np.ufunc:
    """A ufunc for float32 and float64 that computes `function` on `interval`, and NaN outside it.

    `function` is a formula in x, or a function of an mpmath number. Each result is within `ulps`
    ULP, or a `relative` or an `absolute` error, whichever allows the most. The ufunc's `error`
    holds what was measured in each type, and its `fit` the pieces. Raises `remez.FitError`, a
    ValueError, for a function that cannot be fitted.
    """
    with mp.workprec(BITS), np.errstate(all="ignore"):
        ends, exact = read_interval(interval, FLOAT64), read_function(function)
        require_precise(exact, ends)
        goal = Goal(exact, (float(ends[0]), float(ends[1])), _target(ulps, relative, absolute))
        key = f"{describe(exact)} {goal.interval} {goal.target!r}"
        probes = [] if isinstance(function, str) else mp.linspace(*goal.interval, _PROBES)
        return ufunc_of(_obtain(goal, key + _digest(goal, probes)))


def _target(*limits: str | Real) -> Target:
    target = Target(*(float(parse_number(limit)) for limit in limits))
    if target.ulps < 1:
        raise FitError(f"ulps must be at least 1, not {target.ulps:g}")
    if min(target.relative, target.absolute) < 0:
        raise FitError("a target error cannot be negative")
    return target


def _digest(goal: Goal, points: Iterable[Real]) -> str:
    values = " ".join(mp.nstr(goal.value(x), 30) for x in points)
    return hashlib.sha256(values.encode()).hexdigest()


def _obtain(goal: Goal, key: str) -> Approximation:
    """A callable is known by its values alone, so a stored fit says where it looked."""

    def make() -> bytes:
        seen: set[float] = set()

        def watched(x: Real) -> Real:
            seen.add(float(x))
            return goal.function(x)

        watched.__name__ = getattr(goal.function, "__name__", "")
        is_formula = isinstance(goal.function, Expression)
        fit = _fit(goal if is_formula else Goal(watched, goal.interval, goal.target))
        points = sorted(x for x in seen if goal.interval[0] <= x <= goal.interval[1])
        return json.dumps([points, _digest(goal, points), fit.to_json()]).encode()

    points, stored, text = json.loads(cache.obtain("approximation", key, make))
    found = _digest(goal, points)
    return Approximation.from_json(text) if found == stored else _obtain(goal, key + found)


def _fit(goal: Goal) -> Approximation:
    pieces = {FLOAT64.name: fit_table(goal, FLOAT64)}
    with suppress(FitError):  # such as coefficients beyond float32's range
        pieces[FLOAT32.name] = fit_table(goal, FLOAT32)
    ends = {each.name: goal.ends(each) for each in (FLOAT32, FLOAT64)}
    fit = Approximation(describe(goal.function), goal.interval, goal.target, ends, pieces, {})
    ufunc, reference = ufunc_of(fit), Interpolant(goal.function, goal.interval)
    error = {each.name: measure(ufunc, fit, goal, reference, each) for each in (FLOAT32, FLOAT64)}
    return replace(fit, error=error)
