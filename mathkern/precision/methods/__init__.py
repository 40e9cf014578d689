"""The first stage and the second look of each function, in a module for each family.

The budgets count relative errors in units of 2**-73, unless they say otherwise. u is 2**-53, the
most that one rounding costs. A product, quotient or root of normalized hi/lo pairs errs by less
than 2**-100, and is not counted. `coefficients/first_stage.toml` records the error of each fit.
"""

from mathkern.formats import FLOAT64
from mathkern.lanes import Bits, Lanes, lookup
from mathkern.numerics.coefficients import Values, load
from mathkern.numerics.hilo import HiLo

DATA = load("first_stage")
UNIT = 2.0**-73


def numbers(name: str) -> Values:
    return DATA[name][FLOAT64]


def pair(name: str, like: Lanes) -> HiLo:
    return HiLo.constant(like, numbers(name))


def tabled(name: str, index: Bits) -> HiLo:
    hi, lo = DATA[name].columns(FLOAT64)
    return HiLo(lookup(hi, index), lookup(lo, index))
