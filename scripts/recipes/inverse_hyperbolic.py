"""The one series that the logarithm core does not already have."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from recipes import Numbers, recipe
from recipes.logarithm import atanh_series


@recipe(FLOAT32, FLOAT64, WIDE)
def ratio_series(format: Format) -> Numbers:
    """2*atanh(s) = 2s + s**3 * P(s**2), for |s| up to 1/4."""
    terms = {FLOAT32: 4, FLOAT64: 8, WIDE: 5}[format]
    return atanh_series(mp.mpf(1) / 4, terms, format)
