import math
from collections.abc import Iterator

import mpmath
import numpy as np
from flint import acb, arb, ctx

from mathkern.accuracy.balls import Value, rigorous
from mathkern.accuracy.families.complex_exponential import growth_and_angle, symmetric
from mathkern.accuracy.families.trigonometric import nearest_to_half_pi
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, Draw
from mathkern.formats import Format
from mathkern.remez.arithmetic import to_fraction

_SATURATED = 4000
"""From this growth on, both parts overflow or underflow, whatever the angle."""

_LARGEST_EXPONENT = 100


def polar(x: float, y: float, factor: arb) -> tuple[Value, Value]:
    """exp(factor * (x + iy)), with Annex G's special values."""
    if math.isnan(x) or not math.isfinite(y):
        real, imaginary = symmetric(np.exp, None)(np.array([x]), np.array([y]))
        return float(real[0]), float(imaginary[0])
    size = (factor * min(max(x, -_SATURATED), _SATURATED)).exp()
    sin, cos = (factor * y).sin_cos()
    if not (sin.rel_accuracy_bits() > 0 and cos.rel_accuracy_bits() > 0):
        return arb.nan(), arb.nan()  # a zero's sign needs more bits too
    return size * cos, size * sin if y else y


def _exp2_edges(format: Format) -> Iterator[Array]:
    yield nearest_to_half_pi(format, to_fraction(mpmath.ln2(prec=1400)))
    yield COUNTING * (np.pi / 4 / np.log(2))


def _power(x: float, y: float, a: float, b: float) -> tuple[Value, Value]:
    """Errors count beside the modulus, so a part that may be zero is zero."""
    if math.copysign(1, y) < 0:
        real, imaginary = _power(x, -y, a, -b)
        return real, -imaginary
    with ctx.workprec(2400 if abs(y) * 2.0**60 < abs(x) or abs(x) * 2.0**60 < abs(y) else 200):
        power = (acb(a, b) * acb(x, y).log()).exp()
    real, imaginary = (0.0 if p.contains(0) else p.mid() for p in (power.real, power.imag))
    return real, imaginary


def _log_of_modulus(x: Array, y: Array, a: Array, b: Array) -> Array:
    log_size = np.logaddexp(2 * np.log(np.abs(x)), 2 * np.log(np.abs(y))) / 2
    return a * log_size - b * np.arctan2(y, x)


def _modulus(x: Array, y: Array, a: Array, b: Array) -> Array:
    """Where it is out of range, the nearest size that is not."""
    return np.clip(np.exp(_log_of_modulus(x, y, a, b)), 5e-324, np.finfo(float).max)


def _is_promised(format: Format, x: Array, y: Array, a: Array, b: Array) -> Array:
    """Where both parts may be finite. The special values are NumPy's, and tests compare those."""
    log = _log_of_modulus(x, y, a, b)
    is_in_range = np.isfinite(log) & (log < math.log(format.max) + math.log(2) / 2)
    return is_in_range & (np.hypot(a, b) <= _LARGEST_EXPONENT)


def _large_exponents(draw: Draw) -> list[Array]:
    """Exponents up to the limit, some whole and some real, whose results take any size."""
    w = _LARGEST_EXPONENT * draw.uniform() ** 0.2 * np.exp(1j * draw.uniform(0, 7))
    w = draw.one_of(w, w, w.real, np.rint(w.real), 1j * w.imag, 3)
    angle = draw.uniform(-np.pi, np.pi)
    growth = draw.exponent * np.log(2) * np.where(draw.coin, 1, draw.spread(-20, 0))
    anywhere = np.log(np.abs(draw.arguments[0]))
    size = np.exp(np.where(w.real == 0, anywhere, (growth + w.imag * angle) / w.real))
    return [size * np.cos(angle), size * np.sin(angle), w.real, w.imag]


GUIDES = {
    "cexp2": rigorous(
        lambda x, y: polar(x, y, arb.const_log2()), _exp2_edges, related=growth_and_angle, cost=20
    ),
    "cpow": rigorous(
        _power,
        related=_large_exponents,
        judges=_is_promised,
        unit=_modulus,
        is_special=lambda x, y, a, b: y == 0,  # mpmath has one zero
        cost=20,
    ),
}
