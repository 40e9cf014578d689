"""The inputs that are hardest to round, with their correctly rounded results.

scripts/find_hard_cases.py sweeps every input and writes the hard ones to `HARD_CASES`. Here mpmath
settles them. There is one recipe for each function.
"""

import json
import math
from fractions import Fraction
from pathlib import Path

from mpmath import mp

from mathkern.catalogue import FUNCTIONS, ROUNDED_IN_16_BITS, Function
from mathkern.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, Format
from mathkern.remez.arithmetic import round_to, spacing, to_fraction
from recipes import PRECISION, Numbers, Recipe

HARD_CASES = Path(__file__).with_name("hard_cases.json")

WIDER = {FLOAT16: FLOAT32, BFLOAT16: FLOAT32, FLOAT32: FLOAT64}
"""The format of the last kernel that runs before the list is consulted."""


def listed_formats(function: Function) -> tuple[Format, ...]:
    return tuple(f for f in WIDER if f.bits == 16 or f in function.rounded_formats)


def is_hard(function: Function, format: Format, x: float) -> bool:
    """Whether some result within the function's bound in the wider format would misround."""
    wider = WIDER[format]
    scale = float(function.scale(x)) if function.scale else 0
    for value in _exact(function, x):
        if scale:
            slack = Fraction(2 * wider.epsilon * max(abs(value), scale))
            ends = value - slack, value + slack
        else:
            unit = spacing(value, wider, wider.precision)
            ends = math.floor(value / unit) * unit, math.ceil(value / unit) * unit
        nudge = 1 + Fraction(function.ties, 2**PRECISION)
        if _nearest(ends[0] * nudge, format) != _nearest(ends[1] * nudge, format):
            return True
    return False


def _exact(function: Function, x: float) -> list[Fraction]:
    with mp.workprec(PRECISION):
        values = function.exact(mp, mp.mpf(x))
    with mp.workprec(PRECISION - 32):  # sheds the noise of mpmath's steps, so that a tie is exact
        return [to_fraction(+v) for v in (values if isinstance(values, tuple) else [values])]


def _nearest(value: Fraction, format: Format) -> float:
    overflow = Fraction(format.max) + Fraction(2) ** (format.max_exponent - format.precision)
    size = math.inf if abs(value) >= overflow else float(round_to(abs(value), format))
    return -size if value < 0 else size


def _recipe(function: Function) -> Recipe:
    def exceptions(format: Format) -> Numbers:
        """The hard inputs in ascending order, and their results."""
        inputs = [float.fromhex(x) for x in _SWEPT[function.name][format.name].split()]
        results = [[_nearest(value, format) for value in _exact(function, x)] for x in inputs]
        return Numbers(columns=[inputs, *zip(*results, strict=True)])

    return Recipe(exceptions, listed_formats(function))


_SWEPT = json.loads(HARD_CASES.read_text("utf-8"))
globals().update({name: _recipe(FUNCTIONS[name]) for name in ROUNDED_IN_16_BITS})
