"""Numba code as people write it without mathkern, each with its decorator. All take x and y."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, prange, vectorize

LOOPS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""Each plain function, and what compiles it."""


def _compiled_by(decorator: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    return lambda function: LOOPS.update({function: decorator})


@_compiled_by(njit)
def haversine(x: Any, y: Any) -> Any:
    out = np.empty_like(x)
    for i in range(len(x)):
        a = math.sin((x[i] - 0.7) / 2) ** 2 + math.cos(x[i]) * 0.76 * math.sin(y[i] / 2) ** 2
        out[i] = 12742 * math.asin(math.sqrt(a))
    return out


@_compiled_by(njit(parallel=True))
def black_scholes_by_prange(x: Any, y: Any) -> Any:
    out = np.empty_like(x)
    for i in prange(len(x)):
        spread = 0.3 * math.sqrt(y[i])
        d = (math.log(x[i]) + 0.075 * y[i]) / spread
        first, second = math.erfc(-d / math.sqrt(2)), math.erfc((spread - d) / math.sqrt(2))
        out[i] = 0.5 * (x[i] * first - math.exp(-0.03 * y[i]) * second)
    return out


@_compiled_by(njit)
def logistic_likelihood_by_zip(x: Any, y: Any) -> Any:
    total = 0.0
    for odds, outcome in zip(x, y):  # noqa: B905
        total += outcome * odds - math.log1p(math.exp(odds))
    return total


@_compiled_by(njit(fastmath=True))
def kernel_density_by_for_in(x: Any, y: Any) -> Any:
    total = 0.0
    for v in x:
        total += np.exp(-0.5 * (v - y[0]) ** 2)
    return total


@_compiled_by(njit)
def gamma_curve_by_enumerate(x: Any, y: Any) -> Any:
    out = np.empty_like(x)
    for i, v in enumerate(x):
        out[i] = 12.92 * v if v < 0.0031308 else 1.055 * v ** (1 / 2.4) - 0.055
    return out


@_compiled_by(njit)
def damped_wave_as_array_expression(x: Any, y: Any) -> Any:
    return np.exp(-x) * np.cos(40 * x + y)


@_compiled_by(vectorize)
def planck_by_vectorize(x: Any, y: Any) -> Any:
    return x**3 / math.expm1(x / y)


@_compiled_by(vectorize)
def great_circle_by_vectorize(x: Any, y: Any) -> Any:
    east = math.cos(x) * math.sin(y)
    north = math.cos(x * y) * math.sin(x) - math.sin(x * y) * math.cos(x) * math.cos(y)
    up = math.sin(x * y) * math.sin(x) + math.cos(x * y) * math.cos(x) * math.cos(y)
    return math.atan2(math.hypot(east, north), up)


@_compiled_by(njit)
def sigmoid_with_a_checked_division(x: Any, y: Any) -> Any:
    out = np.empty_like(x)
    for i in range(len(x)):
        out[i] = 1 / (1 + math.exp(-x[i]))
    return out


def _pendulum(degrees: float) -> None:
    def swing(x: Any, y: Any) -> Any:
        angle, speed = math.radians(degrees), 0.0
        for _ in range(len(x)):
            speed -= 0.01 * math.sin(angle)
            angle += 0.01 * speed
        return angle

    swing.__name__ = f"pendulum_from_{degrees}_degrees"
    LOOPS[swing] = njit


for _degrees in (10, 60, 120):
    _pendulum(_degrees)


@_compiled_by(njit)
def population_step_by_step(x: Any, y: Any) -> Any:
    size = x[0]
    for _ in range(len(x)):
        size *= math.exp(1.9 * (1 - size))
    return size
