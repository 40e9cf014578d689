"""Each function in a type wider than the one under test."""

from functools import partial
from typing import Any

import numpy as np

from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array
from mathkern.catalogue import Function
from mathkern.formats import Format


def evaluate(function: Function, format: Format, wide: type, *arguments: Array) -> list[Array]:
    """Each result of the function for arguments in this format, as an array of type `wide`."""
    known = guide(function)
    formula: Any = known.formula or getattr(np, function.name)
    formula = partial(formula, format=format) if known.needs_format else formula
    with np.errstate(all="ignore"):
        results = formula(*(x if x.dtype.kind == "i" else x.astype(wide) for x in arguments))
    return [np.asarray(r, wide) for r in (results if isinstance(results, tuple) else [results])]
