"""The two factors between degrees and radians."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, Format
from recipes import Numbers, constant, recipe


@recipe(FLOAT32, FLOAT64)
def degrees(format: Format) -> Numbers:
    """180/pi"""
    return constant(180 / mp.pi, format, parts=2)


@recipe(FLOAT32, FLOAT64)
def radians(format: Format) -> Numbers:
    """pi/180"""
    return constant(mp.pi / 180, format, parts=2)
