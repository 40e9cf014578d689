"""Finding out how a user's function wants to be called: with mpmath numbers, floats or arrays."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from mpmath import mp

from mathkern.remez.arithmetic import Floats, to_mpf
from mathkern.remez.errors import FitError
from mathkern.remez.expression import ONE_VARIABLE

AnyFunction = Callable[[Any], Any]


def require_one_variable(function: AnyFunction) -> None:
    advice = f"{ONE_VARIABLE}; give the others fixed values, as in lambda x: f(1.5, x)"
    if isinstance(function, np.ufunc) and function.nin > 1:
        raise FitError(f"{function.__name__} takes {function.nin} arguments, and {advice}")
    try:
        inspect.signature(function).bind(0.0)
    except TypeError as error:
        raise FitError(f"the function cannot be called as f(x) ({error}): {advice}") from None
    except ValueError:
        pass  # It has no signature.


def is_precise(function: AnyFunction, points: list[float], width: float) -> bool:
    """Whether it computes with mpmath numbers throughout, as x * math.exp(x) only seems to.

    Over steps of 1e-7, a smooth function's eighth difference is far below the noise of floats.
    """
    with suppress(Exception):
        firsts = [function(mp.mpf(x)) for x in points]
        if all(isinstance(y, float | np.generic) for y in firsts):
            return False
        for x, first in zip(points, firsts, strict=True):
            others = (function(x + k * mp.mpf(width) / 10**7) for k in range(1, 9))
            values = np.array([to_mpf(y) for y in (first, *others)])
            if abs(np.diff(values, 8)[0]) > mp.ldexp(max(abs(values)), -75):
                return False
        return True
    return False


def takes_arrays(function: AnyFunction, points: list[float]) -> bool:
    """x * np.sum(np.exp(-x)) returns an array too, so the results must be those of single calls."""
    try:
        together = on_array(function, points)
    except Exception:
        return False
    with suppress(Exception):
        singly = [on_float(function, x) for x in points]
        return np.allclose(together, singly, rtol=1e-4, atol=0, equal_nan=True)
    return True


def on_array(function: AnyFunction, points: list[float]) -> Floats:
    return _reals(function(np.array(points))).reshape(len(points))


def on_float(function: AnyFunction, x: float) -> float:
    results = _reals(function(x))
    if results.size != 1:
        raise FitError(
            f"give one result, as in lambda x: f(x)[0]: the function returns {results.size} numbers"
        )
    return float(results.item())


def _reals(results: Any) -> Floats:
    """Without their units, and NaN for what is not real."""
    numbers = np.asarray(results, complex)
    return np.where(numbers.imag == 0, numbers.real, np.nan)
