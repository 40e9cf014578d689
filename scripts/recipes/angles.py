"""The two factors between degrees and radians."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64
from recipes import pair

degrees = pair(180 / mp.pi, "180/pi", FLOAT32, FLOAT64)
radians = pair(mp.pi / 180, "pi/180", FLOAT32, FLOAT64)
