from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.families.trigonometric import nearest_to_half_pi
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Guide, pi
from mathkern.accuracy.series import euler, hypergeometric
from mathkern.formats import Format

_LARGE = 25
"""From here 32 terms of the asymptotic series give 68 bits, and below it 48 of I's power series."""

_STEP, _NODES = 3 / 16, 38
"""Of the trapezoidal rule for K. From x = 1 on it gives 65 bits."""


def _hankel(order: int, x: Array) -> Any:
    return libm.call(f"j{order}", x) + 1j * libm.call(f"y{order}", x)


def _phases(format: Format) -> Iterator[Array]:
    """The zeros and the extrema are near odd multiples of π/4, and directions change at π/16's."""
    yield COUNTING * (np.pi / 16)
    yield nearest_to_half_pi(format)
    yield np.array([1.5, 12.375, *(COUNTING[:16] - 0.5) / 1.25])


def _wave(kind: str, order: int) -> Guide:
    def formula(x: Array) -> Any:
        return libm.call(f"{kind}{order}", x)

    def envelope(x: Array) -> Any:
        right = _hankel(order, np.abs(x)) if kind == "j" else -1j * _hankel(order, x)
        return np.where(x < 0, (-1) ** order * right.conj(), right) * (np.cos(x) - 1j * np.sin(x))

    def amplitude(x: Array) -> Any:
        size = np.where(np.abs(x) >= 1, np.abs(x), np.nan) if kind == "j" else x
        return np.abs(_hankel(order, size))

    return Guide(formula, _phases, envelope=envelope, unit=amplitude, cost=4)


def _asymptotic(order: int, inverse: Array) -> Any:
    """The series of K in 1/x. That of I is the same in -1/x."""
    return hypergeometric(inverse, lambda k: (4 * order - (2 * k - 1) ** 2) / (8 * k), 32)


def _i(order: int, is_scaled: bool, x: Array) -> Any:
    def near(x: Array) -> Any:
        series = hypergeometric(x * x / 4, lambda k: 1 / (k * (k + order)), 48) * (x / 2) ** order
        return series * np.exp(-x) if is_scaled else series

    def far(x: Array) -> Any:
        scaled = _asymptotic(order, -1 / x) / np.sqrt(2 * pi(x)) / np.sqrt(x)
        return scaled if is_scaled else np.where(x == np.inf, x, scaled * np.exp(x))

    size = np.piecewise(np.abs(x), [np.abs(x) < _LARGE], [near, far])
    return np.copysign(size, x) if order else size


def _near_k(order: int, x: Array) -> Any:
    """The power series, each of whose terms has log(x/2) less the mean of two digammas."""
    term, total = (x / 2) ** order, np.zeros_like(x)
    log = np.log(x) - np.log(x.dtype.type(2)) + euler(x) - order / 2
    for k in np.arange(1, 13, dtype=x.dtype):
        total += term * log
        term, log = term * x * x / (4 * k * (k + order)), log - (1 / k + 1 / (k + order)) / 2
    return np.where(x == 0, np.inf, 1 / x + total if order else -total)


def _middle_k(order: int, x: Array) -> Any:
    """exp(x)*K(x) is the integral of exp(-s**2) * (1 + order*s**2/x)/sqrt(2x + s**2)."""
    squares = (np.arange(_NODES - 0.5, 0, -1, dtype=x.dtype) * _STEP) ** 2
    return 2 * _STEP * sum(np.exp(-s) * (1 + order * s / x) / np.sqrt(2 * x + s) for s in squares)


def _k(order: int, is_scaled: bool, x: Array) -> Any:
    def far(x: Array) -> Any:
        return _asymptotic(order, 1 / x) * np.sqrt(pi(x) / 2) / np.sqrt(x)

    forms: list[Any] = [partial(_near_k, order), far, partial(_middle_k, order)]
    exponent = np.where(x < 1, x * is_scaled, 0 if is_scaled else -x)
    return np.piecewise(x, [x < 1, x >= _LARGE], forms) * np.exp(exponent)


GUIDES = {f"{kind}{order}": _wave(kind, order) for kind in "jy" for order in (0, 1)} | {
    f"{kind}{order}{'e' * is_scaled}": Guide(partial(formula, order, is_scaled), cost=4)
    for kind, formula in (("i", _i), ("k", _k))
    for order in (0, 1)
    for is_scaled in (False, True)
}
