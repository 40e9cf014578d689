"""Sixteen directions, and the series that turn from one of them to a phase."""

from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.numerics.phasor import LARGEST_SHIFT, PARTS
from recipes import Numbers, columns, even_series, odd_series, recipe, rounded

_REACH = mp.pi / (4 * PARTS) + LARGEST_SHIFT


@recipe(FLOAT64)
def directions(format: Format) -> Numbers:
    """The cosine and the sine of each multiple of pi/8, and the cosine's low part."""
    turns = [mp.mpf(k) / (2 * PARTS) for k in range(4 * PARTS)]
    runs = [mp.cospi(turn) for turn in turns]
    return columns(
        [runs, map(mp.sinpi, turns), [run - rounded(run, format) for run in runs]], format
    )


@recipe(FLOAT64, WIDE)
def sin(format: Format) -> Numbers:
    """P in sin(r) = r + r**3 * P(r**2)."""
    return odd_series(mp.sin, _REACH, {FLOAT64: 4, WIDE: 3}[format], format)


@recipe(FLOAT64, WIDE)
def cos(format: Format) -> Numbers:
    """P in cos(r) = 1 + r**2 * P(r**2)."""
    return even_series(mp.cos, _REACH, {FLOAT64: 5, WIDE: 3}[format], format)
