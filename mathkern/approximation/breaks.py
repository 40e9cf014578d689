"""Finding the float at which a function changes sign, jumps, kinks or touches zero.

Each search returns the first float beyond the break.
"""

import math
from collections.abc import Callable

import numpy as np
from flint import arb
from numpy.lib.stride_tricks import sliding_window_view

from mathkern.approximation.sampling import Samples
from mathkern.formats import FLOAT64
from mathkern.remez.arithmetic import Floats
from mathkern.remez.values import cut

_SECANT_STEPS = 12
_ORDER = 6
"""Of the differences that show a break. A step of the zoom narrows its window to a quarter."""
_SMOOTH_DECAY = 512
"""A step divides a smooth function's differences by 4096, and those at a spline's knot by 64."""


def crossing(samples: Samples, low: float, high: float) -> float:
    """By the secant method, and by halving where that is slow, as at a jump or a pole."""
    tried = [(x, float(y)) for x, y in zip((low, high), samples([low, high]), strict=True)]
    starts_negative = tried[0][1] < 0
    while (first := math.nextafter(low, high)) < high:
        (a, at_a), (b, at_b) = tried[-2:]
        x = b - (b - a) * (at_b / (at_b - at_a)) if at_a != at_b else math.nan
        if len(tried) > _SECANT_STEPS or not low <= x <= high:
            x = cut(low, high)
        x = min(max(x, first), math.nextafter(high, low))
        (y,) = samples([x])
        tried.append((x, float(y)))
        low, high = (x, high) if (y < 0) == starts_negative else (low, x)
    return high


def roughness(points: list[float], values: list[arb]) -> Floats:
    """High differences, which hide what is smooth. The points may be spaced unevenly."""
    x, y = np.array([arb(x) for x in points]), np.array(values)
    for k in range(1, _ORDER + 1):
        y = np.diff(y) * k / (x[k:] - x[:-k])
    steps = (x[_ORDER:] - x[:-_ORDER]) / _ORDER
    return abs(np.array(y * steps**_ORDER, float))


def lone_break(samples: Samples, points: list[float], values: list[arb]) -> float | None:
    """Where one place among these points, away from their ends, is far rougher than the rest."""
    sizes = sliding_window_view(abs(np.array(values, float)), _ORDER + 1).max(1)
    rough = roughness(points, values) / (sizes + FLOAT64.min_normal)
    at = int(rough.argmax())
    if at in (0, len(rough) - 1) or rough[at] <= 64 * np.median(rough):
        return None
    return _zoom(samples, points[at], points[at + _ORDER])


def touch(samples: Samples, low: float, high: float) -> float:
    """Where the function is nearest to 0. That is a peak of its reciprocal, kept finite."""
    size = arb(max(abs(np.array(samples([low, high]), float))) or 1.0)
    return _zoom(samples, low, high, lambda y: 1 / (abs(y) / size + 2.0**-900))


def _zoom(
    samples: Samples, low: float, high: float, view: Callable[[arb], arb] = lambda y: y
) -> float:
    """Close in on the roughest place of `view(function)`, until that looks smooth."""
    before, count = 0.0, 4 * _ORDER + 1
    noise = FLOAT64.epsilon * (2.0**-8 if samples.is_precise else 2**_ORDER / 4)
    while True:
        points: list[float] = sorted(set(np.linspace(low, high, count).tolist()))
        values = [view(y) for y in samples(points)]
        if len(points) < count:  # They are all the floats there. The break bends both its sides.
            bends = np.pad(abs(np.diff(np.array(values), 2).astype(float)), 1)
            return points[1 + int(np.argmax(bends[:-1] + bends[1:]))]
        rough = roughness(points, values)
        at = int(rough.argmax())
        if rough[at] <= max(before / _SMOOTH_DECAY, noise * abs(float(values[at]))):
            return points[at + _ORDER // 2 if not before else count // 2]
        low, high, before = points[at], points[at + _ORDER], rough[at]
