"""`approximate`: from what a user asks for to a measured ufunc."""

import math
import pickle
import re
import warnings
from collections.abc import Sequence, Sized
from contextlib import suppress
from dataclasses import replace

import flint
import numpy as np
from mpmath import mp
from tqdm import tqdm

from mathkern.approximation.callables import AnyFunction, require_one_variable
from mathkern.approximation.cells import ARB_BITS
from mathkern.approximation.measurement import Misses, fresh_inputs, reached
from mathkern.approximation.record import DEFAULT, Approximation, Target
from mathkern.approximation.sampling import QUICK_BITS, Samples
from mathkern.approximation.spans import inner_floats, pieces_of
from mathkern.approximation.survey import MAX_CELLS, Survey, too_noisy
from mathkern.approximation.ufunc import ufunc_of
from mathkern.compiler import cache
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.remez.arithmetic import Real
from mathkern.remez.errors import FitError
from mathkern.remez.expression import describe, parse_interval, parse_number
from mathkern.remez.fitting import read_function, read_interval

_FORMATS = FLOAT32, FLOAT64
_ATTEMPTS = 3
_QUIET_SECONDS = 3


def approximate(
    function: str | AnyFunction,
    interval: str | Sequence[str | Real],
    *,
    ulps: str | Real | None = None,
    relative: str | Real = 0,
    absolute: str | Real = 0,
) -> np.ufunc:
    """A ufunc for float32 and float64 that computes `function` on `interval`, and NaN outside it.

    `function` is a formula in x, or any function of one float, array or mpmath number. Each result
    is within `ulps` ULP (2 by default), or a `relative` or an `absolute` error, whichever allows
    the most. Given none of these, a function of floats is fitted as closely as its noise allows.
    The ufunc's `fit` says what was reached, and its `error` what was measured in each type. Raises
    `remez.FitError`, a ValueError, for a function that cannot be fitted.
    """
    given, ends = read_function(function), _read_ends(interval)
    require_one_variable(given)
    target = _read_target(ulps, relative, absolute)
    if not isinstance(function, str):  # Only its values identify it, and they are the main cost.
        return ufunc_of(_fit(given, ends, target))
    key = f"{given} {ends} {target!r}"
    stored = cache.obtain("approximation", key, lambda: pickle.dumps(_fit(given, ends, target)))
    return ufunc_of(pickle.loads(stored))


def _read_ends(interval: str | Sequence[str | Real]) -> tuple[float, float]:
    ends = parse_interval(interval) if isinstance(interval, str) else interval
    if isinstance(ends, Sized):
        ends = [_finite(end) for end in ends]
    low, high = map(float, read_interval(ends, FLOAT64))
    return -math.inf if low == -FLOAT64.max else low, math.inf if high == FLOAT64.max else high


def _finite(end: str | Real) -> str | Real:
    """The largest float in place of infinity, however that is written."""
    found = re.fullmatch(r"([-−+]?)\s*(\w+\.)?(inf|infinity|∞)", str(end).strip().lower())
    return end if not found else -FLOAT64.max if found[1] in ("-", "−") else FLOAT64.max


def _read_target(ulps: str | Real | None, *others: str | Real) -> Target | None:
    is_given, ulps = ulps is not None, DEFAULT.ulps if ulps is None else ulps
    target = Target(*(float(parse_number(each)) for each in (ulps, *others)))
    if target.ulps < 1:
        raise FitError(f"ulps must be at least 1, not {target.ulps:g}")
    if min(target.relative, target.absolute) < 0:
        raise FitError("a target error cannot be negative")
    return target if is_given or target != DEFAULT else None


def _fit(function: AnyFunction, ends: tuple[float, float], target: Target | None) -> Approximation:
    name = describe(function)
    with (
        mp.workprec(QUICK_BITS),
        flint.ctx.workprec(ARB_BITS),
        np.errstate(all="ignore"),
        warnings.catch_warnings(action="ignore"),  # of inputs such as 1e-300, which no user gave
        tqdm(desc=f"fitting {name}", unit=" values", delay=_QUIET_SECONDS, leave=False) as progress,
    ):
        survey = Survey(Samples(function, ends, progress.update), ends, target)
        for attempt in range(_ATTEMPTS):  # What the measurement finds, the next survey knows.
            fit = _unmeasured(name, survey)
            expected = fit.target
            if survey.is_lenient:
                expected = reached(_misses(fit, survey), DEFAULT, margin=16)
            for format in _FORMATS:
                survey.add(fresh_inputs(ufunc_of(fit), fit, format, attempt))
            misses = _misses(fit, survey)
            if not (missed := [x for each in misses for x in each.beyond(expected)]):
                break
    if survey.is_lenient:
        double = misses[_FORMATS.index(FLOAT64)]
        if (worst := max(double.absolute)) > 2 * survey.loudest:
            raise too_noisy(double.x[double.absolute.argmax()], worst)
        fit = replace(fit, target=reached(misses, DEFAULT, margin=2))
    elif missed:
        raise _unsupported(survey, reached(misses, fit.target, margin=4), missed[len(missed) // 2])
    return replace(fit, error={each.format.name: each.error for each in misses})


def _unsupported(survey: Survey, possible: Target, x: float) -> FitError:
    cause = "has too narrow a feature" if survey.samples.is_precise else "is too noisy"
    sizes = {"relative": possible.relative, "absolute": possible.absolute}
    options = ", ".join(f"{kind}={size:g}" for kind, size in sizes.items() if size)
    return FitError(
        f"the function {cause} for {survey.target}, as at x = {x:.8g}; it supports {options}"
    )


def _misses(fit: Approximation, survey: Survey) -> list[Misses]:
    ufunc, samples = ufunc_of(fit), survey.samples
    misses = [Misses.of(ufunc, samples, fit.ends[each.name], each) for each in _FORMATS]
    suspects = [x for each in misses for x in each.beyond(fit.target).tolist()]
    return _misses(fit, survey) if samples.verify(suspects) else misses


def _unmeasured(name: str, survey: Survey) -> Approximation:
    """float32 gets pieces of its own, unless so many that float64's would be as quick."""
    cells, (low, high) = survey.cells(), survey.interval
    # np.float32(np.pi) is above pi, but counts as that end if the function has a value there.
    outside = [
        x
        for end in (low, high)
        if not low <= (x := float(np.float32(end))) <= high
        and abs(x - end) <= abs(end) * FLOAT32.epsilon
        and survey.samples.add([x])
    ]
    first, last = inner_floats(low, high, FLOAT32)
    ends = {"float32": [min([first, *outside]), max([last, *outside])], "float64": [low, high]}
    widened = [*cells, *(survey.constant(x, x, x) for x in outside)]
    pieces, varying = {}, survey.varying
    if first <= last and max(max(cell.sizes) for cell in widened) < FLOAT32.max:
        with suppress(FitError):
            pieces["float32"] = pieces_of(widened, FLOAT32, max(256, 2 * len(cells)), varying)
    pieces["float64"] = pieces_of(cells if pieces else widened, FLOAT64, 2 * MAX_CELLS, varying)
    return Approximation(name, survey.interval, survey.target, ends, pieces, {})
