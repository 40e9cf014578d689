"""The series of arcsin and arctan, and the directions that arctan rotates by."""

from typing import Any

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format
from recipes import (
    HIGH_WORD,
    Numbers,
    columns,
    odd_series,
    pair,
    recipe,
    rounded,
)

# One for each half binade of y/x. They are short, so that y - slope*x is exact where it matters.
SLOPES = (0, 3 / 8, 1 / 2, 3 / 4, 1, 3 / 2, 2, 4)


def _on_grid(angle: Any, format: Format) -> Any:
    """Rounded to the spacing of the floats around pi, so that pi - angle is exact."""
    unit = mp.ldexp(1, 2 - format.precision)
    return mp.nint(angle / unit) * unit


@recipe(FLOAT32, FLOAT64, WIDE)
def arcsin(format: Format) -> Numbers:
    """arcsin(u) = u + u**3 * P(u**2)."""
    terms = {FLOAT32: 5, FLOAT64: 12, WIDE: 8}[format]
    return odd_series(mp.asin, 0.5, terms, format)


@recipe(FLOAT32, FLOAT64, WIDE, SHORT)
def arctan(format: Format) -> Numbers:
    """arctan(t) = t + t**3 * P(t**2)."""
    terms = {FLOAT32: 4, FLOAT64: 9, WIDE: 6, SHORT: 3}[format]
    return odd_series(mp.atan, 0.3125, terms, format)


@recipe(FLOAT32, FLOAT64)
def slopes(format: Format) -> Numbers:
    """For arctan2: a slope, and its angle as hi + lo."""
    return _with_angles(SLOPES, format)


@recipe(FLOAT32, FLOAT64)
def arctan_slopes(format: Format) -> Numbers:
    """The same for arctan. The last slope is as good as infinite, for x up to 16/epsilon."""
    upright = 256 / format.epsilon**2
    return _with_angles((0, 3 / 8, 17 / 32, 7 / 8, 5 / 4, 7 / 4, 11 / 4, upright), format)


inverse_pi = pair(1 / mp.pi, "1/pi", FLOAT32, FLOAT64)


def _with_angles(slopes: tuple[float, ...], format: Format) -> Numbers:
    angles = [mp.atan(slope) for slope in slopes]
    his = [_on_grid(angle, format) for angle in angles]
    los = [rounded(a - hi, format, HIGH_WORD) for a, hi in zip(angles, his, strict=True)]
    return columns([slopes, his, los], format)
