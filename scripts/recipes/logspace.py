"""log1p on all of [0, 1], which spares the log-space functions a second reduction."""

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format
from recipes import Numbers, recipe
from recipes.logarithm import atanh_series, log1p_quotient


@recipe(FLOAT32, FLOAT64, WIDE)
def series(format: Format) -> Numbers:
    """2*atanh(s) = 2s + s**3 * P(s**2), for s = e/(2 + e) and e up to 1."""
    terms = {FLOAT32: 4, FLOAT64: 10, WIDE: 7}[format]
    return atanh_series(mp.mpf(1) / 3, terms, format)


@recipe(SHORT)
def short_series(format: Format) -> Numbers:
    """log(1 + e) = e*P(e), for e up to 1."""
    return log1p_quotient((0, 1), 8, format)
