"""The cosine and sine of a phase, from the nearest of 16 directions.

The error is absolute, a third of an ULP of 1, which suits a wave that has an amplitude. It is also
relative for the sine of a small phase.
"""

from mathkern.lanes import Lanes, fma
from mathkern.lanes.tables import lookup_row
from mathkern.numerics.coefficients import load
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import horner, padded_square
from mathkern.numerics.reduction import Angle

DATA = load("phasor")

PARTS = 4
"""Phases are reduced by multiples of π/8, so many to a quadrant."""

LARGEST_SHIFT = 1 / 32


def wave(angle: Angle, shift: Lanes, lag: int = 0) -> HiLo:
    """cos(angle + shift - lag*π/4), for a shift up to `LARGEST_SHIFT`. The low part is large."""
    format, sector = shift.format, angle.sector - lag * PARTS // 2
    r = angle.r.hi + (angle.r.lo + shift)
    z = padded_square(r)
    sine = fma(r * z, horner(z, DATA["sin"][format]), r)
    cosine_less_one = z * horner(z, DATA["cos"][format])
    runs, rises, low_parts = DATA["directions"].columns(format)
    row = lookup_row([runs, rises, *[low_parts] * format.compensated], sector)
    run, rise = next(row), next(row)
    rest = fma(-rise, sine, fma(run, cosine_less_one, next(row, r.nothing())))
    return HiLo(run, rest, normalized=False)


def phasor(angle: Angle, shift: Lanes) -> tuple[Lanes, Lanes]:
    """The cosine and the sine."""
    return wave(angle, shift).rounded(), wave(angle, shift, lag=2).rounded()
