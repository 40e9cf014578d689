"""The functions that round correctly by a second look, on ordinary inputs and on hard ones."""

from collections.abc import Sequence
from functools import partial
from math import nan

import numpy as np

import mathkern as mk
from bench import inputs, rivals
from bench.arguments import Selection
from bench.races import METHOD, OURS, Race, details, summary
from bench.report import Row, Table, publish, with_mean
from bench.timing import alternate
from mathkern.accuracy.first_stage import first_stage
from mathkern.accuracy.floats import Array
from mathkern.catalogue import ROUNDED_IN_FLOAT64, Function

SIEVED, HARD = 2**21, 2048
"""Hard inputs are sought among so many ordinary ones, and repeated to fill so long an array."""

MADE_HARD: dict[str, Sequence[Sequence[float]]] = {
    "rsqrt": [[1 - 2.0**-52]],
    "hypot": [[2.0**27 + 1], [2.0**53 + 2.0**27]],  # a tie
}
"""The first stages of the roots are so close that no sieve finds them a hard case."""

YARDSTICKS = {
    "default": "mathkern's default",
    "numpy": "NumPy or SciPy",
    "svml-cr": "SVML, correctly rounded",
}


def _race(function: Function, dtype: str, seconds: float) -> Race:
    ufuncs = {OURS: mk.correctly_rounded, "default": mk}
    calls = {label: getattr(module, function.name) for label, module in ufuncs.items()}
    return Race.of(function, dtype, ["svml"], seconds, **calls)


def _hard_cases(function: Function, seconds: float) -> Row:
    drawn = inputs.ordinary(function, "float64", SIEVED)
    is_hard = first_stage(function)(*drawn).is_doubtful()
    found: Sequence[Array] = MADE_HARD.get(function.name) or [x[is_hard] for x in drawn]
    if not len(found[0]):
        return [function.name, nan, nan]
    operands = *(np.resize(x, HARD) for x in found), np.empty(HARD)
    call = partial(getattr(mk.correctly_rounded, function.name), *operands)
    return [function.name, 1e6 * is_hard.mean(), alternate({OURS: call}, HARD, seconds)[OURS]]


def rounded64(selection: Selection) -> None:
    """Correctly rounded float64, and float32 of two arguments, with their hard cases."""
    seconds = 0.04 * selection.patience
    functions = [f for f in selection.functions(ROUNDED_IN_FLOAT64) if f.name in ROUNDED_IN_FLOAT64]
    races = {
        "float64": [_race(f, "float64", seconds) for f in functions],
        "float32": [_race(f, "float32", seconds) for f in functions if len(f.inputs) > 1],
    }
    hard = [_hard_cases(f, seconds) for f in functions if f.outputs == "f"]
    header = ["", "hard cases in a million ordinary inputs", "ns for an array of them"]
    tables = [
        summary(races, YARDSTICKS),
        *(details(dtype, each, list(YARDSTICKS)) for dtype, each in races.items()),
        Table("float64 inputs that need the second look", header, with_mean(hard) if hard else []),
    ]
    publish(
        "rounded64",
        "Correctly rounded float64",
        METHOD,
        tables,
        command="python -m bench rounded64",
        setting=rivals.describe(["svml"]),
        write=selection.is_whole,
    )
